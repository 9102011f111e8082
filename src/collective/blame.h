#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fabric/neighbourhoods.h"

namespace strata {

using NodeSet = std::vector<std::string>;
using Neighbourhoods = std::vector<Neighbourhood>;

// One test of some nodes together. Figures are compared only within a `series`.
struct NodeTest {
  std::vector<std::string> nodes;
  bool failed = false;
  std::string series;
  std::optional<double> figure;  // Higher is better.
  std::size_t occasion = 0;      // Tests of one occasion, such as one log, count as one.

  // Set by `assign_blame`.
  std::optional<double> share;  // Of the series' healthy level.
  bool slow = false;
  bool marginal = false;       // So near to slow that it proves nothing either way.
  bool across_groups = false;  // Slow or failed as the topology makes it.

  bool is_bad() const { return (failed || slow) && !across_groups; }
};

struct Suspect {
  std::string node;
  std::set<std::size_t> bad;  // Occasions.
  std::size_t occasions = 0;  // All that it took part in.
  bool persistent = false;    // It was never good with another node.
  bool sure = false;
};

// Nodes that are fast within each group, and slow between groups.
struct Groups {
  std::string series;  // Empty if all tests between them failed.
  std::vector<std::set<std::string>> members;
};

// Switches that the bad tests share.
struct SwitchSuspect {
  int tier = 1;
  std::vector<std::string> switches;
  std::set<std::size_t> bad;    // Indices of tests.
  std::size_t tests = 0;        // All that take the same way.
  bool is_within = false;       // Tests that need no uplink are bad too.
  std::vector<Finding> faults;  // What the fabric shows of the uplinks.
};

struct Blame {
  std::vector<SwitchSuspect> switches;
  std::vector<Suspect> suspects;
  std::set<std::size_t> unexplained;  // Bad occasions that no suspect took part in.
  std::vector<Groups> groups;
  std::map<std::string, double> levels;  // By series.
  bool scattered = false;  // The bad tests are too many or too spread to be any few nodes' doing.
};

// Finds the fewest nodes that explain the failed and slow tests. docs/nccl-judge.md has the
// reasons.
Blame assign_blame(std::vector<NodeTest>& tests, const Neighbourhoods& fabric = {});

// Marks the slow tests and those across groups. The first step of `assign_blame`.
void compare_with_peers(std::vector<NodeTest>& tests, Blame& blame);
// Its second step, which marks the tests that switches explain as across groups.
void blame_switches(std::vector<NodeTest>& tests, const Neighbourhoods& fabric, Blame& blame);

// Without its domain, as a fabric names it.
std::string short_name(const std::string& node);

}  // namespace strata
