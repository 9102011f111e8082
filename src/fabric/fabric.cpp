#include "fabric/fabric.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "evidence/gather.h"
#include "layers/network/formats/fabric_formats.h"

namespace strata {
namespace {

using Kind = FabricDevice::Kind;

// Makes one cable of the two lines that a listing has for it.
class Wiring {
 public:
  Wiring(const LinkListing& listing, const std::string& path) {
    for (const ListedLink& link : listing.links) {
      Seen& seen = note(link.near);
      seen.is_listed = true;
      if (link.far && link.far->guid != 0) note(*link.far);
    }
    add_devices();
    for (const ListedLink& link : listing.links) {
      if (link.far) connect(link, path);
    }
    for (std::size_t i = 0; i < fabric_.cables.size(); ++i) {
      const FabricCable& cable = fabric_.cables[i];
      // Its far end would have listed it too. That an adapter does is of no consequence.
      const ListedEnd& far = seen_.at(fabric_.devices[cable.upper.device].guid).end;
      const bool is_adapter = far.is_switch == false || seen_.at(far.guid).is_listed;
      if (!confirmed_[i] && (fabric_.devices[cable.upper.device].is_switch() || !is_adapter))
        note_gap(fabric_.label(cable.upper));
    }
    // Adapters come last, so a listing without any may have been cut within its first switch.
    if (!confirmed_.empty() && std::ranges::count(confirmed_, true) == 0)
      note_gap(fabric_.label(fabric_.cables[0].upper));
  }

  Fabric take() { return std::move(fabric_); }

 private:
  struct Seen {
    ListedEnd end;
    bool is_listed = false;
  };

  Seen& note(const ListedEnd& end) {
    Seen& seen = seen_.try_emplace(end.guid, Seen{end}).first->second;
    // Each port of an adapter has a GUID of its own.
    if (!seen.end.is_switch && (end.port != seen.end.port || end.port > 2))
      seen.end.is_switch = true;
    return seen;
  }

  void add_devices() {
    for (const auto& [guid, seen] : seen_)
      fabric_.devices.push_back(
          {.kind = seen.end.is_switch == true ? Kind::switch_box : Kind::compute,
           .guid = guid,
           .lid = seen.end.lid,
           .description = seen.end.name});
    name_devices(fabric_.devices);
    std::ranges::sort(fabric_.devices, in_natural_order, &FabricDevice::name);
    for (std::size_t i = 0; i < fabric_.devices.size(); ++i) {
      const FabricDevice& device = fabric_.devices[i];
      fabric_.by_guid[device.guid] = i;
      by_address_[{device.lid, device.description}].push_back(i);
    }
  }

  void connect(const ListedLink& link, const std::string& path) {
    const FabricPort near{fabric_.by_guid.at(link.near.guid), link.near.port};
    FabricPort far{0, link.far->port};
    if (link.far->guid != 0) {
      far.device = fabric_.by_guid.at(link.far->guid);
    } else if (const auto& named = by_address_[{link.far->lid, link.far->name}];
               named.size() == 1) {
      far.device = named[0];
    } else {
      // Several without a LID may share a name. Adapters tell where they are themselves.
      if (named.empty() || fabric_.devices[named[0]].is_switch()) note_gap(link.far->name);
      return;
    }
    FabricDevice& here = fabric_.devices[near.device];
    FabricDevice& there = fabric_.devices[far.device];
    if (here.kind == Kind::aggregation || there.kind == Kind::aggregation || &here == &there)
      return;
    if (const auto known = here.cables.find(near.port); known != here.cables.end()) {
      if (fabric_.cables[known->second].upper == near) confirmed_[known->second] = true;
    } else if (there.cables.emplace(far.port, fabric_.cables.size()).second) {
      here.cables[near.port] = fabric_.cables.size();
      fabric_.cables.push_back({near, far, link.rate, link.allowed, link.state, link.where});
      fabric_.cables.back().where.source = path;
      confirmed_.push_back(false);
    }
  }

  void note_gap(const std::string& far) {
    if (fabric_.gap.empty())
      fabric_.gap = "the listing is cut off or of a part: it has no line for " + far;
  }

  Fabric fabric_;
  std::map<std::uint64_t, Seen> seen_;
  std::map<std::pair<int, std::string>, std::vector<std::size_t>> by_address_;
  std::vector<bool> confirmed_;  // Of each cable: both ends list it.
};

// iblinkinfo knows what the ends allow, and the state.
void complete_from(Fabric& fabric, const Fabric& other) {
  std::size_t shared = 0;
  for (const FabricCable& cable : other.cables) {
    const auto own = fabric.cable_at(other.devices[cable.lower.device].guid, cable.lower.port);
    if (!own || own != fabric.cable_at(other.devices[cable.upper.device].guid, cable.upper.port))
      continue;
    ++shared;
    FabricCable& same = fabric.cables[*own];
    if (cable.state.empty() || !same.state.empty()) continue;
    if (cable.rate.bits_per_second() > 0) same.rate = cable.rate;
    same.allowed = cable.allowed;
    same.state = cable.state;
    same.where = cable.where;
  }
  const std::size_t differing =
      other.cables.size() - shared + (other.gap.empty() ? fabric.cables.size() - shared : 0);
  if (differing > 0 && !other.cables.empty())
    fabric.passed_over.push_back(
        {other.cables[0].where.source,
         fmt::format("it differs in {} from the listing that was used; --baseline compares two",
                     counted(differing, "cable"))});
}

}  // namespace

std::string Fabric::label(FabricPort port) const {
  const FabricDevice& device = devices[port.device];
  return device.is_switch() || port.port > 1 ? fmt::format("{} port {}", device.name, port.port)
                                             : device.name;
}

std::string Fabric::label(const FabricCable& cable) const {
  return label(cable.lower) + " to " + label(cable.upper);
}

std::optional<std::size_t> Fabric::cable_at(std::uint64_t guid, int port) const {
  const auto device = by_guid.find(guid);
  if (device == by_guid.end()) return std::nullopt;
  const auto& own = devices[device->second].cables;
  const auto cable = own.find(port);
  return cable == own.end() ? std::nullopt : std::optional(cable->second);
}

std::vector<std::size_t> Fabric::uplinks_of(std::size_t device) const {
  std::vector<std::size_t> up;
  std::vector<std::size_t> across;
  const int tier = devices[device].tier;
  for (const auto& [port, cable] : devices[device].cables) {
    const int other = devices[cables[cable].end_beyond(device).device].tier;
    if (tier > 0 && other > tier) up.push_back(cable);
    if (tier == 1 && other == 1) across.push_back(cable);
  }
  return up.empty() ? across : up;
}

Result<Fabric> fabric_in(const Evidence& evidence) {
  std::vector<Fabric> listed;
  std::size_t best = 0;
  std::pair<bool, bool> best_rank;
  for (const FileRecords& file : evidence.files) {
    if (!file.fabric) continue;
    if (file.fabric->version > kFabricNotesVersion)
      return failure(fmt::format("{} is of version {}, and this strata reads version {}", file.path,
                                 file.fabric->version, kFabricNotesVersion));
    for (const LinkListing& listing : file.fabric->listings) {
      Fabric& one = listed.emplace_back(Wiring(listing, file.path).take());
      if (one.gap.empty() && !file.problems.empty()) one.gap = file.path + ": " + file.problems[0];
      const std::pair rank(one.gap.empty(), listing.format != "iblinkinfo");
      if (rank < best_rank) continue;
      best_rank = rank;
      best = listed.size() - 1;
    }
  }
  if (listed.empty()) return Fabric{};
  Fabric fabric = std::move(listed[best]);
  for (std::size_t i = listed.size(); i-- > 0;) {
    if (i != best) complete_from(fabric, listed[i]);
  }
  tell_hosts_apart(fabric);
  assign_tiers(fabric);
  return fabric;
}

Result<Fabric> read_fabric(const std::vector<std::string>& paths) {
  auto fabric = gather(paths, {}).and_then(fabric_in);
  if (fabric && fabric->cables.empty())
    return failure(join(paths, ", ") + ": there is no output of ibnetdiscover or iblinkinfo in it");
  return fabric;
}

}  // namespace strata
