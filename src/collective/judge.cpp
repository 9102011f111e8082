#include "collective/judge.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

std::string headline_of(const Judgement& judged, const Report& report) {
  std::set<std::string> suspects;
  for (const Suspect& one : judged.blame.suspects) suspects.insert(one.node);
  if (suspects.size() > 1)
    return fmt::format("{} explain the bad tests: {}", counted(suspects.size(), "node"),
                       clip(compress_hostlist(suspects), 200));
  if (!report.findings.empty() && report.findings[0].severity != Severity::info)
    return report.findings[0].summary;
  if (judged.runs.empty())
    return report.skipped.empty() ? "No test ran" : "No test ran: " + report.skipped[0].why;
  const Assessment& first = judged.runs[0];
  const auto judged_runs = std::ranges::count_if(
      judged.runs, [](const Assessment& one) { return one.share.has_value(); });
  if (judged.runs.size() > 1) {
    if (report.verdict == Verdict::pass)
      return fmt::format(
          "{} ran, and {} had a yardstick and met it", counted(judged.runs.size(), "test"),
          judged_runs == std::ssize(judged.runs) ? "all" : std::to_string(judged_runs));
    return fmt::format(
        "{} ran without a fault, but {}", counted(judged.runs.size(), "test"),
        judged_runs == 0 ? "there is no yardstick for their speed" : "not all that were meant to");
  }
  const std::string peak = fmt::format("{} reaches {:.4g} GB/s", first.measured.label(),
                                       first.measured.run.peak_busbw().value_or(0));
  return first.share ? fmt::format("{}, {:.0f}% of {}", peak, *first.share * 100, first.measure)
                     : peak + ", with no yardstick to hold it to";
}

// Each reason once, however many runs it holds for.
void list_unjudged(const Judgement& judged, Report& report) {
  std::map<std::string, std::vector<const Assessment*>> by_reason;
  for (const Assessment& one : judged.runs) {
    if (one.verdict != Verdict::unknown) continue;
    const auto& ceiling = one.yardsticks.ceiling;
    const std::string own =
        ceiling && !ceiling->judges
            ? fmt::format("; {} is not held to a ceiling", one.measured.run.collective)
            : "";
    by_reason[one.measured.run.ranks == 1 ? "one rank sends nothing"
                                          : join(one.yardsticks.lacking, "; ") + own]
        .push_back(&one);
  }
  for (const auto& [reason, runs] : by_reason)
    report.skipped.push_back({"the speed of " + (runs.size() == 1 ? runs[0]->measured.label()
                                                                  : counted(runs.size(), "run")),
                              reason});
}

void list_unplaced(const Judgement& judged, const Neighbourhoods& fabric, Report& report) {
  std::set<std::string> nodes;
  for (const NodeTest& test : judged.tests) {
    for (const std::string& node : test.nodes) nodes.insert(short_name(node));
  }
  for (const Neighbourhood& near : fabric) {
    for (const std::string& host : near.hosts) nodes.erase(host);
  }
  if (!nodes.empty())
    report.skipped.push_back({"the switches of " + clip(compress_hostlist(nodes), 200),
                              "no adapter of --fabric is named after them"});
}

}  // namespace

Report judge_runs(Logs logs, const Standards& standards) {
  Judgement judged;
  judged.tests = node_tests_of(logs.measurements, &judged.run_of);
  judged.blame = assign_blame(judged.tests, standards.fabric);
  for (Measurement& one : logs.measurements)
    judged.runs.push_back(assess(std::move(one), standards));
  Report report{.command = "nccl judge",
                .findings = findings_of(judged, standards.catalog),
                .skipped = std::move(logs.skipped)};
  report.verdict = verdict_of(report.findings);
  const bool measured =
      std::ranges::any_of(judged.runs, [](const Assessment& one) { return one.share.has_value(); });
  if (report.verdict == Verdict::pass && (!measured || logs.incomplete))
    report.verdict = Verdict::unknown;
  report.headline = headline_of(judged, report);
  list_unjudged(judged, report);
  if (!standards.fabric.empty()) list_unplaced(judged, standards.fabric, report);
  display(judged, report);
  return report;
}

}  // namespace strata
