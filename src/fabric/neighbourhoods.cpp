#include "fabric/neighbourhoods.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "evidence/gather.h"
#include "fabric/inspection.h"

namespace strata {
namespace {

using Leaves = std::set<std::size_t>;

// A host with a dead or misplaced cable stays with those that have most of its leaves.
std::map<Leaves, std::set<std::string>> hosts_by_leaves(const Fabric& fabric) {
  std::map<std::string, Leaves> leaves_of;
  for (const FabricCable& cable : fabric.cables) {
    const std::string& host = fabric.devices[cable.lower.device].host;
    if (!host.empty() && fabric.devices[cable.upper.device].tier == 1)
      leaves_of[host].insert(cable.upper.device);
  }
  std::map<Leaves, std::set<std::string>> alike;
  for (const auto& [host, leaves] : leaves_of) alike[leaves].insert(host);
  std::vector<const Leaves*> order;
  order.reserve(alike.size());
  for (const auto& [leaves, hosts] : alike) order.push_back(&leaves);
  std::ranges::stable_sort(order, std::greater{}, [&](const Leaves* leaves) {
    return alike[*leaves].size() * leaves->size();
  });
  std::map<Leaves, std::set<std::string>> groups;
  for (const Leaves* own : order) {
    const auto shared = [&](const auto& group) {
      return std::ranges::count_if(*own,
                                   [&](std::size_t leaf) { return group.first.contains(leaf); });
    };
    const auto best = std::ranges::max_element(groups, {}, shared);
    const bool joins = best != groups.end() && shared(*best) * 2 >= std::ssize(*own);
    groups[joins ? best->first : *own].merge(alike[*own]);
  }
  return groups;
}

// Slurm reads brackets, commas and blanks in a name as a list.
std::string slurm_name(std::string name, std::set<std::string>& taken) {
  for (char& c : name) c = is_alnum(c) || c == '-' ? c : '_';
  while (!taken.insert(name).second) name += '_';
  return name;
}

}  // namespace

std::vector<Neighbourhood> neighbourhoods_of(const Fabric& fabric) {
  std::vector<Neighbourhood> found;
  std::map<std::set<std::size_t>, Neighbourhood> pods;
  for (auto& [leaves, hosts] : hosts_by_leaves(fabric)) {
    Neighbourhood near{.hosts = hosts};
    std::set<std::size_t> above;
    for (const std::size_t leaf : leaves) {
      near.switches.push_back(fabric.devices[leaf].name);
      above.insert(fabric.devices[leaf].pod);
    }
    pods[above].hosts.merge(hosts);
    pods[above].parts.push_back(found.size());
    found.push_back(std::move(near));
  }
  if (fabric.tiers < 3 || pods.size() < 2) return found;
  for (auto& [above, pod] : pods) {
    pod.tier = 2;
    for (const FabricDevice& device : fabric.devices) {
      if (device.tier == 2 && above.contains(device.pod)) pod.switches.push_back(device.name);
    }
    if (!pod.switches.empty()) found.push_back(std::move(pod));
  }
  return found;
}

Result<std::vector<Neighbourhood>> read_neighbourhoods(const std::string& path,
                                                       const Catalog& catalog) {
  const auto evidence = gather({path}, {});
  const auto fabric = evidence.and_then(fabric_in);
  if (!fabric) return pass_on(fabric);
  if (!fabric->gap.empty()) return failure(path + ": " + fabric->gap);
  auto found = neighbourhoods_of(*fabric);
  if (found.empty())
    return failure(path + ": there is no output of ibnetdiscover or iblinkinfo that names hosts");
  const FabricStandards standards{catalog};
  const FabricInspection seen = inspect(*fabric, *evidence, standards);
  std::map<std::string, std::set<std::size_t>> faults;  // By the lower switch.
  for (const auto& [cable, finding] : seen.cable_findings)
    faults[fabric->devices[fabric->cables[cable].lower.device].name].insert(finding);
  for (const auto& absence : seen.absences)
    faults[fabric->devices[absence.lower].name].insert(absence.finding);
  for (Neighbourhood& near : found) {
    for (const std::string& name : near.switches) {
      for (const std::size_t finding : faults[name]) near.faults.push_back(seen.findings[finding]);
    }
  }
  return found;
}

Result<std::string> slurm_topology(const Fabric& fabric) {
  const auto all = neighbourhoods_of(fabric);
  if (!fabric.gap.empty()) return failure("no topology.conf was written: " + fabric.gap);
  if (all.empty())
    return failure("no topology.conf was written: no adapter is named after its host");
  std::string text =
      "# Written by strata fabric, for TopologyPlugin=topology/tree.\n"
      "# Switches that serve the same hosts are one here, under the name of the first.\n";
  const auto unnamed = std::ranges::count_if(fabric.devices, [](const FabricDevice& device) {
    return device.kind == FabricDevice::Kind::compute && device.host.empty();
  });
  if (unnamed > 0)
    text +=
        fmt::format("# Left out: {} without the name of a host.\n", counted(unnamed, "adapter"));
  std::set<std::string> taken;
  std::vector<std::string> names;
  std::set<std::string> tops;
  for (const Neighbourhood& near : all) {
    std::set<std::string> below;
    for (const std::size_t part : near.parts) below.insert(tops.extract(names[part]).value());
    tops.insert(names.emplace_back(slurm_name(near.switches[0], taken)));
    text += fmt::format("SwitchName={} {}={}\n", names.back(), below.empty() ? "Nodes" : "Switches",
                        compress_hostlist(below.empty() ? near.hosts : below));
  }
  if (tops.size() > 1)
    text += fmt::format("SwitchName={} Switches={}\n", slurm_name("top", taken),
                        compress_hostlist(tops));
  return text;
}

}  // namespace strata
