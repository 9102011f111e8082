#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "fabric/inspection.h"

namespace strata {
namespace {

using Kind = FabricDevice::Kind;
using RateCounts = std::map<LinkRate, int>;

class RateChecker {
 public:
  explicit RateChecker(FabricInspection& seen) : seen_(seen), fabric_(seen.fabric) {
    for (const FabricCable& cable : fabric_.cables) {
      ++everywhere_[role_of(cable)][cable.rate];
      ++nearby_[{switch_of(cable), role_of(cable)}][cable.rate];
    }
  }

  void check() {
    std::vector<std::size_t> held_back;
    for (std::size_t i = 0; i < fabric_.cables.size(); ++i) {
      const FabricCable& cable = fabric_.cables[i];
      if (cable.rate.bits_per_second() == 0) continue;
      const auto [due, basis] = due_rate(i);
      if (due == cable.rate) continue;
      const RateCounts& rates = everywhere_[role_of(cable)];
      // Cables of an older generation hold all links back alike, and storage may have them alone.
      if (due.lanes == cable.rate.lanes && !seen_.former_rates.contains(i) &&
          (fabric_.devices[cable.lower.device].kind == Kind::service ||
           (rates.size() == 1 && rates.at(cable.rate) > 1))) {
        held_back.push_back(i);
      } else {
        report(i, due, basis);
      }
    }
    if (held_back.empty()) return;
    const FabricCable& first = fabric_.cables[held_back[0]];
    Finding& note = seen_.add(
        "network.fabric.slow-link",
        fmt::format("{} could be faster, but no link of the same use is, such as {} at {}",
                    counted(held_back.size(), "link"), fabric_.label(first), name_of(first.rate)));
    note.severity = Severity::info;
    note.count = held_back.size();
    note.evidence = {first.where};
    note.action = "Nothing, if this is the rate that was bought.";
  }

 private:
  // Links of one role should be alike: those of a tier, or those of the adapters of one name.
  std::string role_of(const FabricCable& cable) const {
    const FabricDevice& lower = fabric_.devices[cable.lower.device];
    if (lower.is_switch()) return fmt::format("tier {}", lower.tier);
    if (lower.host.empty()) return "unnamed " + lower.description;
    return (lower.kind == Kind::service ? "service " : "compute ") + lower.adapter;
  }

  std::size_t switch_of(const FabricCable& cable) const {
    return fabric_.devices[cable.lower.device].is_switch() ? cable.lower.device
                                                           : cable.upper.device;
  }

  // A switch on which all is slower is of another generation, and not at fault.
  std::optional<LinkRate> rate_of_peers(const FabricCable& cable) {
    const FabricDevice& lower = fabric_.devices[cable.lower.device];
    if (lower.kind == Kind::service) return std::nullopt;
    const RateCounts& near = nearby_[{switch_of(cable), role_of(cable)}];
    const RateCounts& all = everywhere_[role_of(cable)];
    const auto is_faster = [&](const auto& own) {
      return fabric_.cables[own.second].rate.bits_per_second() > cable.rate.bits_per_second();
    };
    const bool has_company = near.at(cable.rate) > 1 && most_usual(near) == cable.rate;
    if (has_company && !(lower.is_switch() && std::ranges::any_of(lower.cables, is_faster)))
      return std::nullopt;
    const LinkRate usual = most_usual(near) == cable.rate ? most_usual(all) : most_usual(near);
    if (all.at(usual) < 2 || usual.bits_per_second() <= cable.rate.bits_per_second())
      return std::nullopt;
    return usual;
  }

  std::pair<LinkRate, std::string_view> due_rate(std::size_t number) {
    const FabricCable& cable = fabric_.cables[number];
    if (const auto former = seen_.former_rates.find(number); former != seen_.former_rates.end())
      return {former->second, "the baseline has"};
    LinkRate due = cable.allowed;
    const LinkRate peers = rate_of_peers(cable).value_or(cable.rate);
    if (due.lanes == 0) due.lanes = peers.lanes == 1 && peers.lane_gigabits < 100 ? 4 : peers.lanes;
    if (due.lane_gigabits == 0) due.lane_gigabits = peers.lane_gigabits;
    if (due.bits_per_second() <= cable.rate.bits_per_second()) return {cable.rate, ""};
    const bool is_stated = cable.allowed.lanes > cable.rate.lanes ||
                           cable.allowed.lane_gigabits > cable.rate.lane_gigabits;
    return {due, is_stated             ? "both ends allow"
                 : peers != cable.rate ? "its peers have"
                                       : "a whole cable gives"};
  }

  void report(std::size_t number, LinkRate due, std::string_view basis) {
    const FabricCable& cable = fabric_.cables[number];
    const FabricDevice& lower = fabric_.devices[cable.lower.device];
    const bool matters = lower.is_switch() ? lower.tier > 0 : lower.kind == Kind::compute;
    seen_.add(
        due.lanes > cable.rate.lanes ? "network.fabric.narrow-link" : "network.fabric.slow-link",
        number,
        fmt::format("The link from {} runs at {} ({:.0f} Gb/s), where {} {} ({:.0f} Gb/s)",
                    fabric_.label(cable), name_of(cable.rate), cable.rate.bits_per_second() / 1e9,
                    basis, name_of(due), due.bits_per_second() / 1e9),
        matters ? Severity::fail : Severity::warn);
    if (lower.is_switch())
      seen_.lost[cable.lower.device] += due.bits_per_second() - cable.rate.bits_per_second();
  }

  FabricInspection& seen_;
  const Fabric& fabric_;
  std::map<std::string, RateCounts> everywhere_;                      // By role.
  std::map<std::pair<std::size_t, std::string>, RateCounts> nearby_;  // And by switch.
};

}  // namespace

void check_rates(FabricInspection& seen) { RateChecker(seen).check(); }

}  // namespace strata
