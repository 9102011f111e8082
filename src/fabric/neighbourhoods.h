#pragma once
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "fabric/fabric.h"

namespace strata {

// Hosts that reach each other without going higher than some switches: one leaf, the leaves of all
// their rails, or the spines of a pod.
struct Neighbourhood {
  int tier = 1;
  std::vector<std::string> switches;
  std::set<std::string> hosts;
  std::vector<std::size_t> parts;  // For a pod: its leaves' neighbourhoods.
  std::vector<Finding> faults;     // Of the uplinks of `switches`.
};

// Those of leaves, in which each named host is once, and then those of pods.
std::vector<Neighbourhood> neighbourhoods_of(const Fabric& fabric);
// The same from saved listings, with their faults.
Result<std::vector<Neighbourhood>> read_neighbourhoods(const std::string& path,
                                                       const Catalog& catalog);

// topology.conf, for Slurm's topology/tree.
Result<std::string> slurm_topology(const Fabric& fabric);

}  // namespace strata
