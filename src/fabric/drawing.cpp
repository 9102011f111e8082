#include <algorithm>

#include "fabric/inspection.h"
#include "model/fabric_drawing.h"

namespace strata {
namespace {

// In rows by tier, with the switches of a pod side by side. Gives the place of each.
std::map<std::size_t, std::size_t> place_switches(const FabricInspection& seen,
                                                  FabricDrawing& drawing) {
  const auto& devices = seen.fabric.devices;
  std::map<std::size_t, std::size_t> pods;
  std::vector<std::tuple<int, std::size_t, std::size_t>> order;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].tier == 0) continue;
    const std::size_t pod = pods.emplace(devices[i].pod, pods.size()).first->second;
    order.emplace_back(devices[i].tier, devices[i].tier > 2 ? 0 : pod, i);
  }
  std::ranges::sort(order);
  std::map<std::size_t, std::size_t> places;
  for (const auto& [tier, pod, device] : order) {
    places[device] = drawing.boxes.size();
    const FabricLoad* load = seen.load_of(device);
    drawing.boxes.push_back(
        {.name = devices[device].name,
         .tier = tier,
         .ratio = load != nullptr && load->ratio() ? ratio_text(*load->ratio()) : ""});
  }
  return places;
}

}  // namespace

std::shared_ptr<const FabricDrawing> drawing_of(const FabricInspection& seen) {
  const Fabric& fabric = seen.fabric;
  auto drawing = std::make_shared<FabricDrawing>();
  const auto places = place_switches(seen, *drawing);
  for (std::size_t i = 0; i < fabric.cables.size(); ++i) {
    const FabricCable& cable = fabric.cables[i];
    const bool of_a_host = !fabric.devices[cable.lower.device].is_switch();
    if (!places.contains(cable.upper.device) ||
        (!of_a_host && !places.contains(cable.lower.device)))
      continue;
    FabricDrawing::Wire wire{.upper = places.at(cable.upper.device)};
    if (!of_a_host) wire.lower = places.at(cable.lower.device);
    if (const auto found = seen.cable_findings.find(i); found != seen.cable_findings.end()) {
      wire.severity = seen.findings[found->second].severity;
      wire.label = seen.findings[found->second].summary;
    } else if (of_a_host) {
      wire.label = fabric.label(cable.lower);
    }
    drawing->wires.push_back(std::move(wire));
  }
  for (const auto& absence : seen.absences) {
    if (!places.contains(absence.lower) || !places.contains(absence.upper)) continue;
    const Finding& finding = seen.findings[absence.finding];
    drawing->wires.insert(drawing->wires.end(), static_cast<std::size_t>(absence.cables),
                          {places.at(absence.lower), places.at(absence.upper), finding.severity,
                           true, finding.summary});
  }
  return drawing;
}

}  // namespace strata
