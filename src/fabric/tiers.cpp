#include <algorithm>

#include "fabric/fabric.h"

namespace strata {
namespace {

class TierFinder {
 public:
  explicit TierFinder(Fabric& fabric) : fabric_(fabric), devices_(fabric.devices) {
    for (std::size_t i = 0; i < devices_.size(); ++i) {
      group_.push_back(i);
      if (!devices_[i].is_switch()) continue;
      auto& neighbours = neighbours_[i];
      for (const auto& [port, cable] : devices_[i].cables) {
        const std::size_t other = fabric.cables[cable].end_beyond(i).device;
        if (devices_[other].is_switch()) neighbours.insert(other);
      }
    }
  }

  void assign() {
    find_leaves();
    while (add_tier(fabric_.tiers + 1)) {
      if (++fabric_.tiers != 2) continue;
      for (std::size_t i = 0; i < devices_.size(); ++i) devices_[i].pod = group_of(i);
    }
    const auto height = [&](FabricPort port) {
      const FabricDevice& device = devices_[port.device];
      return std::tuple(device.is_switch(), device.tier, port.device);
    };
    for (FabricCable& cable : fabric_.cables) {
      if (height(cable.lower) > height(cable.upper)) std::swap(cable.lower, cable.upper);
    }
  }

 private:
  // A spine may have a few hosts too, but a far smaller share of its cables than the leaves below.
  void find_leaves() {
    std::map<std::size_t, double> shares;
    std::vector<std::size_t> hosting;
    for (const auto& [device, neighbours] : neighbours_) {
      double hosts = 0;
      for (const auto& [port, cable] : devices_[device].cables) {
        const FabricDevice& other = devices_[fabric_.cables[cable].end_beyond(device).device];
        if (!other.is_switch()) hosts += other.kind == FabricDevice::Kind::service ? 0.5 : 1;
      }
      if (hosts == 0) continue;
      shares[device] = hosts / static_cast<double>(devices_[device].cables.size());
      hosting.push_back(device);
    }
    std::ranges::stable_sort(hosting, std::greater{}, [&](std::size_t one) { return shares[one]; });
    for (const std::size_t device : hosting) {
      if (std::ranges::any_of(neighbours_[device], [&](std::size_t other) {
            return devices_[other].tier == 1 && shares[device] < 0.75 * shares[other];
          }))
        continue;
      devices_[device].tier = fabric_.tiers = 1;
    }
  }

  // Leaves without hosts look like a tier above the spines, but join nothing that was apart.
  bool add_tier(int tier) {
    std::map<std::size_t, std::size_t> tops;  // How many of the tier below each group has.
    for (const auto& [device, neighbours] : neighbours_) {
      if (devices_[device].tier == tier - 1 && tier > 1) ++tops[group_of(device)];
    }
    if (tops.empty() || (tier > 2 && tops.size() == 1)) return false;
    std::map<std::size_t, std::set<std::size_t>> joined;
    for (const auto& [device, neighbours] : neighbours_) {
      if (devices_[device].tier != 0) continue;
      std::set<std::size_t> groups;
      std::size_t below = 0;
      for (const std::size_t other : neighbours) {
        if (devices_[other].tier != tier - 1) continue;
        groups.insert(group_of(other));
        ++below;
      }
      const bool is_empty_leaf =
          tier > 2 && groups.size() == 1 && below > 1 && below * 2 > tops[*groups.begin()];
      if (!groups.empty() && !is_empty_leaf) joined[device] = std::move(groups);
    }
    for (const auto& [device, groups] : joined) {
      devices_[device].tier = tier;
      for (const std::size_t group : groups) group_[group_of(group)] = group_of(device);
    }
    return !joined.empty();
  }

  std::size_t group_of(std::size_t device) {
    while (group_[device] != device) device = group_[device] = group_[group_[device]];
    return device;
  }

  Fabric& fabric_;
  std::vector<FabricDevice>& devices_;
  std::map<std::size_t, std::set<std::size_t>> neighbours_;  // Among switches.
  std::vector<std::size_t> group_;  // Disjoint sets of those joined so far.
};

}  // namespace

void assign_tiers(Fabric& fabric) { TierFinder(fabric).assign(); }

}  // namespace strata
