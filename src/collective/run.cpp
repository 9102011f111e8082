#include "collective/run.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "collective/judge.h"
#include "collective/search.h"
#include "launch/pod.h"
#include "launch/scheduler_shapes.h"
#include "system/files.h"

namespace strata {
namespace {

Report no_verdict(const std::string& news) {
  Report report{.command = "nccl run",
                .result = Value::Object{{"nccl_runs", Value::Array{}},
                                        {"suspects", Value::Object{{"nodes", Value::Array{}},
                                                                   {"ranks", Value::Array{}},
                                                                   {"gpus", Value::Array{}},
                                                                   {"switches", Value::Array{}}}}}};
  set_headline(report, news);
  return report;
}

// A key for this run's pods alone. It leaves no file behind.
Result<void> make_ssh_key(TestSettings& settings) {
  const TaskOutcome made = run_task(
      {.command =
           {"sh", "-c",
            R"(d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && ssh-keygen -q -t ed25519 -N '' -C nccl-test -f "$d/key" && cat "$d/key.pub" "$d/key")"}},
      30);
  if (!made.succeeded())
    return failure("the pods need a key from ssh-keygen: " + made.complaint(), Error::Kind::system);
  settings.ssh_public_key = std::string(before(made.out, "\n")) + "\n";
  settings.ssh_key = after(made.out, "\n");
  return {};
}

class Campaign {
 public:
  Campaign(TestSettings settings, const RunPlan& plan, const RunOptions& options,
           const Standards& standards)
      : settings_(std::move(settings)),
        plan_(plan),
        options_(options),
        standards_(standards),
        runner_(settings_, options, standards.catalog) {}

  Result<Report> run() {
    auto trial = open().and_then([&] {
      return runner_.try_out(plan_.isolate
                                 ? NodeSet(journal_.nodes.begin(), journal_.nodes.begin() + 2)
                                 : journal_.nodes);
    });
    if (!trial)
      return trial.error().kind == Error::Kind::system
                 ? no_verdict("Not run: " + trial.error().message)
                 : Result<Report>(pass_on(trial));
    if (verdict_of(trial->findings) == Verdict::fail || plan_.dry_run)
      return report_of(std::move(*trial));
    for (const Finding& warning : trial->findings) options_.tell(warning.summary);
    if (const auto made = make_folder(options_.folder); !made)
      return failure(fmt::format("cannot make {}: {}", plan_.shown_folder, made.error().message));
    const auto outcome = write_journal(options_.folder, journal_).and_then([&] {
      return plan_.isolate ? search() : test_together();
    });
    if (!outcome) return stopped(outcome.error());
    return read_logs({plan_.shown_folder}).map([&](Logs logs) {
      Report report = judge_runs(std::move(logs), standards_);
      report.command = "nccl run";
      report.paragraphs.push_back({"Logs", plan_.shown_folder});
      report.result.add("folder", plan_.shown_folder);
      report.result.add("rounds",
                        journal_.tests.empty()
                            ? 0
                            : std::ranges::max(journal_.tests, {}, &Journal::Test::round).round);
      return report;
    });
  }

 private:
  Result<void> open() {
    TestSettings pair = settings_;
    if (plan_.isolate) pair.job.nodes = 2;
    if (plan_.isolate) pair.job.nodelist.clear();
    const auto job = plan_test(pair);
    if (!job) return pass_on(job);
    settings_.job.gpus_per_node = job->gpus();
    journal_ = {settings_.collective,
                fmt::format("{} on {} of {}, --passes {}: {} {}", job->said.scheduler,
                            counted(job->gpus(), "GPU"),
                            job->said.image.empty() ? "the host" : job->said.image, plan_.passes,
                            join(job->said.environment, " "), join(job->said.command, " ")),
                expand_hostlist(settings_.job.nodelist).value_or(NodeSet{})};
    if (job->said.scheduler == "kubernetes" && needs_ssh_key(*job) &&
        !(settings_.profile && settings_.profile->nccl_tests.exec)) {
      if (auto made = make_ssh_key(settings_); !made) return made;
    }
    if (has_journal(options_.folder) && plan_.isolate) return resume();
    if (const auto files = find_files(options_.folder); files && !files->empty())
      return failure(fmt::format("{} is not empty; choose another --output", plan_.shown_folder));
    if (!plan_.isolate) return {};
    if (journal_.nodes.empty()) {
      auto found = free_nodes(*job, options_.kube);
      if (!found) return pass_on(found);
      journal_.nodes = std::move(*found);
    }
    if (journal_.nodes.size() < 2)
      return failure(fmt::format("--isolate needs two nodes or more, and has {}; name them with -w",
                                 journal_.nodes.size()));
    return {};
  }

  Result<void> resume() {
    auto begun = read_journal(options_.folder);
    if (!begun) return pass_on(begun);
    if (begun->settings != journal_.settings ||
        (!journal_.nodes.empty() && begun->nodes != journal_.nodes) || begun->nodes.size() < 2 ||
        (!begun->tests.empty() && begun->tests[0].nodes.size() != 1))
      return failure(fmt::format(
          "{} holds another search or test ({}); repeat its options, or choose another --output",
          plan_.shown_folder, begun->settings));
    journal_ = std::move(*begun);
    // What could not start then gets another chance, if nothing was built on its absence.
    const int last = journal_.tests.empty() ? 0 : journal_.tests.back().round;
    std::erase_if(journal_.tests,
                  [&](const Journal::Test& test) { return !test.ran && test.round == last; });
    options_.tell(fmt::format("Resuming after {}", counted(journal_.tests.size(), "test")));
    return {};
  }

  Report report_of(Trial trial) const {
    Report report = no_verdict(
        plan_.isolate ? fmt::format("A search of {} would be accepted, and was not started",
                                    counted(journal_.nodes.size(), "node"))
                      : "The test would be accepted, and was not started");
    report.findings = std::move(trial.findings);
    report.skipped = std::move(trial.skipped);
    std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
    report.verdict = verdict_of(report.findings);
    if (report.verdict != Verdict::fail) return report;
    // That the test cannot run is no verdict on the network.
    report.verdict = Verdict::unknown;
    report.headline = "Not run: " + report.findings[0].summary;
    return report;
  }

  Report stopped(const Error& error) const {
    const bool resumable = plan_.isolate && error.message == "interrupted";
    Report report =
        no_verdict(error.message == "interrupted" ? "Interrupted" : "Not run: " + error.message);
    report.paragraphs.push_back({"Logs", plan_.shown_folder});
    if (resumable)
      report.paragraphs.push_back(
          {"To go on", "Repeat the command with --output " + shell_quoted(plan_.shown_folder)});
    report.result.add("folder", plan_.shown_folder);
    return report;
  }

  // A fault of the set-up is no fault of the nodes.
  Result<void> check_set_up(const Journal::Test& test) const {
    const std::string log = read_from(options_.folder + "/" + test.log, 0, 1U << 20U);
    const std::string program = settings_.collective + "_perf";
    if (contains_any(log, {kNotInstalled, program + ": No such file", program + ": not found",
                           program + "\": executable file not found"}))
      return failure(
          fmt::format("{} was not found. Build nccl-tests, and name its folder with --tests\n{}",
                      program, kHowToInstall));
    if (contains_any(log, {"mpirun: command not found", "mpirun: not found"}))
      return failure("mpirun was not found; load your MPI with --module or --setup");
    const bool several = test.nodes.size() > 1 || settings_.job.gpus_per_node > 1;
    if (several && contains(after(log, "#  Rank  0 "), "#  Rank  0 ") &&
        !contains(log, "#  Rank  1 "))
      return failure(
          fmt::format("every rank ran on its own: nccl-tests was built without MPI, or with "
                      "another than --mpi names\n{}",
                      kHowToInstall));
    return {};
  }

  Result<void> run_round(int number, std::vector<NodeSet> sets) {
    const std::size_t planned = sets.size();
    std::erase_if(sets, [&](const NodeSet& nodes) {
      return std::ranges::any_of(journal_.tests, [&](const Journal::Test& test) {
        return test.round == number && test.nodes == nodes;
      });
    });
    if (sets.empty()) return {};
    if (plan_.isolate || number > 1)
      options_.tell(fmt::format("Round {}: {}{}", number, counted(sets.size(), "test"),
                                sets.size() < planned ? " left" : ""));
    return runner_.run(number, sets, [&](Journal::Test test) {
      return check_set_up(test).and_then([&] {
        journal_.tests.push_back(std::move(test));
        return write_journal(options_.folder, journal_);
      });
    });
  }

  // A reference holds only at its own scale, so a larger run is followed by its nodes in pairs.
  Result<void> test_together() {
    if (auto ran = run_round(1, {journal_.nodes}); !ran) return ran;
    const auto reference =
        settings_.profile ? settings_.profile->nccl_tests.reference : std::nullopt;
    NodeSet nodes = journal_.tests[0].nodes;
    if (!journal_.tests[0].ran || !reference || reference->collective != settings_.collective ||
        reference->nodes != 2 || nodes.size() <= 2)
      return {};
    std::ranges::sort(nodes);
    return run_round(2, in_pairs(nodes)).and_then([&] {
      return nodes.size() % 2 == 0 ? Result<void>{} : run_round(3, {{nodes.front(), nodes.back()}});
    });
  }

  // Each round follows from those before it alone, so that a search resumes as it would have gone.
  Result<void> search() {
    for (int number = 1; number <= plan_.rounds; ++number) {
      auto logs = read_logs({options_.folder});
      if (!logs) return pass_on(logs);
      if (number > 1 && logs->measurements.empty()) break;
      NodeSet nodes = journal_.nodes;
      for (const Journal::Test& test : journal_.tests) {
        if (test.round >= number)
          std::erase_if(logs->measurements,
                        [&](const Measurement& one) { return base_name(one.path) == test.log; });
        // A node that could not be had alone would hold every round up.
        if (test.round < number && !test.ran && test.nodes.size() == 1)
          std::erase(nodes, test.nodes[0]);
      }
      const auto sets = next_round(nodes, node_tests_of(logs->measurements), number, plan_.passes,
                                   standards_.fabric);
      if (sets.empty()) break;
      if (auto ran = run_round(number, sets); !ran) return ran;
    }
    return {};
  }

  TestSettings settings_;
  const RunPlan& plan_;
  const RunOptions& options_;
  const Standards& standards_;
  RoundRunner runner_;
  Journal journal_;
};

}  // namespace

Result<Report> run_tests(TestSettings settings, const RunPlan& plan, const RunOptions& options,
                         const Standards& standards) {
  if (options.folder.find_first_of("\"\\\n") != std::string::npos)
    return failure(
        "a directive cannot name a folder with a quote, a backslash or a newline in its path");
  return Campaign(std::move(settings), plan, options, standards).run();
}

}  // namespace strata
