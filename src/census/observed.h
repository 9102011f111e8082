#pragma once
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "census/period.h"
#include "history/prometheus.h"
#include "monitor/snapshot.h"
#include "remote/remote.h"

namespace strata {

// What the agents saw of the jobs that held GPUs in a period, summed over nodes.
struct Observed {
  std::string source;                      // "agents" or "prometheus". Empty if none was asked.
  std::map<std::string, JobSummary> jobs;  // By id, with the figures of monitor/job_usage.h.
  Value::Array endpoints;                  // As monitor/availability.h has them, with `node`.
  std::vector<Skipped> gaps;
};

// Both fail if nothing at all can be had.
Result<Observed> observe_in_prometheus(const Prometheus& server, Period period);
// Without `reach.via`, it asks this node's agent.
Result<Observed> observe_through_agents(const Reach& reach, const std::string& socket,
                                        Period period);

// `strata --agent-usage SOCKET SINCE UNTIL` prints the local agent's answer to /api/v1/usage.
constexpr std::string_view kAgentUsage = "--agent-usage";
int run_agent_usage(const std::vector<std::string>& arguments);

}  // namespace strata
