#include <fmt/core.h>

#include "base/limits.h"
#include "base/text.h"
#include "census/queue.h"
#include "monitor/exposition.h"

namespace strata {
namespace {

class Gauges {
 public:
  void add(const std::string& name, const std::string& labels, std::optional<double> value) {
    if (value) values_[name][labels] += *value;
  }

  std::string text() const {
    std::string text;
    for (const auto& [name, series] : values_) {
      append_heading(text, name, "As in prometheus-slurm-exporter.", false);
      for (const auto& [labels, value] : series) append_sample(text, name, labels, value);
    }
    return text;
  }

 private:
  std::map<std::string, std::map<std::string, double>> values_;
};

void add_jobs(const Listing& listing, Gauges& gauges) {
  for (const char* state :
       {"pending", "pending_dependency", "running", "suspended", "completing", "configuring"})
    gauges.add(fmt::format("slurm_queue_{}", state), "", 0);
  for (const ListedJob& job : listing.jobs) {
    if (job.state.empty()) continue;
    const auto tasks = static_cast<double>(job.tasks);
    gauges.add("slurm_queue_" + job.state, "", tasks);
    if (job.reason == "Dependency") gauges.add("slurm_queue_pending_dependency", "", tasks);
    if (job.state == "pending")
      gauges.add("slurm_partition_jobs_pending", labels_of({{"partition", job.partition}}), tasks);
    if (!is_one_of(job.state, {"pending", "running", "suspended"})) continue;
    for (const auto& [owner, name] :
         {std::pair("account", job.account), std::pair("user", job.user)}) {
      const std::string labels = labels_of({{owner, name}});
      gauges.add(fmt::format("slurm_{}_jobs_{}", owner, job.state), labels, tasks);
      if (job.state == "running")
        gauges.add(fmt::format("slurm_{}_cpus_running", owner), labels, job.cpus);
    }
  }
}

// That tool's word for the state; empty for one that it does not count.
std::string_view short_state(std::string_view state) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kWords = {
      {{"allocated", "alloc"},
       {"mixed", "mix"},
       {"idle", "idle"},
       {"down", "down"},
       {"drained", "drain"},
       {"draining", "drain"},
       {"maintenance", "maint"},
       {"reserved", "resv"}}};
  for (const auto& [ours, theirs] : kWords) {
    if (ours == state) return theirs;
  }
  return state == "powered_down" ? "idle" : "";
}

void add_node(const ListedNode& node, Gauges& gauges) {
  if (const auto word = short_state(node.state); !word.empty())
    gauges.add(fmt::format("slurm_nodes_{}", word), "", 1);
  const std::string own = labels_of({{"node", node.name}, {"status", node.state}});
  if (node.memory_bytes) gauges.add("slurm_node_mem_total", own, *node.memory_bytes / limits::kMiB);
  if (node.memory_allocated_bytes)
    gauges.add("slurm_node_mem_alloc", own, *node.memory_allocated_bytes / limits::kMiB);
  if (!node.cpus || !node.cpus_allocated) return;
  const double rest = *node.cpus - *node.cpus_allocated;
  const bool is_out = is_out_of_service(node);
  for (const auto& [word, cpus] :
       {std::pair("alloc", *node.cpus_allocated), std::pair("idle", is_out ? 0 : rest),
        std::pair("other", is_out ? rest : 0), std::pair("total", *node.cpus)}) {
    gauges.add(fmt::format("slurm_cpus_{}", word), "", cpus);
    gauges.add(fmt::format("slurm_node_cpu_{}", word), own, cpus);
    for (const std::string& partition : node.partitions) {
      gauges.add("slurm_partition_cpus_" + replace_all(word, "alloc", "allocated"),
                 labels_of({{"partition", partition}}), cpus);
    }
  }
}

}  // namespace

std::string slurm_exporter_exposition_of(const Queue& queue) {
  const Listing& listing = queue.survey.listing;
  Gauges gauges;
  if (listing.lists_jobs) add_jobs(listing, gauges);
  if (listing.nodes.empty()) return gauges.text();
  for (const char* word : {"alloc", "mix", "idle", "down", "drain", "maint", "resv"})
    gauges.add(fmt::format("slurm_nodes_{}", word), "", 0);
  for (const ListedNode& node : listing.nodes) add_node(node, gauges);
  double all = 0;
  for (const auto& [state, count] : queue.gpus) all += count;
  if (all > 0 && !queue.gpus.contains("unknown")) {
    const double allocated = queue.gpus.at("allocated");
    gauges.add("slurm_gpus_total", "", all);
    gauges.add("slurm_gpus_alloc", "", allocated);
    gauges.add("slurm_gpus_idle", "", all - allocated);
    gauges.add("slurm_gpus_utilization", "", allocated / all);
  }
  return gauges.text();
}

}  // namespace strata
