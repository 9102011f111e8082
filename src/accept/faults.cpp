#include "accept/faults.h"

#include <algorithm>

#include "base/text.h"

namespace strata {
namespace {

Finding finding_in(const Value& object) {
  const auto text = [](const Value& value) { return std::string(value.text()); };
  const Value& subject = object["subject"];
  Finding finding{.rule = text(object["rule"]),
                  .subject = {.node = text(subject["node"]),
                              .pci = text(subject["pci"]),
                              .device = text(subject["device"])},
                  .summary = text(object["summary"]),
                  .action = text(object["action"]),
                  .count = static_cast<std::uint64_t>(object["count"].integer().value_or(1)),
                  .code = object["code"].integer(),
                  .blame = text(object["blame"])};
  if (const auto gpu = subject["gpu"].integer()) finding.subject.gpu = static_cast<int>(*gpu);
  for (const Severity severity : {Severity::warn, Severity::fail}) {
    if (object["severity"].text() == name_of(severity)) finding.severity = severity;
  }
  for (const Value& one : object["evidence"].items())
    finding.evidence.push_back({text(one["source"]),
                                static_cast<std::uint64_t>(one["line"].integer().value_or(0)),
                                text(one["text"])});
  finding.nodes = names_in(object["nodes"]);
  if (const bool* drain = std::get_if<bool>(&object["drain"].content())) finding.drain = *drain;
  return finding;
}

bool is_of_hardware(const Finding& finding) {
  if (finding.severity != Severity::fail) return false;
  if (finding.drain) return *finding.drain && finding.blame != "firmware";
  if (finding.rule.ends_with(".profile.mismatch")) return !contains(finding.summary, "The driver");
  return starts_with_any(
      finding.rule,
      {"node.gpu.missing", "node.gpu.ecc-uncorrectable", "node.gpu.remap-failed",
       "node.gpu.thermal-slowdown", "node.gpu.power-brake", "node.pcie.narrow", "node.pcie.slow",
       "node.nvlink.", "network.port.", "storage.drive.failed", "network.nccl-test.bad-node"});
}

}  // namespace

std::vector<Finding> findings_of(const AcceptanceRecord& record) {
  std::vector<Finding> findings;
  for (const AcceptanceStep& step : record.steps) {
    for (const Value& object : step.document["findings"].items()) {
      Finding finding = finding_in(object);
      // That may be our login's fault, so such a node is only not tested.
      if (finding.rule == "node.fleet.unreachable") continue;
      if (finding.nodes.empty() && !finding.subject.node.empty())
        finding.nodes = {finding.subject.node};
      // `bench gpu` holds the cards against the profile too.
      if (step.name != "check" && finding.rule.ends_with(".profile.mismatch")) continue;
      findings.push_back(std::move(finding));
    }
  }
  std::ranges::stable_sort(findings, std::greater{}, &Finding::severity);
  return findings;
}

std::map<std::string, std::vector<Finding>> nodes_to_replace(const std::vector<Finding>& findings) {
  std::map<std::string, std::vector<Finding>> nodes;
  for (const Finding& finding : findings) {
    if (!is_of_hardware(finding)) continue;
    for (const std::string& node : finding.nodes) nodes[node].push_back(finding);
  }
  return nodes;
}

}  // namespace strata
