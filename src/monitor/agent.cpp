#include "monitor/agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "monitor/job_usage.h"
#include "system/process.h"

namespace strata {
namespace {

void add_history_state(const History& history, Snapshot& snapshot) {
  const std::string labels = labels_of({{"collector", "history"}});
  const std::string trouble = history.trouble();
  auto state = std::make_shared<Harvest>();
  state->add("strata_collector_success", labels, trouble.empty() ? 1 : 0);
  snapshot.harvests.push_back(std::move(state));
  if (!trouble.empty()) snapshot.errors[labels] = trouble;
}

void tell_changes(const std::map<std::string, std::string>& before, const Snapshot& snapshot) {
  for (const auto& [labels, error] : snapshot.errors) {
    if (!before.contains(labels)) tell_operator(fmt::format("{} fails: {}", labels, error));
  }
  for (const auto& [labels, error] : before) {
    if (snapshot.find("strata_collector_success", labels) == 1)
      tell_operator(labels + " works again");
  }
}

}  // namespace

Result<void> run_agent(const AgentOptions& options) {
  const StopSignals stop;
  Sampler sampler(options.sampler);
  auto store = Store::open(options.state_folder, options.history_bytes);
  if (!store) return pass_on(store);
  History history(std::move(*store));
  auto recent = history.jobs({.most = Ledger::kMostRemembered}).value_or(std::vector<JobSummary>());
  for (; !recent.empty(); recent.pop_back()) sampler.ledger().remember(std::move(recent.back()));
  Routes routes(history, options.doors.access, options.as_dcgm);
  HttpServer server(routes.service());
  if (auto open = open_doors(server, options.doors); !open) return open;
  if (options.state_folder.empty())
    tell_operator("history is in memory only; --state-dir keeps it");

  EndedTotals ended;
  std::map<std::string, std::string> errors;
  double next = steady_seconds();
  for (bool is_first = true; !stop.come_before(next); is_first = false) {
    const auto snapshot = sampler.sample(
        is_first ? 1 : std::min(options.interval_seconds * 0.8, options.sampler.timeout_seconds));
    add_history_state(history, *snapshot);
    history.add(snapshot);
    routes.show(ended.add_to(snapshot));
    if (is_first) server.start();
    tell_changes(std::exchange(errors, snapshot->errors), *snapshot);
    next = std::max(next + options.interval_seconds, steady_seconds());
  }
  return {};
}

std::shared_ptr<const Snapshot> sample_once(const SamplerOptions& options) {
  Sampler sampler(options);
  const double patience = (options.timeout_seconds + 0.1) / Sampler::kShareOfJobs;
  sampler.sample(patience);
  sleep_for(0.2);
  return sampler.sample(patience);
}

}  // namespace strata
