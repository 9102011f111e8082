#include <fmt/core.h>

#include "monitor/fault_watch.h"
#include "monitor/job_usage.h"
#include "support/reading.h"
#include "support/scrape.h"

namespace strata {
namespace {

Snapshot snapshot_of(std::vector<Reading> readings) {
  return {.harvests = {std::make_shared<Harvest>(Harvest{std::move(readings)})}};
}

TEST(FaultWatch, TellsOnlyOfNewFaultsThatCanEndAJob) {
  FaultWatch watch;
  const auto layers = [&](std::vector<Reading> readings) {
    std::string found;
    for (const auto& fault : watch.look(snapshot_of(std::move(readings))))
      found += fmt::format("{}{}", fault.layer, fault.gpu);
    return found;
  };
  const auto xid = [](const char* code, double count) {
    return Reading{"strata_gpu_xid_errors_total", labels_of({{"uuid", "-1"}, {"code", code}}),
                   count};
  };
  const auto port = [](const char* name, double up) {
    return Reading{"strata_network_up", labels_of({{"device", name}}), up};
  };
  EXPECT_EQ(layers({xid("79", 1), port("used", 1)}), "");
  EXPECT_EQ(layers({port("unplugged", 0)}), "");
  EXPECT_EQ(layers({xid("79", 1), xid("63", 1)}), "");
  EXPECT_EQ(layers({xid("79", 2)}), "node-1");
  EXPECT_EQ(layers({xid("13", 1)}), "ml-1");
  EXPECT_EQ(layers({port("used", 0)}), "network");
  EXPECT_EQ(layers({port("used", 0)}), "");
}

TEST(EndedTotals, StayInTheScrapeForAWhile) {
  EndedTotals totals;
  const auto held_at = [&](double time, std::vector<JobSummary> ended) {
    return totals
        .add_to(std::make_shared<Snapshot>(Snapshot{.time = time, .ended = std::move(ended)}))
        ->find("strata_job_gpu_seconds_total", "j");
  };
  const JobSummary job{.job = {.id = "1", .labels = "j"},
                       .last_seen = 9,
                       .gpus = {{"GPU-1", false}},
                       .figures = {{"gpu_seconds", 7}}};
  EXPECT_EQ(held_at(10, {job}), 7);
  EXPECT_EQ(held_at(100, {}), 7);
  EXPECT_EQ(held_at(200, {}), std::nullopt);
}

TEST(AgentUsage, AFaultIsOfTheJobThatHadTheGpuAndTheAgentIsTheOnlySourceNeeded) {
  const Simulation node;
  node.make(fmt::format(R"(gpus: 2, remove: [dev/kmsg],
      nvml: {{utilization: 50 0, 0.processes: 1 10 5, 1.processes: 1 20 5}},
      processes: [{{pid: 10, cgroup: /slurm/uid_{0}/job_1}}, {{pid: 20, cgroup: /slurm/uid_{0}/job_2}}])",
                        getuid()));
  const RunningAgent agent(node, "--state-dir state");
  agent.until([](const Scrape& now) {
    return now.value("job_gpu_seconds_total", {{"job_id", "2"}}) > 0.5;
  });
  node.run("{ cat node/nvml; echo events 1 1 79; } >fresh; mv fresh node/nvml");
  const Scrape hit = agent.until(
      [](const Scrape& now) { return !now.list("job_last_fault_time_seconds", {}).empty(); });
  EXPECT_THAT(hit.list("job_last_fault_time_seconds", {"job_id", "layer"}), ElementsAre("2/node"));
  const Value report =
      node.run("strata usage --scheduler none --agent-socket state/agent.sock --json").json();
  const Value& total = report["result"]["total"];
  EXPECT_EQ(total["jobs"].number(), 2);
  EXPECT_GT(total["used_gpu_hours"].number(), 0);
  EXPECT_EQ(total["used_gpu_hours"].number(), total["idle_gpu_hours"].number());
  EXPECT_THAT(report["summary"].text(), HasSubstr("partial"));
}

}  // namespace
}  // namespace strata
