#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "fabric/inspection.h"

namespace strata {
namespace {

class BaselineChecker {
 public:
  explicit BaselineChecker(FabricInspection& seen)
      : seen_(seen), now_(seen.fabric), then_(*seen.standards.baseline) {
    std::map<std::string, std::size_t> by_name;
    for (std::size_t i = 0; i < now_.devices.size(); ++i) by_name[now_.devices[i].name] = i;
    // A part that was replaced has another GUID, and the same name.
    for (std::size_t i = 0; i < then_.devices.size(); ++i) {
      const FabricDevice& device = then_.devices[i];
      if (now_.by_guid.contains(device.guid)) {
        heirs_[i] = now_.by_guid.at(device.guid);
      } else if (by_name.contains(device.name)) {
        heirs_[i] = by_name[device.name];
        seen.changes.push_back(
            {"replaced", device.name,
             fmt::format("0x{:016x} is now 0x{:016x}", device.guid, now_.devices[heirs_[i]].guid)});
      }
    }
  }

  void check() {
    std::vector<const FabricCable*> removed;
    for (const FabricCable& old : then_.cables) {
      const auto same = cable_at(old.lower);
      if (!same || same != cable_at(old.upper)) {
        removed.push_back(&old);
        seen_.changes.push_back({"removed", then_.label(old), name_of(old.rate)});
        continue;
      }
      kept_.insert(*same);
      const LinkRate rate = now_.cables[*same].rate;
      if (rate == old.rate || rate.bits_per_second() * old.rate.bits_per_second() == 0) continue;
      seen_.changes.push_back(
          {"rate", then_.label(old), name_of(old.rate) + " to " + name_of(rate)});
      if (rate.bits_per_second() < old.rate.bits_per_second()) seen_.former_rates[*same] = old.rate;
    }
    for (std::size_t i = 0; i < now_.cables.size(); ++i) {
      if (kept_.contains(i)) continue;
      const FabricCable& cable = now_.cables[i];
      seen_.changes.push_back({"added", now_.label(cable), name_of(cable.rate)});
      added_.emplace(cable.lower.device, cable.upper.device);
    }
    std::map<std::string, std::vector<const FabricCable*>> losses;
    for (const FabricCable* old : removed) {
      if (!was_moved(*old)) losses[loser_of(*old)].push_back(old);
    }
    for (const auto& [loser, cables] : losses) report(loser, cables);
  }

 private:
  std::optional<std::size_t> cable_at(FabricPort old) const {
    const auto heir = heirs_.find(old.device);
    return heir == heirs_.end() ? std::nullopt
                                : now_.cable_at(now_.devices[heir->second].guid, old.port);
  }

  // An adapter that is plugged in elsewhere, or a cable between the same switches on other ports.
  bool was_moved(const FabricCable& old) {
    if (!heirs_.contains(old.lower.device)) return false;
    if (!then_.devices[old.lower.device].is_switch()) return true;
    if (!heirs_.contains(old.upper.device)) return false;
    const auto other = added_.find({heirs_[old.lower.device], heirs_[old.upper.device]});
    if (other == added_.end()) return false;
    added_.erase(other);
    return true;
  }

  // A switch that is gone takes all its cables with it.
  std::string loser_of(const FabricCable& old) const {
    for (const FabricPort end : {old.upper, old.lower}) {
      const FabricDevice& device = then_.devices[end.device];
      if (device.is_switch() && !heirs_.contains(end.device)) return device.name;
    }
    const FabricDevice& lower = then_.devices[old.lower.device];
    return lower.host.empty() ? lower.name : lower.host;
  }

  void report(const std::string& loser, const std::vector<const FabricCable*>& cables) {
    std::vector<std::string> labels;
    Finding& finding = seen_.add("network.fabric.cable-lost", "");
    bool matters = false;
    for (const FabricCable* old : cables) {
      const FabricDevice& lower = then_.devices[old->lower.device];
      labels.push_back(then_.label(*old));
      if (finding.evidence.size() < 4) finding.evidence.push_back(old->where);
      if (!lower.host.empty()) finding.nodes.insert(lower.host);
      matters |= lower.kind != FabricDevice::Kind::service;
      if (!heirs_.contains(old->lower.device)) continue;
      const std::size_t device = heirs_[old->lower.device];
      const auto upper = heirs_.find(old->upper.device);
      seen_.lost[device] += old->rate.bits_per_second();
      if (upper != heirs_.end())
        seen_.absences.push_back({device, upper->second, 1, seen_.findings.size() - 1});
    }
    const FabricDevice& first = then_.devices[cables[0]->lower.device];
    finding.subject = first.host == loser && !first.adapter.empty()
                          ? Subject{.node = loser, .device = first.adapter}
                          : Subject{.device = loser};
    finding.summary = fmt::format("{} has lost {} since the baseline: {}", loser,
                                  counted(cables.size(), "link"), clip(join(labels, "; "), 300));
    finding.count = cables.size();
    if (!matters) finding.severity = Severity::warn;
    seen_.hosts_with_losses.insert(finding.nodes.begin(), finding.nodes.end());
  }

  FabricInspection& seen_;
  const Fabric& now_;
  const Fabric& then_;
  std::map<std::size_t, std::size_t> heirs_;  // Today's device for each of the baseline's.
  std::set<std::size_t> kept_;
  std::multiset<std::pair<std::size_t, std::size_t>> added_;  // The devices of new cables.
};

}  // namespace

void compare_with_baseline(FabricInspection& seen) {
  if (const std::string& gap = seen.standards.baseline->gap; !gap.empty()) {
    seen.untested.push_back({"changes since the baseline", gap});
    return;
  }
  BaselineChecker(seen).check();
}

}  // namespace strata
