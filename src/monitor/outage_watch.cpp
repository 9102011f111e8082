#include "monitor/outage_watch.h"

#include <algorithm>
#include <cmath>

#include "monitor/availability.h"
#include "system/descriptor.h"

namespace strata {
namespace {

// A server may take this long to die of a fault.
constexpr double kFaultSeconds = 120;

}  // namespace

// The likeliest of those that the node has, or has lately had. Empty if there is none.
std::string_view OutageWatch::fault_of_node(const Snapshot& snapshot, double now) {
  for (const FaultWatch::Fault& fault : faults_.look(snapshot)) {
    if (fault.series == "strata_gpu_xid_errors_total") {
      met_at_[fault.layer == "ml" ? "gpu-program" : "gpu-xid"] = now;
    } else if (fault.layer != "node") {
      met_at_[fault.layer == "storage" ? "storage" : "network"] = now;
    }
  }
  snapshot.for_each([&](const Reading& one) {
    if (one.name == "strata_gpu_up" && one.value == 0) met_at_["gpu-lost"] = now;
  });
  if (std::ranges::any_of(snapshot.gpus, &WatchedGpu::is_silent)) met_at_["gpu-driver"] = now;
  if (const auto kills = snapshot.find("strata_node_oom_kills_total", "")) {
    if (oom_kills_ && kills > oom_kills_) met_at_["out-of-memory"] = now;
    oom_kills_ = kills;
  }
  for (const OutageCause& cause : kOutageCauses) {
    const auto met = met_at_.find(cause.name);
    if (met != met_at_.end() && now - met->second <= kFaultSeconds) return cause.name;
  }
  return "";
}

void OutageWatch::look(Snapshot& snapshot) {
  const double now = steady_seconds();
  const double passed = now - std::exchange(looked_at_, now).value_or(now);
  const std::string_view fault = fault_of_node(snapshot, now);
  auto out = std::make_shared<Harvest>();
  const auto rounded = [](double seconds) { return std::round(seconds * 100) / 100; };
  for (const auto& harvest : snapshot.harvests) {
    for (const auto& [labels, trouble] : harvest->endpoints) {
      Record& record = records_[labels];
      record.watched_seconds += passed;
      out->add("strata_model_endpoint_up", labels, trouble.empty() ? 1 : 0);
      out->add(kWatchedSeconds, labels, rounded(record.watched_seconds));
      if (trouble.empty()) {
        record.cause.clear();
      } else {
        // An outage keeps the fault that began it through the restart that follows.
        const std::string_view seen = fault.empty() ? std::string_view(trouble) : fault;
        if (record.cause.empty() || outage_rank(seen) < outage_rank(record.cause))
          record.cause = seen;
        record.down_seconds[record.cause] += passed;
        out->add("strata_model_endpoint_outage", with_labels(labels, {{"cause", record.cause}}), 1);
      }
      for (const auto& [cause, seconds] : record.down_seconds)
        out->add(kDownSeconds, with_labels(labels, {{"cause", cause}}), rounded(seconds));
    }
  }
  snapshot.harvests.push_back(std::move(out));
}

}  // namespace strata
