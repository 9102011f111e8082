#include <algorithm>
#include <random>
#include <utility>

#include "base/text.h"
#include "diagnose/diagnose.h"
#include "model/signals_builder.h"
#include "pace/rhythm.h"
#include "report/html.h"
#include "sim/job_signals.h"
#include "sim/job_trial.h"
#include "support/reading.h"

namespace strata {
namespace {

using sim::JobFault;

// Two nodes and steps of a second, with the fault on GPU 3 of the second node from 120 s on.
sim::Story story_with(std::optional<JobFault> fault) {
  sim::Story story{.seed = 1,
                   .nodes = 2,
                   .seconds = 200,
                   .checkpoint_every = 45,
                   .checkpoint_seconds = 6,
                   .skews = {0, 40}};
  if (fault) story.mishaps = {{.fault = *fault, .node = 1, .gpu = 3, .from = 120, .strength = 0.5}};
  return story;
}

TEST(SimulatedJobs, EachFaultIsNamedInItsLayerDespiteASkewedClock) {
  for (int number = 0; number < sim::kFaults; ++number) {
    const auto fault = static_cast<JobFault>(number);
    sim::Story story = story_with(fault);
    if (fault == JobFault::sockets || fault == JobFault::binding || fault == JobFault::idle_gpus)
      story.mishaps[0].from = 0;
    const Report report = sim::diagnosis_of(story);
    EXPECT_NE(sim::named_by(report, story), nullptr)
        << sim::kind_of(fault).name << ": " << report.headline;
  }
}

TEST(SimulatedJobs, HealthyOnesPassAtEveryMoment) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const sim::Story story = sim::story_of(seed, {}, seed % 2 == 0, 1);
    const Report report = sim::diagnosis_of(story);
    EXPECT_EQ(report.verdict, Verdict::pass) << seed << ": " << report.headline;
  }
  sim::Story story = story_with({});
  story.checkpoint_seconds = story.evaluation_seconds = 25;
  story.evaluation_every = 90;
  for (const sim::Phase& phase : sim::phases_of(story)) {
    if (phase.kind == sim::Phase::Kind::step) continue;
    EXPECT_NE(sim::diagnosis_of(story, phase.to - 1).verdict, Verdict::fail) << phase.to;
  }
}

// One row in `every` is left, with the changes of those before it.
std::string thinned(const std::string& recording, int every) {
  std::string kept;
  std::string changes;
  int rows = 0;
  for (const std::string_view line : split(recording, '\n')) {
    if (!line.starts_with('[')) {
      kept.append(line).append("\n");
      continue;
    }
    const std::string_view time = line.substr(0, line.find_first_of(",]"));
    changes += line.substr(time.size(), line.size() - time.size() - 1);
    if (rows++ % every == 0) kept.append(time).append(std::exchange(changes, "")).append("]\n");
  }
  return kept;
}

TEST(SimulatedJobs, RowsThatAreFarApartMakeNoSlowCheckpointOfAnEvaluationAfterIt) {
  sim::Story story = sim::story_of(25, {}, false, 1);
  story.seconds = 1200;
  const Report report = diagnose_text(thinned(sim::recording_of(story, 0), 15));
  EXPECT_EQ(report.verdict, Verdict::pass) << report.headline;
}

TEST(SimulatedJobs, AHangIsFlaggedWithinFifteenSecondsThoughItsGpusAreBusy) {
  EXPECT_LE(sim::seconds_to_detect(story_with(JobFault::cut_link)).value(), 15);
}

TEST(SimulatedJobs, TheAnswerSaysWhoActsAndWhatItCost) {
  const Report report = sim::diagnosis_of(story_with(JobFault::heat));
  const Value& result = report.result;
  EXPECT_EQ(report.verdict, Verdict::warn);
  EXPECT_THAT(report.headline, HasSubstr("GPU 3 on gpu002"));
  EXPECT_EQ(result["confidence"].text(), "high");
  EXPECT_EQ(result["who_acts"].text(), "operator");
  EXPECT_EQ(result["exclude"].text(), "gpu002");
  EXPECT_EQ(result["layers"]["node"].text(), "blamed");
  EXPECT_EQ(result["layers"]["network"].text(), "cleared");
  EXPECT_NEAR(result["pace"]["clock_skew_seconds"]["gpu002"].number().value(), 40, 1);
  // A third of the 74 s of steps that are left, on 16 GPUs.
  EXPECT_NEAR(result["gpu_hours_lost"].number().value(), 74.0 / 3 * 16 / 3600, 0.02);
  EXPECT_THAT(render_html(report), HasSubstr("rank 11 on gpu002"));
  EXPECT_TRUE(sim::diagnosis_of(story_with(JobFault::straggler)).result["exclude"].is_null());
}

TEST(SimulatedJobs, WhatMovedAtAnotherTimeOrPlaceIsNoCause) {
  sim::Story story = story_with(JobFault::straggler);
  story.mishaps.push_back(
      {.fault = JobFault::link_errors, .from = 120, .strength = 2, .is_harmless = true});
  EXPECT_EQ(cause_of(sim::diagnosis_of(story)), "ml.rank.straggler");
  story.mishaps[1] = {.fault = JobFault::ecc_storm,
                      .node = 1,
                      .gpu = 3,
                      .from = 160,
                      .strength = 2,
                      .is_harmless = true};
  EXPECT_EQ(cause_of(sim::diagnosis_of(story)), "ml.rank.straggler");
}

TEST(SimulatedJobs, AComparisonFindsWhatWasSlowFromTheStart) {
  sim::Story slow = story_with(JobFault::link_errors);
  slow.mishaps[0].from = 0;
  const auto compare = [](const sim::Story& ours, const sim::Story& other) {
    return diagnose(sim::evidence_of(ours), Catalog::built_in().value(),
                    {.other = sim::evidence_of(other)});
  };
  const Report report = compare(slow, story_with({}));
  EXPECT_EQ(cause_of(report), "network.link.errors");
  EXPECT_EQ(suspects_of(report, "nodes"), "gpu002");
  EXPECT_EQ(compare(story_with({}), slow).verdict, Verdict::pass);
}

std::vector<StepMark> steps_of(const std::function<double(int)>& seconds, double throughput = 0) {
  std::vector<StepMark> steps = {{1000, 0, throughput}};
  for (int step = 1; step < 300; ++step)
    steps.push_back({steps.back().time + seconds(step), 1.0 * step, throughput});
  return steps;
}

TEST(Rhythm, ASlowdownIsNoWarmUpNoPauseAndNoLargerBatch) {
  const auto slower = [](int step) { return step >= 200 ? 1.3 : 1.0; };
  EXPECT_NEAR(rhythm_of(steps_of(slower)).slowdowns.at(0).first_step, 200, 3);
  EXPECT_THAT(rhythm_of(steps_of(slower, 5000)).slowdowns, IsEmpty());
  EXPECT_THAT(rhythm_of(steps_of([](int step) { return step < 60 ? 2.0 : 1.0; })).slowdowns,
              IsEmpty());
  const Rhythm paused = rhythm_of(steps_of([](int step) { return step % 100 == 50 ? 30.0 : 1.0; }));
  EXPECT_THAT(paused.slowdowns, IsEmpty());
  EXPECT_EQ(paused.pauses.size(), 3);
}

TEST(Signals, ThinningBoundsTheRowsAndKeepsTheMeans) {
  std::mt19937 dice(4);
  SignalsBuilder builder(60);
  auto counter = builder.tap("strata_job_read_bytes_total", "");
  auto gauge = builder.tap("strata_rank_in_io", R"(rank="0")");
  double total = 0;
  for (int second = 0; second <= 5000; ++second) {
    builder.add(counter, total += second == 0 ? 0 : static_cast<double>(dice() % 100));
    builder.add(gauge, second > 4990 ? 1 : 0);
    builder.end_row(1000 + second);
  }
  const NodeSignals& signals = builder.signals();
  EXPECT_LE(signals.times.size(), 60);
  EXPECT_NEAR(signals.mean(signals.tracks[0], {1000, 6000}).value(), total / 5000, 1e-9);
  EXPECT_EQ(signals.mean(signals.tracks[1], {5992, 6000}), 1);
}

}  // namespace
}  // namespace strata
