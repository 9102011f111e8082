#include "census/queue.h"

#include <fmt/core.h>

#include <random>

#include "base/json.h"
#include "base/text.h"
#include "support/listings.h"
#include "support/reading.h"
#include "support/scrape.h"

namespace strata {
namespace {

constexpr double kGiB = 1U << 30U;

std::string json_of(const Value& value) { return std::string(trim(to_json_line(value))); }

class QueueCommand : public testing::Test, public Scratch {
 protected:
  Value result_of(const std::string& text) {
    write("saved", text);
    return run("TZ=UTC strata queue --from saved --json").json()["result"];
  }
  static std::string reasons_in(const Value& result) {
    std::vector<std::string> all;
    for (const Value& one : result["reasons"].items())
      all.push_back(fmt::format("{} {}", one["reason"].text(), one["jobs"].number().value_or(-1)));
    return join(all, ", ");
  }
};

TEST(Reasons, AreInPlainWordsAndSayWhatTheJobWaitsFor) {
  for (const auto& [words, name, waits_for, meaning] : std::vector<std::array<std::string, 4>>{
           {"Priority", "Priority", "cluster", "higher priority"},
           {"QOSMaxGRESPerUser", "QOSMaxGRESPerUser", "limit",
            "user is at the QOS's limit of GPUs"},
           {"AssocGrpGRES", "AssocGrpGRES", "limit", "limit of GPUs"},
           {"QOSMaxWallDurationPerJobLimit", "QOSMaxWallDurationPerJobLimit", "change", "run time"},
           {"DependencyNeverSatisfied", "DependencyNeverSatisfied", "change", "has ended"},
           {"ReqNodeNotAvail, UnavailableNodes:g[1-9]", "ReqNodeNotAvail", "cluster", "down"},
           {"0/3 nodes are available: 3 Insufficient nvidia.com/gpu.", "InsufficientGpus",
            "cluster", "Too few GPUs"},
           {"BrandNew", "BrandNew", "cluster", "BrandNew"},
           {"see ticket 7", "other", "cluster", "see ticket 7"}}) {
    const PendingReason reason = explain_reason(words);
    EXPECT_EQ(reason.name, name);
    EXPECT_EQ(reason.waits_for, waits_for) << words;
    EXPECT_THAT(reason.meaning, HasSubstr(meaning));
  }
}

TEST(StrandedGpus, AreTheFreeOnesWithoutACpuOrMemory) {
  const auto stranded = [](double cpus, double gibibytes, const char* state = "mixed") {
    const auto [count, lacks] = stranded_on({.state = state,
                                             .gpus = 8,
                                             .gpus_allocated = 2,
                                             .cpus = 64,
                                             .cpus_allocated = cpus,
                                             .memory_bytes = 512 * kGiB,
                                             .memory_allocated_bytes = gibibytes * kGiB});
    return count > 0 ? fmt::format("{} {}", count, lacks) : "none";
  };
  EXPECT_EQ(stranded(58, 488), "none");
  EXPECT_EQ(stranded(62, 100), "4 CPUs");
  EXPECT_EQ(stranded(8, 511), "6 memory");
  EXPECT_EQ(stranded(64, 512, "draining"), "none");
}

TEST(QueueCounts, EveryGpuIsInOneState) {
  std::mt19937 dice(9);
  const auto up_to = [&](unsigned most) { return static_cast<double>(dice() % (most + 1)); };
  const std::array states = {"idle", "mixed", "allocated", "draining", "down", "reserved"};
  Census census;
  double all = 0;
  for (int i = 0; i < 300; ++i) {
    ListedNode node{.state = states.at(dice() % states.size()), .gpus = 4 + up_to(4), .cpus = 16};
    if (i % 9 != 0) node.gpus_allocated = up_to(4);
    node.cpus_allocated = up_to(16);
    all += node.gpus.value_or(0);
    census.listing.nodes.push_back(node);
  }
  const Queue queue(census);
  for (const auto& [state, count] : queue.gpus) {
    EXPECT_GT(count, 0) << state;
    all -= count;
  }
  EXPECT_EQ(all, 0);
}

TEST_F(QueueCommand, WaitsAreOfJobsThatCouldStartAndCountEachTask) {
  const Value result = result_of(R"(JOBID|STATE|REASON|SUBMIT_TIME|START_TIME|TRES_ALLOC
1|RUNNING|None|2025-03-01T11:00:00|2025-03-01T12:00:00|gres/gpu=1
2|PENDING|JobHeldUser|2025-02-01T12:00:00|N/A|gres/gpu=1
3|PENDING|Resources|2025-03-01T02:00:00|2025-03-09T00:00:00|gres/gpu=8
4_[1-30]|PENDING|Priority|2025-03-01T11:00:00|N/A|gres/gpu=2
)");
  EXPECT_EQ(json_of(result["states"]["pending"]), R"({"jobs":32,"gpus":69})");
  EXPECT_EQ(result["waiting"]["median_seconds"].number(), 3600);
  EXPECT_EQ(result["waiting"]["p95_seconds"].number(), 3600);
  EXPECT_EQ(result["waiting"]["oldest_seconds"].number(), 36000);
  EXPECT_EQ(reasons_in(result), "Priority 30, JobHeldUser 1, Resources 1");
}

TEST_F(QueueCommand, AJobThatWaitsForTwoPartitionsIsInBothAndOnceInTheTotal) {
  const Value result = result_of("JOBID|STATE|PARTITION\n1|PENDING|big,gpu\n2|PENDING|gpu\n");
  EXPECT_EQ(result["states"]["pending"]["jobs"].number(), 2);
  EXPECT_EQ(result["partitions"].items().at(0)["states"]["pending"]["jobs"].number(), 1);
  EXPECT_EQ(result["partitions"].items().at(1)["states"]["pending"]["jobs"].number(), 2);
}

TEST_F(QueueCommand, WhatAListingDoesNotStateIsUnknownAndNotZero) {
  const Value jobs = result_of(kSqueue);
  EXPECT_EQ(json_of(jobs["states"]["pending"]), R"({"jobs":8,"gpus":null})");
  EXPECT_TRUE(jobs["gpus"]["free"].is_null());
  const Value nodes = result_of(kScontrolNodes);
  EXPECT_TRUE(nodes["states"].is_null());
  EXPECT_EQ(json_of(nodes["gpus"]),
            R"({"allocated":1,"free":0,"stranded":3,"unavailable":4,"unknown":0})");
}

TEST_F(QueueCommand, AWorkloadAndItsPodsAreOneJobAndEveryPodTakesRoom) {
  const Value result = result_of(kPods);
  EXPECT_EQ(json_of(result["groups"]),
            R"([{"partition":"team","state":"pending","account":"bio","jobs":1,"gpus":12},)"
            R"({"partition":"team","state":"running","account":"lab","jobs":1,"gpus":2}])");
  EXPECT_EQ(reasons_in(result), "Quota 1");
  EXPECT_EQ(json_of(result["stranded"]), R"([{"node":"g1","gpus":1,"lacks":"cpus"}])");
}

TEST_F(QueueCommand, AsksPbsAndSaysWhenItDoesNotAnswer) {
  write("jobs", kQstat);
  write("nodes", kPbsNodes);
  write("bin/qstat", "#!/bin/sh\ncat jobs\n");
  write("bin/pbsnodes", "#!/bin/sh\ncat nodes\n");
  const std::string strata = "chmod +x bin/*; PATH=$PWD/bin:$PATH strata ";
  const Value report = run(strata + "queue --scheduler pbs --json").json();
  EXPECT_EQ(report["summary"].text(),
            "1 job running on 8 GPUs, and 1 waiting for 2 GPUs; 0 of 8 GPUs free");
  EXPECT_EQ(reasons_in(report["result"]), "InsufficientGpus 1");
  const Scrape up(run(strata + "agent --scheduler=pbs --once").out);
  EXPECT_EQ(up.value("scheduler_job_gpus", {{"account", "lab"}}), 8);
  EXPECT_THAT(up.list("scheduler_unavailable_node_info", {"node", "reason"}),
              ElementsAre("g3/fan"));

  write("bin/pbsnodes", "#!/bin/sh\nexit 1\n");
  EXPECT_EQ(Scrape(run(strata + "agent --scheduler=pbs --once").out).value("scheduler_up"), 0);
  write("bin/qstat", "#!/bin/sh\necho 'cannot connect to server' >&2; exit 1\n");
  const Outcome outcome = run(strata + "queue --scheduler pbs");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("cannot connect to server"));
  const Scrape down(run(strata + "agent --scheduler pbs --once").out);
  EXPECT_EQ(down.value("scheduler_up"), 0);
  EXPECT_THAT(down.list("scheduler_jobs", {}), IsEmpty());
}

TEST_F(QueueCommand, UsersTextStaysText) {
  write("saved", "JOBID|STATE|ACCOUNT|PARTITION\n1|RUNNING|=1+2|<script>\"\n");
  ASSERT_EQ(run("strata queue saved --html q.html --csv q.csv").status, 0);
  EXPECT_EQ(run("strata queue saved --csv q.csv").status, 0);
  EXPECT_THAT(read("q.html"), Not(HasSubstr("<script>\"")));
  EXPECT_THAT(read("q.csv"), HasSubstr("'=1+2"));
  EXPECT_EQ(Scrape(run("strata agent --scheduler --once --from saved").out)
                .value("scheduler_jobs", {{"partition", "<script>\""}}),
            1);
}

TEST_F(QueueCommand, RowsThatCannotBeReadAreNoEmptyQueue) {
  write("saved", "JOBID STATE USER\n11 WALKING ann\n");
  const Outcome outcome = run("strata queue saved --csv -");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("line 2: the row does not fit the header"));
}

TEST_F(QueueCommand, JobsThatAreHiddenAreNoEmptyQueue) {
  write("jobs", "JOBID|STATE|TRES_ALLOC\n");
  write("nodes", kPbsNodes.substr(0, kPbsNodes.find("g3")));
  EXPECT_THAT(run("strata queue jobs nodes").out,
              HasSubstr("UNKNOWN  No job that this user may see"));
}

TEST_F(QueueCommand, AFileOfAnotherKindIsAnError) {
  write("train.log", healthy_steps(9));
  const Outcome outcome = run("strata queue --from train.log");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("train.log: it lists no scheduler's jobs"));
}

}  // namespace
}  // namespace strata
