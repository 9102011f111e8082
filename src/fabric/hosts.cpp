#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "fabric/fabric.h"

// What the devices' descriptions, which are all that a subnet knows of names, say of hosts.
namespace strata {
namespace {

using Kind = FabricDevice::Kind;

// "gpu7 mlx5_0". Until a host sets it, an adapter has its maker's.
void read_description(FabricDevice& device) {
  const auto words = split_words(device.description);
  if (device.is_switch()) {
    // Managed switches say "MF0;leaf1:MQM9700/U1", and those of one chassis end in "/L03/U1".
    const std::string_view inner = after(device.description, ";");
    const auto parts = split(after(inner, ":"), '/');
    device.name = contains(inner, ":") ? before(inner, ":") : device.description;
    if (parts.size() > 2) device.name += "/" + std::string(parts[1]);
    return;
  }
  device.name = join({words.begin(), words.end()}, " ");
  if (contains(device.description, "Aggregation Node")) device.kind = Kind::aggregation;
  if (words.empty() || words.size() > 2 ||
      contains_any(device.description, {"Mellanox", "ConnectX", "localhost"}) ||
      !std::ranges::all_of(words[0], [](char c) { return is_host_char(c) || c == '_'; }))
    return;
  device.host = is_alpha(words[0][0]) ? before(words[0], ".") : words[0];
  if (words.size() == 2) device.adapter = words[1];
}

}  // namespace

std::string family_of(std::string_view name) {
  std::string family(name);
  std::erase_if(family, is_digit);
  return family;
}

bool in_natural_order(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (is_digit(a[0]) && is_digit(b[0])) {
      const std::string_view x = consume_while(a, is_digit);
      const std::string_view y = consume_while(b, is_digit);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else if (a[0] != b[0]) {
      return a[0] < b[0];
    } else {
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return !b.empty();
}

void name_devices(std::vector<FabricDevice>& devices) {
  std::map<std::string, int> uses;
  for (FabricDevice& device : devices) {
    read_description(device);
    ++uses[device.name];
  }
  for (FabricDevice& device : devices) {
    const int sharing = uses[device.name];
    // Two may be the ports of one card. More are hosts that were made from one image.
    if (sharing > 2 && !device.adapter.empty()) device.host.clear();
    if (device.name.empty() || sharing > 1)
      device.name = trim(fmt::format("{} 0x{:016x}", device.name, device.guid));
  }
}

// Compute hosts have the usual number of adapters, or are named as those that do. Storage and
// management hosts have far fewer, or are a few with another kind of name.
void tell_hosts_apart(Fabric& fabric) {
  std::map<std::string, int> adapters;
  for (const FabricDevice& device : fabric.devices) {
    if (!device.host.empty()) ++adapters[device.host];
  }
  if (adapters.empty()) return;
  std::map<int, int> weights;
  std::map<std::string, int> families;
  for (const auto& [host, count] : adapters) {
    weights[count] += count;
    ++families[family_of(host)];
  }
  const int rails = most_usual(weights);
  const auto is_large = [&](int hosts) { return hosts * 4L > std::ssize(adapters); };
  const bool names_tell = is_large(families.at(most_usual(families)));
  std::set<std::string> computing;
  for (const auto& [host, count] : adapters) {
    const std::string family = family_of(host);
    if (count * 2 > rails && (count > 2 || !names_tell || is_large(families[family])))
      computing.insert(family);
  }
  for (FabricDevice& device : fabric.devices) {
    if (!device.host.empty() && !computing.empty() && !computing.contains(family_of(device.host)))
      device.kind = Kind::service;
  }
}

}  // namespace strata
