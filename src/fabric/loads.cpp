#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/statistics.h"
#include "fabric/inspection.h"

namespace strata {
namespace {

void add_uplinks(const Fabric& fabric, std::size_t device, FabricLoad& load) {
  for (const std::size_t cable : fabric.uplinks_of(device)) {
    ++load.uplinks;
    load.up += fabric.cables[cable].rate.bits_per_second();
  }
}

// The few storage and management hosts of a compute leaf take no part in a job's collectives.
FabricLoad load_on(const Fabric& fabric, std::size_t leaf) {
  FabricLoad load{.device = leaf};
  int serving = 0;
  double served = 0;
  for (const auto& [port, number] : fabric.devices[leaf].cables) {
    const FabricCable& cable = fabric.cables[number];
    const FabricDevice& other = fabric.devices[cable.end_beyond(leaf).device];
    if (other.is_switch()) continue;
    const bool serves = other.kind == FabricDevice::Kind::service;
    ++load.adapters;
    serving += serves ? 1 : 0;
    (serves ? served : load.down) += cable.rate.bits_per_second();
  }
  load.has_compute = serving < load.adapters;
  if (serving * 2 > load.adapters) load.down += served;
  add_uplinks(fabric, leaf, load);
  return load;
}

void report_excess(FabricInspection& seen, const std::vector<const FabricLoad*>& loads) {
  const auto as_built = [](const FabricLoad* load) { return load->down / (load->up + load->lost); };
  const auto& promise = seen.standards.oversubscription;
  std::vector<const FabricLoad*> over;
  std::vector<double> ratios;
  for (const FabricLoad* load : loads) {
    if (seen.fabric.devices[load->device].tier == 1) ratios.push_back(as_built(load));
    if (as_built(load) > promise.value_or(1) * kRatioSlack) over.push_back(load);
  }
  if (over.empty()) return;
  std::ranges::stable_sort(over, std::greater{}, as_built);
  const FabricDevice& worst = seen.fabric.devices[over[0]->device];
  const double ratio = as_built(over[0]);
  std::ranges::sort(ratios);
  const bool is_uneven = worst.tier == 1 && ratio > 1.1 * ratios[ratios.size() / 2];
  std::string summary = fmt::format("The tree is oversubscribed {}", ratio_text(ratio));
  if (worst.tier > 1) summary += " above the spines";
  if (is_uneven)
    summary += fmt::format(" at {}, and {} at the usual leaf", worst.name,
                           ratio_text(ratios[ratios.size() / 2]));
  if (promise) summary += fmt::format(", where {} was promised", ratio_text(*promise));
  Finding& finding = seen.add("network.fabric.oversubscribed", std::move(summary));
  if (!promise) finding.severity = is_uneven ? Severity::warn : Severity::info;
  finding.subject.device = worst.name;
  finding.count = over.size();
  over.resize(std::min<std::size_t>(over.size(), 4));
  for (const FabricLoad* load : over) {
    const FabricDevice& device = seen.fabric.devices[load->device];
    finding.evidence.push_back(
        {(device.tier > 1 ? "the pod of " : "") + device.name, 0,
         fmt::format("{} with {:.0f} Gb/s, {} with {:.0f} Gb/s", counted(load->adapters, "adapter"),
                     load->down / 1e9, counted(load->uplinks, "uplink"), load->up / 1e9)});
  }
}

}  // namespace

void measure_loads(FabricInspection& seen) {
  const Fabric& fabric = seen.fabric;
  std::map<std::size_t, FabricLoad> pods;
  for (std::size_t i = 0; i < fabric.devices.size(); ++i) {
    if (fabric.devices[i].tier == 1) seen.leaves.push_back(load_on(fabric, i));
    if (fabric.devices[i].tier == 2 && fabric.tiers > 2)
      add_uplinks(fabric, i,
                  pods.try_emplace(fabric.devices[i].pod, FabricLoad{.device = i}).first->second);
  }
  for (const FabricLoad& leaf : seen.leaves) {
    const auto pod = pods.find(fabric.devices[leaf.device].pod);
    if (pod == pods.end() || !leaf.has_compute) continue;
    pod->second.adapters += leaf.adapters;
    pod->second.down += leaf.down;
    pod->second.has_compute = true;
  }
  for (const auto& [pod, load] : pods) seen.pods.push_back(load);
  std::ranges::sort(seen.pods, {}, &FabricLoad::device);
}

// What missing and slow uplinks add to a ratio is in their own findings.
void check_oversubscription(FabricInspection& seen) {
  const Fabric& fabric = seen.fabric;
  for (const FabricCable& cable : fabric.cables) {
    if (cable.rate.bits_per_second() > 0) continue;
    seen.untested.push_back(
        {"oversubscription",
         fmt::format("{}:{} gives no rate that is known", cable.where.source, cable.where.line)});
    return;
  }
  std::vector<const FabricLoad*> loads;
  for (auto* level : {&seen.leaves, &seen.pods}) {
    for (FabricLoad& load : *level) {
      const FabricDevice& top = fabric.devices[load.device];
      for (const auto& [device, bits] : seen.lost) {
        const FabricDevice& other = fabric.devices[device];
        if (device == load.device || (top.tier == 2 && other.tier == 2 && other.pod == top.pod))
          load.lost += bits;
      }
      if (load.has_compute && load.up > 0) loads.push_back(&load);
    }
  }
  // A single switch, or hosts that are cabled to each other, block nothing.
  double worst = loads.empty() ? 1 : 0;
  for (const FabricLoad* load : loads) worst = std::max(worst, *load->ratio());
  const bool is_mesh = fabric.tiers == 1 && seen.leaves.size() > 2;
  if (is_mesh && worst <= kRatioSlack) {
    seen.untested.push_back(
        {"oversubscription", "the leaves are cabled to each other, so this is no tree"});
    return;
  }
  seen.oversubscription = worst;
  seen.non_blocking = worst <= kRatioSlack;
  report_excess(seen, loads);
}

}  // namespace strata
