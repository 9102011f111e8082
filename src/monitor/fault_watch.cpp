#include "monitor/fault_watch.h"

#include "base/number.h"
#include "base/text.h"

namespace strata {

// Empty for an Xid that a job survives.
std::string_view FaultWatch::layer_of(const Reading& reading) {
  if (reading.name == "strata_gpu_up") return "node";
  if (reading.name == "strata_network_up") return "network";
  if (reading.name != "strata_gpu_xid_errors_total") return "storage";
  if (!catalog_) catalog_ = Catalog::built_in().value_or(Catalog());
  const XidCode* code =
      catalog_->find_code("xid", parse_integer(label_in(reading.labels, "code")).value_or(0));
  if (code == nullptr || code->follow_on) return "";
  if (code->blame == "application") return "ml";
  return code->severity == Severity::fail && code->blame != "unknown" ? "node" : "";
}

std::vector<FaultWatch::Fault> FaultWatch::look(const Snapshot& snapshot) {
  std::map<std::string, double> signs;
  std::vector<Fault> faults;
  snapshot.for_each([&](const Reading& one) {
    const bool is_port = one.name == "strata_network_up";
    if (is_port && one.value > 0 && !ports_.contains(one.labels)) ports_.insert(one.labels);
    const bool is_sign =
        one.value > 0
            ? is_one_of(one.name, {"strata_gpu_xid_errors_total", "strata_storage_timeouts_total"})
            : one.name == "strata_gpu_up" || (is_port && ports_.contains(one.labels)) ||
                  (one.name == "strata_collector_success" &&
                   one.labels.starts_with(R"(collector="probe")"));
    if (!is_sign) return;
    const auto sign = signs.emplace(std::string(one.name) + one.labels, one.value).first;
    if (!last_ || (last_->contains(sign->first) && last_->at(sign->first) >= one.value)) return;
    const std::string gpu = label_in(one.labels, "uuid");
    const std::string_view layer = layer_of(one);
    if (!layer.empty() && gpu.empty() != one.name.starts_with("strata_gpu_"))
      faults.push_back({layer, gpu, one.name});
  });
  // A count that is missing for a sample is not new when it is back.
  for (const auto& [series, value] : last_.value_or(std::map<std::string, double>())) {
    if (value > 0) signs.emplace(series, value);
  }
  last_ = std::move(signs);
  return faults;
}

}  // namespace strata
