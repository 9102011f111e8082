#include "census/queue.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace strata {
namespace {

constexpr double kLeastBytesForAGpu = 4.0 * (1U << 30U);

void add_gpus(const ListedNode& node, GpuStates& states) {
  if (!node.gpus) return;
  for (const char* state : {"allocated", "free", "stranded", "unavailable"}) states[state] += 0;
  if (!node.gpus_allocated) {
    if (node.gpus > 0)
      states[node.takes_jobs() || node.state == "draining" ? "unknown" : "unavailable"] +=
          *node.gpus;
    return;
  }
  const double rest = std::max(*node.gpus - *node.gpus_allocated, 0.0);
  const double stranded = stranded_on(node).first;
  states["allocated"] += *node.gpus_allocated;
  states["stranded"] += stranded;
  states[node.takes_jobs() ? "free" : "unavailable"] += rest - stranded;
}

}  // namespace

void JobTally::add(const ListedJob& job) {
  const auto tasks = static_cast<double>(job.tasks);
  jobs += tasks;
  gpus = gpus && job.gpus ? std::optional(*gpus + (tasks * *job.gpus)) : std::nullopt;
}

JobTally QueueShare::placed() const {
  JobTally sum;
  for (const auto& [state, tally] : by_state) {
    if (state == "pending" || state.empty()) continue;
    sum.jobs += tally.jobs;
    sum.gpus = sum.gpus && tally.gpus ? std::optional(*sum.gpus + *tally.gpus) : std::nullopt;
  }
  return sum;
}

JobTally QueueShare::pending() const {
  const auto found = by_state.find("pending");
  return found == by_state.end() ? JobTally() : found->second;
}

std::pair<double, std::string_view> stranded_on(const ListedNode& node) {
  if (!node.takes_jobs() || !node.gpus || !node.gpus_allocated || *node.gpus <= 0) return {};
  const double free = std::max(*node.gpus - *node.gpus_allocated, 0.0);
  // A small node is asked for no more than each GPU's share.
  const auto served = [&](std::optional<double> all, std::optional<double> taken, double least) {
    if (!all || !taken || *all <= 0) return free;
    const double each = std::min(least, *all / *node.gpus);
    return std::clamp(std::floor(((*all - *taken) / each) + 1e-9), 0.0, free);
  };
  const double by_cpus = served(node.cpus, node.cpus_allocated, 1);
  const double by_memory =
      served(node.memory_bytes, node.memory_allocated_bytes, kLeastBytesForAGpu);
  return {free - std::min(by_cpus, by_memory), by_cpus <= by_memory ? "CPUs" : "memory"};
}

bool is_out_of_service(const ListedNode& node) {
  return is_one_of(node.state, {"down", "drained", "draining"}) ||
         (node.state.empty() && !node.reason.empty());
}

Queue::Queue(const Census& counted) : survey(counted) {
  std::map<std::string_view, PendingReason> explained;
  for (const ListedJob& job : survey.listing.jobs) {
    std::vector shares = {&all, &accounts[job.account]};
    // A job may wait for any of several.
    for (const std::string_view name : split(job.partition, ','))
      shares.push_back(&partitions[std::string(name)]);
    for (QueueShare* share : shares) share->by_state[job.state].add(job);
    cells[{job.partition, job.state, job.account}].add(job);
    if (job.state != "pending") continue;
    const auto [known, is_new] = explained.try_emplace(job.reason);
    if (is_new) known->second = explain_reason(job.reason);
    Waiting& waiting = reasons.try_emplace(known->second.name, known->second).first->second;
    waiting.tally.add(job);
    waiting.jobs.push_back(&job);
    const auto submitted = moment_of(job.submitted);
    if (!submitted) continue;
    const double seconds = std::max(std::floor(survey.time) - *submitted, 0.0);
    waiting.waits.add(seconds, static_cast<double>(job.tasks));
    if (!known->second.is_ready()) continue;
    for (QueueShare* share : shares) share->waits.add(seconds, static_cast<double>(job.tasks));
  }
  for (const ListedPartition& partition : survey.listing.partitions) partitions[partition.name];
  for (const ListedNode& node : survey.listing.nodes) {
    ++node_states[node.state.empty() ? "unknown" : node.state];
    add_gpus(node, gpus);
    for (const std::string& name : node.partitions) {
      add_gpus(node, partition_gpus[name]);
      partitions[name];
    }
  }
}

}  // namespace strata
