#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/result.h"
#include "evidence/evidence.h"
#include "layers/network/formats/fabric_records.h"

namespace strata {

// A switch, or one port of an adapter.
struct FabricDevice {
  enum class Kind : std::uint8_t { compute, service, aggregation, switch_box };

  Kind kind = Kind::compute;
  std::uint64_t guid = 0;
  int lid = 0;
  std::string description;
  std::string name;                   // For people; no other device has it.
  std::string host;                   // Empty if the description names none.
  std::string adapter;                // "mlx5_3" or "HCA-4".
  std::map<int, std::size_t> cables;  // By port.

  int tier = 0;         // Leaves are 1. 0 for a switch that no path between hosts needs.
  std::size_t pod = 0;  // Shared by leaves and the spines that join them.

  bool is_switch() const { return kind == Kind::switch_box; }
};

struct FabricPort {
  std::size_t device = 0;
  int port = 0;
  auto operator<=>(const FabricPort&) const = default;
};

struct FabricCable {
  FabricPort lower;  // The end that is nearer to the hosts.
  FabricPort upper;
  LinkRate rate;
  LinkRate allowed;
  std::string state;
  Citation where;

  const FabricPort& end_at(std::size_t device) const {
    return lower.device == device ? lower : upper;
  }
  const FabricPort& end_beyond(std::size_t device) const {
    return lower.device == device ? upper : lower;
  }
};

// One InfiniBand subnet.
struct Fabric {
  std::vector<FabricDevice> devices;  // By name.
  std::vector<FabricCable> cables;    // Without those of aggregation nodes, which are no cables.
  std::map<std::uint64_t, std::size_t> by_guid;
  std::string gap;  // Why the listing is not of the whole subnet; empty if it is.
  int tiers = 0;
  std::vector<Skipped> passed_over;  // Listings that disagree with the one that was used.

  // "leaf1 port 3", "gpu7 mlx5_0".
  std::string label(FabricPort port) const;
  // Both ends.
  std::string label(const FabricCable& cable) const;
  std::optional<std::size_t> cable_at(std::uint64_t guid, int port) const;
  // Those to the tier above; for a leaf without any, those to other leaves.
  std::vector<std::size_t> uplinks_of(std::size_t device) const;
};

// From the best listing among the files, with what the others add. Without one it has no devices.
Result<Fabric> fabric_in(const Evidence& evidence);
// Fails if the files hold no listing of links.
Result<Fabric> read_fabric(const std::vector<std::string>& paths);

// The steps of `fabric_in` that follow the wiring.
void name_devices(std::vector<FabricDevice>& devices);
void tell_hosts_apart(Fabric& fabric);
void assign_tiers(Fabric& fabric);

// `name` without its digits, which the hosts of one kind share.
std::string family_of(std::string_view name);
// Whether "leaf2" comes before "leaf10".
bool in_natural_order(std::string_view a, std::string_view b);

// The key with the highest count, and among equals the greatest. There must be one.
template <typename Key>
const Key& most_usual(const std::map<Key, int>& counts) {
  auto best = counts.begin();
  for (auto one = counts.begin(); one != counts.end(); ++one) {
    if (one->second >= best->second) best = one;
  }
  return best->first;
}

}  // namespace strata
