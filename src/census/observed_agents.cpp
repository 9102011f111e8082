#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/json.h"
#include "base/query_string.h"
#include "base/text.h"
#include "census/observed.h"
#include "system/local_socket.h"

namespace strata {
namespace {

// An error is an answer too.
std::string ask_agent(const std::vector<std::string>& arguments) {
  const auto reply =
      ask_unix_socket(arguments[0],
                      fmt::format("GET /api/v1/usage?since={}&until={} HTTP/1.0\r\n\r\n",
                                  percent_encoded(arguments[1]), percent_encoded(arguments[2])),
                      50);
  return reply ? std::string(after(*reply, "\r\n\r\n"))
               : to_json_line(Value::Object{{"error", "no agent answers at " + arguments[0]}});
}

void add_job(JobSummary part, Observed& observed) {
  const auto [found, is_new] = observed.jobs.try_emplace(part.job.id, part);
  if (is_new) return;
  JobSummary& job = found->second;
  if (part.job.verified && !job.job.verified) job.job = part.job;
  for (const auto& [name, value] : part.figures) job.figures[name] += value;
  for (const auto& [layer, time] : part.faults)
    job.faults[layer] = std::max(job.faults[layer], time);
  job.findings.merge(part.findings);
}

}  // namespace

Result<Observed> observe_through_agents(const Reach& reach, const std::string& socket,
                                        Period period) {
  Observed observed{.source = "agents"};
  std::map<std::string, std::set<std::string>> gaps;  // Nodes, by why.
  bool has_answer = false;
  const auto take = [&](const HostOutcome& outcome) {
    const Value answer = parse_json(outcome.output.value_or("")).value_or(Value());
    const auto begins = answer["history_since"].number();
    const std::string node(answer["node"].is_null() ? outcome.host : answer["node"].text());
    if (!begins) {
      const std::string why =
          outcome.output ? std::string(answer["error"].text()) : outcome.output.error().message;
      gaps[why.empty() ? "its answer cannot be read" : why].insert(node);
      return;
    }
    has_answer = true;
    if (*begins > period.since + 60)
      gaps["the history begins on " + local_minute(*begins).substr(0, 10)].insert(node);
    if (!answer["only_user"].is_null())
      gaps[fmt::format("only the jobs of {} are shown to that user", answer["only_user"].text())]
          .insert(node);
    for (const Value& job : answer["jobs"].items()) add_job(summary_in(job), observed);
    for (const Value& endpoint : answer["endpoints"].items())
      observed.endpoints.emplace_back(endpoint).add("node", node);
  };
  std::vector<std::string> arguments = {socket, fmt::format("{:.3f}", period.since),
                                        fmt::format("{:.3f}", period.until)};
  if (reach.via.empty()) {
    take({"this node", ask_agent(arguments)});
  } else {
    arguments.insert(arguments.begin(), std::string(kAgentUsage));
    if (const auto ran = run_on_nodes(reach, arguments, take); !ran) return pass_on(ran);
  }
  for (const auto& [why, nodes] : gaps)
    observed.gaps.push_back({"usage on " + clip(compress_hostlist(nodes), 200), why});
  if (has_answer) return observed;
  return failure(gaps.empty() ? "there are no nodes to ask" : gaps.begin()->first,
                 Error::Kind::system);
}

int run_agent_usage(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3) return 2;
  fmt::print("{}", ask_agent(arguments));
  return 0;
}

}  // namespace strata
