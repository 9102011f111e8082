#include "accept/promises.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text.h"

namespace strata {
namespace {

using Amount = std::optional<double>;
constexpr double kGiB = 1024.0 * limits::kMiB;

Amount least_of(const Value& devices, std::string_view key) {
  Amount least;
  for (const Value& device : devices.items()) {
    const Amount its = device[key].number();
    if (its && !(least < its && least)) least = its;
  }
  return least;
}

// `check` knows what a job may hide and how much less passes, so its word decides what falls short.
void add_equipment(const AcceptanceRecord& record, const Value& node, const Value& checked,
                   std::vector<Figure>& figures) {
  const auto rules = checked["rules"].texts();
  const auto add = [&](const char* layer, const char* name, const char* unit, Amount measured,
                       const char* key, double scale = 1) {
    const Amount promised = record.promised[key].number();
    if (!promised) return;
    const bool is_short = measured < *promised * scale;
    const bool is_faulted = std::ranges::any_of(rules, [&](const std::string& rule) {
      return rule.starts_with(layer) && contains_any(rule, {"mismatch", "missing", "nvlink.down"});
    });
    Verdict verdict = is_short && is_faulted ? Verdict::fail : Verdict::pass;
    if (!measured || (!is_faulted && *measured < 0.97 * *promised * scale))
      verdict = Verdict::unknown;
    figures.push_back({layer, std::string(node["name"].text()), "", name, unit, measured,
                       *promised * scale, "profile " + record.profile, verdict});
  };
  const std::string_view model = record.promised["gpu"].text();
  const auto gpus = std::ranges::count_if(node["gpus"].items(), [&](const Value& gpu) {
    return model.empty() || gpu["name"].is_null() || has_words(gpu["name"].text(), model);
  });
  add("node", "gpus", "count", static_cast<double>(gpus), "gpus");
  if (!model.empty() && !record.promised["gpus"].is_null())
    figures.back().basis += fmt::format(": {}", model);
  add("node", "gpu_memory", "bytes", least_of(node["gpus"], "memory_total_bytes"), "gpu_memory_gib",
      kGiB);
  add("node", "nvlinks", "count", least_of(node["gpus"], "nvlinks_up"), "nvlinks");
  add("node", "cpu_threads", "count", node["threads"].number(), "cpu_threads");
  add("node", "memory", "bytes", node["memory_bytes"].number(), "memory_gib", kGiB);
  const double rate = record.promised["rdma_gigabits"].number().value_or(0) * 1e9;
  const auto ports = std::ranges::count_if(node["ports"].items(), [&](const Value& port) {
    return port["state"].text() == "active" &&
           port["rate_bits_per_second"].number().value_or(rate) >= rate;
  });
  add("network", "rdma_ports_at_rate", "count", static_cast<double>(ports), "rdma_ports");
}

// The first run is that of all nodes together.
void add_collective(const Value& result, std::vector<Figure>& figures) {
  const auto& runs = result["nccl_runs"].items();
  if (runs.empty()) return;
  const Value& run =
      *std::ranges::max_element(runs, {}, [](const Value& one) { return one["ranks"].number(); });
  const Verdict verdict = verdict_named(run["verdict"].text());
  const Amount peak = run["peak_busbw"].number();
  const std::string basis = clip(compress_hostlist(names_in(run["hosts"])), 60);
  figures.push_back({.layer = "network",
                     .name = "nccl_bus_bandwidth",
                     .unit = "bytes_per_second",
                     .measured = peak ? Amount(*peak * 1e9) : peak,
                     .basis = std::string(run["collective"].text()) + " on " + basis,
                     .verdict = verdict});
  if (run["share"].is_null()) return;
  figures.push_back({"network", "", "", "nccl_share_of_yardstick", "ratio", run["share"].number(),
                     1, std::string(run["yardstick"].text()), verdict});
}

}  // namespace

Value promises_of(const Profile& profile) {
  return Value::Object{{"gpu", Value::or_null(profile.gpu)},
                       {"gpus", profile.gpus},
                       {"gpu_memory_gib", profile.gpu_memory_gib},
                       {"nvlinks", profile.nvlinks},
                       {"cpu_threads", profile.cpu_threads},
                       {"memory_gib", profile.memory_gib},
                       {"rdma_ports", profile.rdma_ports},
                       {"rdma_gigabits", profile.rdma_gigabits},
                       {"oversubscription", profile.oversubscription},
                       {"storage_gigabytes", profile.storage_gigabytes}};
}

std::vector<Figure> figures_of(const AcceptanceRecord& record) {
  std::vector<Figure> figures;
  const auto& checked = record.document("check")["result"]["nodes"].items();
  for (const Value& node : record.document("inventory")["result"]["nodes"].items()) {
    const auto its = std::ranges::find(checked, node["name"].text(),
                                       [](const Value& one) { return one["name"].text(); });
    if (node["unreachable"].text().empty())
      add_equipment(record, node, its == checked.end() ? Value() : *its, figures);
  }
  for (const AcceptanceStep& step : record.steps) {
    for (Figure& one : figures_in(step.document["result"])) figures.push_back(std::move(one));
  }
  add_collective(record.document("nccl")["result"], figures);
  // A promise that was not put to the test still has its row.
  for (const auto& [layer, name, unit, key, scale] :
       {std::tuple("network", "oversubscription", "ratio", "oversubscription", 1.0),
        std::tuple("storage", "sequential_read", "bytes_per_second", "storage_gigabytes", 1e9)}) {
    const Amount promised = record.promised[key].number();
    if (promised && std::ranges::count(figures, name, &Figure::name) == 0)
      figures.push_back({layer, "", "", name, unit, {}, *promised * scale, "not tested"});
  }
  std::ranges::stable_sort(figures, {},
                           [](const Figure& one) { return std::ranges::find(kLayers, one.layer); });
  return figures;
}

}  // namespace strata
