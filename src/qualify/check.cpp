#include "qualify/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "gonka/requirements.h"
#include "qualify/checks.h"
#include "qualify/fleet.h"
#include "qualify/traits.h"

namespace strata {
namespace {

constexpr std::size_t kMostCitations = 3;

void cite_too(Finding& finding, const Finding& other) {
  if (finding.evidence.size() < kMostCitations) finding.evidence.push_back(other.evidence.front());
}

// Makes one finding of those that say the same of several devices, and puts the gravest first.
void join_devices(std::vector<Finding>& findings) {
  std::vector<Finding> joined;
  std::vector<std::pair<std::set<int>, std::vector<std::string>>> others;  // GPUs, and the rest.
  for (Finding& finding : findings) {
    const auto same = std::ranges::find_if(joined, [&](const Finding& first) {
      return !finding.variant.empty() &&
             std::tie(first.rule, first.severity, first.variant) ==
                 std::tie(finding.rule, finding.severity, finding.variant);
    });
    if (same == joined.end()) {
      joined.push_back(std::move(finding));
      others.emplace_back();
      continue;
    }
    auto& [gpus, names] = others[static_cast<std::size_t>(same - joined.begin())];
    const Subject& subject = finding.subject;
    if (subject.gpu) gpus.insert(*subject.gpu);
    if (!subject.gpu) names.push_back(subject.device.empty() ? subject.pci : subject.device);
    ++same->count;
    cite_too(*same, finding);
  }
  for (std::size_t i = 0; i < joined.size(); ++i) {
    auto& [gpus, names] = others[i];
    if (!gpus.empty())
      names.push_back(fmt::format("GPU{} {}", gpus.size() > 1 ? "s" : "", compress_ranges(gpus)));
    if (!names.empty()) joined[i].summary += "; also " + clip(join(names, ", "), 120);
  }
  std::ranges::stable_sort(joined, std::greater{}, [](const Finding& f) {
    return std::pair(f.severity, f.rule.starts_with("node.driver."));
  });
  findings = std::move(joined);
}

std::string led_by(const std::set<std::string>& nodes, std::string_view text) {
  return fmt::format("{}: {}", clip(compress_hostlist(nodes), 200), text);
}

// What many nodes have in common is told once.
void collect(const std::vector<Checkup>& checkups, Report& report) {
  std::map<std::tuple<std::string, Severity, std::string>, std::size_t> places;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> unseen;
  for (const Checkup& checkup : checkups) {
    for (const Finding& finding : checkup.findings) {
      const auto [place, added] = places.try_emplace(
          {finding.rule, finding.severity, finding.summary}, report.findings.size());
      if (added) report.findings.push_back(finding);
      if (!added) cite_too(report.findings[place->second], finding);
      if (checkups.size() > 1 || !checkup.node.name().empty())
        report.findings[place->second].nodes.insert(display_name(checkup.node));
    }
    for (const Skipped& item : checkup.unseen)
      unseen[{item.what, item.why}].insert(display_name(checkup.node));
  }
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  if (checkups.size() == 1) {
    report.skipped.insert(report.skipped.end(), checkups[0].unseen.begin(),
                          checkups[0].unseen.end());
    return;
  }
  for (Finding& finding : report.findings) finding.summary = led_by(finding.nodes, finding.summary);
  for (const auto& [item, nodes] : unseen)
    report.skipped.push_back(
        {item.first, nodes.size() == checkups.size() ? item.second : led_by(nodes, item.second)});
}

Grid grid_of(const std::vector<Checkup>& checkups) {
  std::map<std::array<std::string_view, kLayers.size()>, std::set<std::string>> groups;
  for (const Checkup& checkup : checkups)
    groups[layer_states(checkup)].insert(display_name(checkup.node));
  Grid grid;
  for (const auto& [states, nodes] : groups)
    grid.rows.push_back({compress_hostlist(nodes), nodes.size(), states});
  std::ranges::stable_sort(grid.rows, std::greater{}, [](const Grid::Row& row) {
    return std::pair(std::ranges::count(row.states, "fail"),
                     std::ranges::count(row.states, "warn"));
  });
  return grid;
}

std::string headline_of_node(const Checkup& checkup, const Report& report) {
  const Node& node = checkup.node;
  const std::string lead = node.name().empty() ? "" : node.name() + ": ";
  if (report.verdict == Verdict::fail || report.verdict == Verdict::warn)
    return report.findings.front().summary;
  if (checkup.blind)
    return lead + (node.machine.probed || !node.unreachable.empty()
                       ? "What would tell whether it is fit could not be seen"
                       : "These files do not show all that would tell whether the node is fit");
  std::vector<std::string> parts = {describe_gpus(node), describe_ports(node)};
  std::erase(parts, "");
  return fmt::format("{}No fault found{}{}{}", lead,
                     node.machine.probed ? "" : " in what the files show",
                     parts.empty() ? "" : " (" + join(parts, ", ") + ")",
                     checkup.profile != nullptr ? ", as " + checkup.profile->name : "");
}

std::string headline_of_fleet(const std::vector<NodeVerdict>& nodes) {
  std::vector<std::string> parts;
  for (const auto& [verdict, words] : {std::pair{Verdict::fail, "not fit"},
                                       {Verdict::unknown, "without a verdict"},
                                       {Verdict::warn, "with warnings"},
                                       {Verdict::pass, "without a fault"}}) {
    std::set<std::string> names;
    for (const NodeVerdict& node : nodes) {
      if (node.verdict == verdict) names.insert(node.name);
    }
    if (names.empty()) continue;
    parts.push_back(fmt::format(
        "{} {}{}", names.size(), words,
        verdict == Verdict::pass ? "" : " (" + clip(compress_hostlist(names), 80) + ")"));
  }
  return fmt::format("Of {}: {}", counted(nodes.size(), "node"), join(parts, ", "));
}

void add_data(const std::vector<Checkup>& checkups, Report& report) {
  Table table{
      .columns = {"host", "verdict", "node", "network", "storage", "scheduler", "ml", "findings"}};
  Value::Array nodes;
  for (const Checkup& checkup : checkups) {
    const auto states = layer_states(checkup);
    auto& row = table.rows.emplace_back(
        std::vector<std::string>{checkup.node.name(), std::string(name_of(verdict_of(checkup)))});
    Value layers;
    for (std::size_t i = 0; i < states.size(); ++i)
      layers.add(std::string(kLayers[i]), row.emplace_back(states[i]));
    const Value rules =
        Value::array_of(checkup.findings, [](const Finding& finding) { return finding.rule; });
    row.push_back(join(
        Value::array_of(checkup.findings, [](const Finding& finding) { return finding.summary; })
            .texts(),
        " | "));
    nodes.emplace_back(Value::Object{{"name", Value::or_null(checkup.node.name())},
                                     {"verdict", row[1]},
                                     {"layers", layers},
                                     {"rules", rules}});
  }
  report.main_table = std::move(table);
  report.result.add("nodes", std::move(nodes));
}

}  // namespace

CheckOutcome check(const Survey& survey, const Expectations& expected) {
  std::vector<Checkup> checkups;
  checkups.reserve(survey.nodes.size());
  for (const Node& node : survey.nodes)
    run_checks(checkups.emplace_back(node, expected.catalog,
                                     expected.profile ? &*expected.profile : nullptr));
  compare_nodes(checkups);
  std::vector<GonkaStanding> standings;

  CheckOutcome outcome{.report = {.command = "check", .skipped = survey.skipped}};
  Report& report = outcome.report;
  std::vector<Verdict> verdicts;
  for (Checkup& checkup : checkups) {
    const bool is_for_gonka =
        expected.profile && expected.profile->gonka && checkup.node.unreachable.empty();
    if (is_for_gonka) standings.push_back(check_gonka(checkup));
    for (Finding& finding : checkup.findings) expected.config.waive(finding, expected.today);
    if (Finding* late = is_for_gonka ? settle_gonka(standings.back(), checkup) : nullptr)
      expected.config.waive(*late, expected.today);
    join_devices(checkup.findings);
    const auto& findings = checkup.findings;
    const bool faulty = !findings.empty() && findings.front().severity != Severity::info;
    outcome.nodes.push_back(
        {display_name(checkup.node), verdicts.emplace_back(verdict_of(checkup)),
         checkup.node.unreachable.empty(),
         faulty ? fmt::format("{}: {}", findings.front().rule, findings.front().summary) : ""});
  }
  collect(checkups, report);
  report.verdict = verdict_of(report.findings);
  if (report.verdict != Verdict::fail &&
      (survey.damaged || std::ranges::count(verdicts, Verdict::unknown) > 0))
    report.verdict = Verdict::unknown;
  report.headline = checkups.size() == 1 ? headline_of_node(checkups.front(), report)
                                         : headline_of_fleet(outcome.nodes);
  if (survey.damaged) report.headline += "; a file could not be read in full";
  report.grid = grid_of(checkups);
  if (checkups.size() > 1) report.tables = {table_of_equals(survey.nodes, verdicts)};
  report.result.add("profile", expected.profile ? Value(expected.profile->name) : Value());
  add_data(checkups, report);
  describe_gonka(standings, report);
  return outcome;
}

}  // namespace strata
