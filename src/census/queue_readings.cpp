#include "base/text.h"
#include "census/queue.h"

namespace strata {

void add_queue_readings(const Queue& queue, Harvest& out) {
  for (const auto& [key, tally] : queue.cells) {
    const auto& [partition, state, account] = key;
    const std::string labels =
        labels_of({{"partition", partition}, {"state", state}, {"account", account}});
    out.add("strata_scheduler_jobs", labels, tally.jobs);
    out.add("strata_scheduler_job_gpus", labels, tally.gpus);
  }
  // An empty queue is a zero, which a sum keeps, and not an absence.
  for (const char* state : {"pending", "running"}) {
    if (queue.all.by_state.contains(state) || !queue.survey.listing.lists_jobs) continue;
    out.add("strata_scheduler_jobs", labels_of({{"state", state}}), 0);
    out.add("strata_scheduler_job_gpus", labels_of({{"state", state}}), 0);
  }
  for (const auto& [name, waiting] : queue.reasons) {
    std::map<std::string_view, JobTally> by_partition;
    for (const ListedJob* job : waiting.jobs) by_partition[job->partition].add(*job);
    for (const auto& [partition, tally] : by_partition) {
      out.add("strata_scheduler_pending_jobs",
              labels_of({{"partition", partition},
                         {"reason", name},
                         {"waits_for", waiting.reason.waits_for}}),
              tally.jobs);
    }
  }
  for (const auto& [name, share] : queue.partitions) {
    const std::string labels = labels_of({{"partition", name}});
    out.add("strata_scheduler_wait_median_seconds", labels, share.waits.quantile(0.5));
    out.add("strata_scheduler_wait_p95_seconds", labels, share.waits.quantile(0.95));
    out.add("strata_scheduler_wait_oldest_seconds", labels, share.waits.quantile(1));
  }
  for (const auto& [state, count] : queue.node_states)
    out.add("strata_scheduler_nodes", labels_of({{"state", state}}), count);
  for (const auto& [state, count] : queue.gpus)
    out.add("strata_scheduler_gpus", labels_of({{"state", state}}), count);
  for (const auto& [name, states] : queue.partition_gpus) {
    for (const auto& [state, count] : states)
      out.add("strata_scheduler_partition_gpus", labels_of({{"partition", name}, {"state", state}}),
              count);
  }
  for (const ListedNode& node : queue.survey.listing.nodes) {
    if (!is_out_of_service(node)) continue;
    out.add(
        "strata_scheduler_unavailable_node_info",
        labels_of({{"node", node.name}, {"state", node.state}, {"reason", clip(node.reason, 200)}}),
        1);
  }
}

}  // namespace strata
