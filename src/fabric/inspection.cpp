#include "fabric/inspection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "catalog/findings.h"

namespace strata {

Finding& FabricInspection::add(std::string_view rule, std::string summary) {
  return findings.emplace_back(finding_of(standards.catalog.rule(rule), std::move(summary)));
}

Finding& FabricInspection::add(std::string_view rule, std::size_t cable, std::string summary,
                               std::optional<Severity> severity) {
  Finding& finding = add(rule, std::move(summary));
  finding.severity = severity.value_or(finding.severity);
  const FabricCable& own = fabric.cables[cable];
  const FabricDevice& lower = fabric.devices[own.lower.device];
  finding.evidence = {own.where};
  finding.subject.node = lower.host;
  finding.subject.device =
      lower.host.empty() || lower.adapter.empty() ? fabric.label(own.lower) : lower.adapter;
  if (!lower.host.empty()) finding.nodes = {lower.host};
  std::size_t& gravest = cable_findings.emplace(cable, findings.size() - 1).first->second;
  if (finding.severity > findings[gravest].severity) gravest = findings.size() - 1;
  return finding;
}

const FabricLoad* FabricInspection::load_of(std::size_t leaf) const {
  const auto found = std::ranges::lower_bound(leaves, leaf, {}, &FabricLoad::device);
  return found != leaves.end() && found->device == leaf ? &*found : nullptr;
}

std::string ratio_text(double ratio) {
  return fmt::format("{:.{}f}:1", ratio, std::abs(ratio - std::round(ratio)) < 0.005 ? 0 : 2);
}

// Ports stay active when the manager dies, so only sminfo can tell that there is one.
void check_manager(FabricInspection& seen, const Evidence& evidence) {
  const Fabric& fabric = seen.fabric;
  Citation said;
  for (const FileRecords& file : evidence.files) {
    if (!file.fabric || !file.fabric->has_manager) continue;
    seen.has_manager = file.fabric->has_manager;
    said = file.fabric->manager_said;
    said.source = file.path;
  }
  const bool never_ran =
      !fabric.cables.empty() && std::ranges::all_of(fabric.devices, [](const FabricDevice& device) {
        return device.lid == 0;
      });
  if (never_ran && !seen.has_manager) {
    seen.has_manager = false;
    said = fabric.cables[0].where;
  }
  if (seen.has_manager == false) {
    seen.add("network.fabric.no-subnet-manager",
             never_ran ? "No subnet manager has given the ports their addresses"
                       : "No subnet manager answers, so nothing that changes will be routed")
        .evidence = {said};
    return;
  }
  for (std::size_t i = 0; i < fabric.cables.size() && !never_ran; ++i) {
    const FabricCable& cable = fabric.cables[i];
    if (cable.state == "initialize" || cable.state == "armed")
      seen.add("network.fabric.link-not-active", i,
               fmt::format("The link from {} is up but carries nothing: its state is {}",
                           fabric.label(cable), cable.state));
  }
}

FabricInspection inspect(const Fabric& fabric, const Evidence& evidence,
                         const FabricStandards& standards) {
  FabricInspection seen{fabric, standards};
  const bool is_whole = fabric.gap.empty() && !fabric.cables.empty();
  if (!fabric.gap.empty()) seen.untested.push_back({"the shape of the tree", fabric.gap});
  if (is_whole) measure_loads(seen);
  if (is_whole && standards.baseline) compare_with_baseline(seen);
  check_manager(seen, evidence);
  check_rates(seen);
  if (is_whole) {
    check_uplinks(seen);
    check_oversubscription(seen);
    check_rails(seen);
  }
  check_counters(seen, evidence);
  return seen;
}

}  // namespace strata
