#include "census/usage.h"

#include <fmt/core.h>

#include <random>

#include "base/json.h"
#include "base/text.h"
#include "support/jobs.h"
#include "support/listings.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

constexpr double kStart = 1800000000;
constexpr double kHour = 3600;

// Times are hours from kStart.
ListedJob job_run(const std::string& id, double start, double end, double gpus,
                  const std::string& state = "completed") {
  const auto at = [](double hours) {
    return Timestamp{kStart + (hours * kHour), Timestamp::Clock::utc};
  };
  return {.id = id,
          .own_id = id,
          .user = "ann",
          .account = "lab",
          .state = state,
          .gpus = gpus,
          .whole_gpus = gpus,
          .submitted = at(start - 1),
          .started = at(start),
          .ended = state == "running" ? Timestamp() : at(end)};
}

Usage usage_of(const std::vector<ListedJob>& jobs, double since, double until,
               const Observed& observed = {}, const std::string& by = "job") {
  Runs runs;
  for (const ListedJob& job : jobs) runs.add(job);
  return count_usage(runs, kStart + (100 * kHour), observed, built_in_catalog(),
                     {.period = {kStart + (since * kHour), kStart + (until * kHour)}, .by = by});
}

Observed seen(const std::string& id, double busy_hours, double idle_hours) {
  Observed observed{.source = "agents"};
  observed.jobs[id] = {.job = {.id = id, .account = "own"},
                       .figures = {{"gpu_seconds", (busy_hours + idle_hours) * kHour},
                                   {"gpu_busy_seconds", busy_hours * kHour},
                                   {"gpu_idle_seconds", idle_hours * kHour}}};
  return observed;
}

TEST(UsageCounts, OnlyThePartInThePeriodCountsAndAWaitWhereTheRunStarts) {
  const Spending total = usage_of({job_run("1", 8, 12, 2), job_run("2", 19, 0, 4, "running"),
                                   job_run("3", 0, 10, 8), job_run("4", 20, 21, 8)},
                                  10, 20)
                             .total.spending;
  EXPECT_EQ(total.jobs, 2);
  EXPECT_EQ(total.allocated_hours, 8);
  EXPECT_EQ(total.wait_seconds, kHour);
  EXPECT_EQ(total.used_hours, std::nullopt);
}

TEST(UsageCounts, ARequeuedJobIsOneJobWhoseFirstRunIsLost) {
  const Usage usage = usage_of(
      {job_run("1", 3, 5, 4), job_run("1", 1, 2, 4, "node_fail"), job_run("1", 3, 0, 4, "running")},
      0, 9);
  ASSERT_EQ(usage.rows.size(), 1U);
  EXPECT_EQ(usage.rows[0].state, "completed");
  EXPECT_EQ(usage.total.spending.allocated_hours, 12);
  EXPECT_THAT(usage.total.spending.lost_by_layer, ElementsAre(4, 0, 0, 0, 0, 0));
  EXPECT_EQ(usage.wasteful.at(0).waste, "its node failed");
}

TEST(UsageCounts, SuspendedTimeIsNotAllocated) {
  ListedJob job = job_run("1", 0, 10, 1);
  job.elapsed_seconds = 4 * kHour;
  EXPECT_EQ(usage_of({job}, 0, 10).total.spending.allocated_hours, 4);
  job.state = "suspended";
  job.ended = {};
  EXPECT_EQ(usage_of({job}, 0, 100).total.spending.allocated_hours, 4);
}

TEST(UsageCounts, AnIdThatComesRoundAgainIsAnotherJob) {
  ListedJob later = job_run("1", 50, 54, 1);
  later.account = "bio";
  const std::vector jobs = {job_run("1", 0, 8, 1), later};
  EXPECT_EQ(usage_of(jobs, 0, 99, {}, "account").rows.size(), 2U);
  EXPECT_EQ(usage_of(jobs, 40, 99, seen("1", 3, 1)).total.spending.used_hours, 3);
}

TEST(Moments, MayLeaveOutTheirSmallerPartsAndMayHaveAZone) {
  const auto moment = [](const char* text) {
    return parse_moment("--since", text, kStart).value_or(0);
  };
  EXPECT_EQ(moment("2026-12"), moment("2026-12-01T00:00:00"));
  EXPECT_EQ(moment("2027-01-15T08:00Z"), kStart);
  EXPECT_EQ(moment("2027-01-15T10:00:00+02:00"), kStart);
  EXPECT_EQ(moment("2w"), kStart - (14 * 24 * kHour));
  EXPECT_EQ(moment("26-12"), 0);
}

TEST(UsageCounts, PeriodsAndGroupsAddUpAndAListingGivenTwiceCountsOnce) {
  std::mt19937 dice(9);
  const auto up_to = [&](unsigned most) { return static_cast<double>(dice() % most); };
  const std::array states = {"completed", "failed", "timeout", "running", "preempted"};
  for (int round = 0; round < 30; ++round) {
    std::vector<ListedJob> jobs;
    for (int id = 0; id < 40; ++id) {
      const double start = up_to(80);
      jobs.push_back(job_run(std::to_string(id), start, start + up_to(20), 1 + up_to(8),
                             states.at(dice() % states.size())));
      jobs.back().account = std::to_string(dice() % 4);
    }
    const Usage whole = usage_of(jobs, 10, 70, {}, "account");
    const double middle = 11 + up_to(58);
    Spending parts = usage_of(jobs, 10, middle).total.spending;
    parts.add(usage_of(jobs, middle, 70).total.spending);
    Spending groups;
    for (const UsageRow& row : whole.rows) groups.add(row.spending);
    std::vector<ListedJob> twice = jobs;
    twice.insert(twice.end(), jobs.rbegin(), jobs.rend());
    for (const Spending& sum : {parts, groups, usage_of(twice, 10, 70).total.spending}) {
      for (const auto amount :
           {&Spending::allocated_hours, &Spending::lost_hours, &Spending::wait_seconds})
        EXPECT_NEAR((sum.*amount).value_or(-1), (whole.total.spending.*amount).value_or(0), 1e-6);
    }
  }
}

TEST(UsageCounts, WhatTheAgentsMissedIsNeitherUsedNorIdle) {
  const Usage usage = usage_of({job_run("1", 0, 2, 4)}, 0, 9, seen("1", 1, 3));
  const Spending& total = usage.total.spending;
  EXPECT_EQ(total.used_hours, 1);
  EXPECT_EQ(total.idle_hours, 3);
  EXPECT_EQ(total.unmeasured_hours(), 4);
  EXPECT_EQ(usage.rows.at(0).account, "lab");
  EXPECT_EQ(usage.wasteful.at(0).waste, "its GPUs were idle 75% of the time");
}

TEST(UsageCounts, TheAgentsCountTheGpusThatTheAccountsLack) {
  EXPECT_EQ(usage_of({job_run("1", 0, 2, 0)}, 0, 9, seen("1", 5, 1)).total.spending.allocated_hours,
            6);
  EXPECT_EQ(usage_of({job_run("1", 0, 2, 0)}, 0, 9).total.spending.allocated_hours, std::nullopt);
  EXPECT_EQ(usage_of({}, 0, 9, seen("1", 5, 1)).rows.at(0).account, "own");
}

TEST(UsageCounts, ALayerIsBlamedOnlyForAFaultNearTheEnd) {
  const auto lost = [](const char* state, const char* layer, double hour) {
    Observed observed = seen("1", 4, 0);
    observed.jobs["1"].faults[layer] = kStart + (hour * kHour);
    return usage_of({job_run("1", 0, 4, 1, state)}, 0, 9, observed).total.spending.lost_by_layer;
  };
  EXPECT_THAT(lost("failed", "network", 3.9), ElementsAre(0, 4, 0, 0, 0, 0));
  EXPECT_THAT(lost("failed", "network", 1), ElementsAre(0, 0, 0, 0, 0, 4));
  EXPECT_THAT(lost("timeout", "storage", 3.9), ElementsAre(0, 0, 0, 4, 0, 0));
  EXPECT_THAT(lost("cancelled", "node", 3.9), ElementsAre(4, 0, 0, 0, 0, 0));
  EXPECT_THAT(lost("completed", "node", 3.9), testing::Each(0));
}

class UsageCommand : public testing::Test, public Scratch {
 protected:
  UsageCommand() { write("sacct.txt", kSacct); }
  Outcome usage(const std::string& options) { return run("TZ=UTC strata usage " + options); }
  Value total(const std::string& options) {
    return usage(options + " --json").json()["result"]["total"];
  }
};

TEST_F(UsageCommand, AccountsAloneGiveWhatTheyKnow) {
  const Value all = total("sacct.txt");
  EXPECT_EQ(all["allocated_gpu_hours"].number(), 9);
  EXPECT_EQ(all["wait_seconds"].number(), 3 * kHour);
  for (const char* key : {"used_gpu_hours", "idle_gpu_hours", "gpu_energy_joules", "cost"})
    EXPECT_TRUE(all.find(key) != nullptr && all[key].is_null()) << key;
  EXPECT_EQ(total("sacct.txt -A bio")["allocated_gpu_hours"].number(), 1);
  EXPECT_EQ(total("sacct.txt --since 2025-03-01T11:15")["allocated_gpu_hours"].number(), 3.5);
  EXPECT_THAT(usage("sacct.txt --by user --csv -").out, HasSubstr("\nbob,1,1,,,1,0,"));
}

TEST_F(UsageCommand, ARowThatCannotBeReadMakesTheSumPartial) {
  write("cut.txt", kSacct + "23|late|ann|lab|COMPLETED|2025-03");
  const Outcome outcome = usage("cut.txt --strict");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("line 5: the row is cut off"));
}

TEST_F(UsageCommand, ReplacesItsOwnTableAndNoOther) {
  for (const char* by : {"account", "user", "job", "account"})
    EXPECT_EQ(usage(fmt::format("sacct.txt --by {} --csv u.csv", by)).status, 0) << by;
  EXPECT_EQ(usage("sacct.txt --csv sacct.txt").status, 2);
}

TEST_F(UsageCommand, AMigInstanceCountsAsItsShare) {
  write("mig.txt", replace_all(kSacct, "h100", "2g.20gb"));
  EXPECT_EQ(total("mig.txt -u ann")["allocated_gpu_hours"].number(), 2);
}

TEST_F(UsageCommand, AnHourThatTheClocksSkipIsNotCounted) {
  write("spring.txt",
        "JobID|State|Start|End|AllocTRES\n1|COMPLETED|2025-03-30T01:00:00|2025-03-30T04:00:00|"
        "gres/gpu=1\n");
  EXPECT_THAT(run("TZ=CET-1CEST,M3.5.0,M10.5.0/3 strata usage spring.txt").out,
              HasSubstr("2.00 GPU-hours in 1 job"));
  write("autumn.txt",
        "JobID|State|Start|End|ElapsedRaw|AllocTRES\n"
        "1|COMPLETED|2025-10-26T02:40:00|2025-10-26T02:10:00|1800|gres/gpu=1\n");
  EXPECT_EQ(total("autumn.txt")["allocated_gpu_hours"].number(), 0.5);
}

TEST_F(UsageCommand, PricesComeFromTheSite) {
  write("site.yaml",
        "version: 1\nprices: {currency: EUR, gpu_hour: 1, gpu_types: {H100: 3, h10: 9}}");
  EXPECT_EQ(total("sacct.txt --config site.yaml")["cost"].number(), 25);
  EXPECT_EQ(total("sacct.txt --config site.yaml --price 2")["cost"].number(), 18);
  write("site.yaml", "version: 1\nprices:\n  gpu_hour: 2,50\n");
  EXPECT_THAT(usage("sacct.txt --config site.yaml").err, HasSubstr("site.yaml:3"));
}

TEST_F(UsageCommand, RefusesWhatMeansNothing) {
  write("nodes.txt", kScontrolNodes);
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"sacct.txt --since 7", "--since takes a span"},
           {"sacct.txt --since 2025-02-31", "--since takes a span"},
           {"sacct.txt --since 1d --until 2d", "before --until"},
           {"sacct.txt --by node", "--by takes account, user or job"},
           {"sacct.txt --price free", "--price takes a number"},
           {"nodes.txt", "it lists no jobs"}}) {
    const Outcome outcome = usage(options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(UsageCommand, AListingWithoutTimesGivesNoVerdict) {
  write("plain.txt", "JobID|State\n1|CANCELLED\n");
  EXPECT_EQ(usage("plain.txt").status, 3);
}

TEST_F(UsageCommand, APbsJobThatHasNotEndedCountsUntilTheLogDoes) {
  write("log",
        "x;S;1.h;user=a start=1740823200 Resource_List.ngpus=2\n"
        "x;S;2.h;user=a start=1740823200 Resource_List.ngpus=1\n"
        "x;E;2.h;user=a start=1740823200 end=1740826800 Resource_List.ngpus=1 Exit_status=0\n");
  EXPECT_EQ(total("log")["allocated_gpu_hours"].number(), 3);
  EXPECT_THAT(run("strata queue log").out, HasSubstr("1 job running on 2 GPUs"));
}

TEST_F(UsageCommand, WithoutAnySourceThereIsNoVerdictAndNoZero) {
  const Outcome outcome = usage("--scheduler none --agent-socket absent --json");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(outcome.json()["result"]["total"].is_null());
}

}  // namespace
}  // namespace strata
