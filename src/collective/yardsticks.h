#pragma once
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "collective/measurement.h"
#include "fabric/neighbourhoods.h"

namespace strata {

// What runs are held to.
struct Standards {
  const Catalog& catalog;
  std::optional<Profile> profile;
  std::vector<Measurement> baseline;
  std::optional<std::int64_t> nics;  // Of a node, in place of the profile's.
  std::optional<std::int64_t> nic_gigabits;
  std::string algorithm;             // "ring", "tree", or empty for NCCL's choice.
  std::optional<double> warn_below;  // Shares of a yardstick, in place of the defaults.
  std::optional<double> fail_below;
  std::vector<Neighbourhood> fabric;
};

// A curve of the same collective and scale.
struct Curve {
  std::string name;  // "the reference of gke-a4".
  std::string origin;
  Timings seconds;
};

// The most that the links can carry.
struct Ceiling {
  double busbw = 0;
  std::string arithmetic;
  bool judges = false;  // The collective is one that should come near it.
  int rails = 0;        // 0 if it is NVLink's.
};

struct Yardsticks {
  std::optional<Curve> reference;
  std::optional<Curve> baseline;
  std::optional<Ceiling> ceiling;
  std::vector<std::string> lacking;  // Why each of the others does not apply.
};

Yardsticks yardsticks_for(const Measurement& measured, const Standards& standards);

// As many as the log names, or else as its ranks fill on the profile's machine.
std::optional<int> nodes_of(const NcclRun& run, const std::optional<Profile>& profile);

}  // namespace strata
