#include <algorithm>
#include <map>

#include "base/text.h"
#include "catalog/hardware.h"
#include "lint/directives.h"

namespace strata {
namespace {

// The sum over "a100:2,v100:1" or, with `name`, over "gpu:a100:2,mps:100". One without a count
// is 1.
std::optional<int> gpu_count(std::string_view list, std::string_view name) {
  std::optional<int> sum = 0;
  for (std::string_view entry : split(list, ',')) {
    consume(entry, "gres/");
    if (!name.empty() && !entry.starts_with(name)) continue;
    const auto count = job_count(entry.substr(entry.find_last_of(":=") + 1));
    if (contains(entry, "$") || has_placeholder(entry) || sum > 1000000) return std::nullopt;
    *sum += count.value_or(1);
  }
  return sum;
}

class SlurmRequest {
 public:
  explicit SlurmRequest(const std::vector<Directive>& directives) {
    for (const Directive& one : directives)
      last_[one.name == "tasks-per-node" ? "ntasks-per-node" : one.name] = one;
  }

  Allocation allocation() {
    job_.stated = !last_.empty() && !has("hetjob");
    job_.slurm = true;
    job_.exclusive = has("exclusive") && value("exclusive").empty();
    read_gpus();
    read_tasks();
    if (!job_.gpus_per_node && job_.nodes == 1) job_.gpus_per_node = job_.gpus;
    if (!job_.gpus) job_.gpus = times(job_.gpus_per_node, job_.nodes);
    read_cpus();
    for (const auto& [name, one] : last_) {
      if (is_one_of(name, {"gres", "constraint", "comment", "unknown"}))
        job_.site_shares_gpus |=
            has_words(one.value, "mps") || contains_any(one.value, {"gpumps", "shard"});
      if (!is_one_of(name, {"job-name", "output", "error"}))
        job_.amd |= contains_any(lower(one.value), {"mi100", "mi2", "mi3", "amd"});
    }
    return job_.stated ? job_ : Allocation{};
  }

 private:
  bool has(const std::string& name) const { return last_.contains(name); }
  std::string value(const std::string& name) const { return has(name) ? last_.at(name).value : ""; }
  std::optional<int> count(const std::string& name) const { return job_count(value(name)); }

  void read_gpus() {
    for (const char* name : {"gres", "gpus-per-node", "gpus", "gpus-per-task", "gpus-per-socket",
                             "tres-per-task", "unknown"}) {
      const bool named = is_one_of(name, {"gres", "tres-per-task", "unknown"});
      if (!has(name) || (named && !contains_any(value(name), {"gpu", "mps", "shard", "$"}) &&
                         !has_placeholder(value(name))))
        continue;
      const auto gpus = gpu_count(value(name), named ? "gpu" : "");
      if (gpus == 0 && contains(value(name), named ? "gpu:0" : "0")) continue;
      job_.has_gpus = true;
      job_.gpu_span = last_[name].span;
      if (is_one_of(name, {"gres", "gpus-per-node"}) && gpus > 0) job_.gpus_per_node = gpus;
      if (is_one_of(name, {"gpus"})) job_.gpus = gpus;
    }
  }

  void read_tasks() {
    job_.tasks = count("ntasks");
    const auto per_node = count("ntasks-per-node");
    const bool one_node = (!has("ntasks") || job_.tasks == 1) && (!has("gpus") || job_.gpus == 1) &&
                          !has("nodelist") && !has("nodefile");
    job_.nodes = has("nodes") ? count("nodes") : one_node ? std::optional(1) : std::nullopt;
    if (!has("nodes") && job_.tasks && per_node > 0)
      job_.nodes = (*job_.tasks + *per_node - 1) / *per_node;
    if (job_.nodes == 0) job_.nodes.reset();
    if (has("ntasks-per-gpu") && !has("ntasks")) {
      job_.tasks = times(count("ntasks-per-gpu"),
                         job_.gpus ? job_.gpus : times(job_.gpus_per_node, job_.nodes));
    } else if (!has("ntasks") && !has("ntasks-per-socket") && !has("ntasks-per-core") &&
               !(has("gpus") && has("gpus-per-task"))) {
      job_.tasks = times(job_.nodes, has("ntasks-per-node") ? per_node : 1);
    }
    if (!has("gpus-per-task") || job_.gpus || job_.gpus_per_node) return;
    job_.gpus = times(job_.tasks, gpu_count(value("gpus-per-task"), ""));
    job_.gpus_per_node = times(per_node, gpu_count(value("gpus-per-task"), ""));
  }

  void read_cpus() {
    job_.cpus_per_task = count("cpus-per-task");
    job_.cpus_assumed = !has("cpus-per-task") && !has("cpus-per-gpu") && !has("mincpus");
    job_.cpus = has("cpus-per-gpu")
                    ? times(count("cpus-per-gpu"), job_.gpus)
                    : times(job_.tasks, has("cpus-per-task") ? job_.cpus_per_task : 1);
    if (has("mincpus") && job_.cpus)
      job_.cpus = std::max(job_.cpus, times(count("mincpus"), job_.nodes));
    if (has("tres-per-task") || has("cores-per-socket") || has("extra-node-info"))
      job_.cpus.reset();
    for (const char* name : {"ntasks", "ntasks-per-node", "cpus-per-gpu", "cpus-per-task"}) {
      if (has(name)) job_.cpu_span = last_[name].span;
    }
  }

  std::map<std::string, Directive> last_;
  Allocation job_;
};

}  // namespace

Allocation slurm_allocation(const std::vector<Directive>& directives) {
  return SlurmRequest(directives).allocation();
}

}  // namespace strata
