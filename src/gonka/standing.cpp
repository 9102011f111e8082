#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "gonka/requirements.h"

namespace strata {
namespace {

std::string names_with(const GonkaStanding& standing, Verdict verdict) {
  std::vector<std::string> names;
  for (const auto& one : standing.requirements) {
    if (one.verdict == verdict) names.push_back(one.name);
  }
  return join(names, ", ");
}

// Empty if nothing that was seen needs one.
std::string smallest_change(const GonkaStanding& standing) {
  std::vector<std::string> changes;
  for (const auto& one : standing.requirements) {
    if ((one.verdict == Verdict::fail || one.rule == "node.gonka.no-model") && !one.change.empty())
      changes.push_back(one.change);
  }
  return capitalized(join(changes, "; "));
}

Value value_of(const GonkaStanding& standing) {
  return Value::Object{{"node", Value::or_null(standing.node)},
                       {"requirements", Value::array_of(standing.requirements,
                                                        [](const auto& one) {
                                                          return Value::Object{
                                                              {"name", one.name},
                                                              {"verdict", name_of(one.verdict)},
                                                              {"found", one.found}};
                                                        })},
                       {"models", Value::array_of(standing.models)},
                       {"smallest_change", Value::or_null(smallest_change(standing))}};
}

void describe_node(const GonkaStanding& standing, Report& report) {
  Table all{"Gonka's requirements", {"", "", ""}};
  for (const auto& one : standing.requirements)
    all.rows.push_back({one.name, std::string(name_of(one.verdict)), one.found});
  Table end{"For Gonka", {"", ""}};
  for (const std::string& offer : standing.offers)
    end.rows.push_back({end.rows.empty() ? "Models" : "", offer});
  if (end.rows.empty())
    end.rows.push_back(
        {"Models", standing.requirements.at(1).verdict == Verdict::unknown ? "unknown" : "none"});
  const std::string unknown = names_with(standing, Verdict::unknown);
  const std::string change = smallest_change(standing);
  end.rows.push_back({"Smallest change", !change.empty()   ? change
                                         : unknown.empty() ? "None: it meets the requirements"
                                                           : "None in what could be seen"});
  for (const auto& one : standing.requirements) {
    if (one.verdict == Verdict::warn && !one.change.empty() &&
        !contains(lower(change), lower(one.change)))
      end.rows.push_back({"Advised", capitalized(one.change)});
  }
  report.tables.push_back(std::move(all));
  report.tables.push_back(std::move(end));
  if (report.verdict == Verdict::unknown && !unknown.empty() && change.empty())
    report.headline = fmt::format("{}{} Gonka's requirements; not known: {}",
                                  standing.node.empty() ? "" : standing.node + ": ",
                                  standing.requirements.at(0).verdict == Verdict::pass &&
                                          standing.requirements.at(1).verdict == Verdict::pass
                                      ? "The GPUs meet"
                                      : "Nothing seen is against",
                                  unknown);
}

}  // namespace

Finding* settle_gonka(GonkaStanding& standing, Checkup& checkup) {
  for (auto& one : standing.requirements) {
    const auto finding = std::ranges::find(checkup.findings, one.rule, &Finding::rule);
    if (finding == checkup.findings.end() || finding->severity != Severity::info) continue;
    one.verdict = Verdict::pass;
    one.found += " (waived)";
  }
  auto& vram = standing.requirements.at(1);
  if (vram.verdict != Verdict::pass || standing.change_for_a_model.empty()) return nullptr;
  Finding& finding =
      checkup.add("node.gonka.no-model", "These GPUs together can serve none of Gonka's models");
  if (standing.some_cards_would_do) finding.severity = Severity::warn;
  vram.verdict = standing.some_cards_would_do ? Verdict::warn : Verdict::fail;
  vram.found += ", but no model's layout suits them";
  vram.change = standing.change_for_a_model;
  vram.rule = finding.rule;
  return &finding;
}

void describe_gonka(const std::vector<GonkaStanding>& nodes, Report& report) {
  if (nodes.empty()) return;
  report.result.add("gonka", Value::array_of(nodes, value_of));
  Table fleet{"For Gonka", {"Node", "Models", "Smallest change"}};
  for (const GonkaStanding& one : nodes) {
    const std::string unknown = names_with(one, Verdict::unknown);
    if (!unknown.empty())
      report.skipped.push_back(
          {"for Gonka" + (nodes.size() > 1 ? " on " + one.node : ""), unknown});
    fleet.rows.push_back(
        {one.node, one.models.empty() ? "none" : join(one.models, ", "), smallest_change(one)});
  }
  if (nodes.size() == 1) {
    describe_node(nodes.front(), report);
  } else {
    report.tables.push_back(std::move(fleet));
  }
}

}  // namespace strata
