#include <algorithm>

#include "collective/blame.h"

// Slow and failed tests that have a switch or its uplinks in common.
namespace strata {
namespace {

struct Tally {
  std::set<std::size_t> all;
  std::set<std::size_t> bad;
  std::set<std::string> bad_nodes;  // Those of the neighbourhood.
  std::set<std::string> good_nodes;
};

class SwitchBlamer {
 public:
  SwitchBlamer(std::vector<NodeTest>& tests, const Neighbourhoods& fabric)
      : tests_(tests), fabric_(fabric) {
    std::set<std::string> bad_alone;
    for (const NodeTest& test : tests) {
      if (test.nodes.size() == 1 && (test.failed || test.slow)) bad_alone.insert(test.nodes[0]);
    }
    std::map<std::string, std::vector<const Neighbourhood*>> placed;
    for (const Neighbourhood& near : fabric) {
      for (const std::string& host : near.hosts) placed[host].push_back(&near);
    }
    for (std::size_t i = 0; i < tests.size(); ++i) {
      const NodeSet& nodes = tests[i].nodes;
      if (nodes.size() < 2 || tests[i].marginal ||
          std::ranges::any_of(nodes, [&](const std::string& node) {
            return bad_alone.contains(node) || !placed.contains(short_name(node));
          }))
        continue;
      open_.insert(i);
      for (const Neighbourhood* near : placed[short_name(nodes[0])]) {
        const auto is_near = [&](const std::string& node) {
          return near->hosts.contains(short_name(node));
        };
        if (std::ranges::all_of(nodes, is_near)) local_.emplace(i, near->tier);
      }
    }
  }

  // The one that explains the most goes first. Among equals it is one with a known fault.
  std::vector<SwitchSuspect> blame() {
    std::vector<SwitchSuspect> found;
    while (true) {
      std::optional<SwitchSuspect> best;
      const auto strength = [](const SwitchSuspect& one) {
        return std::pair(one.bad.size(), !one.faults.empty());
      };
      for (const Neighbourhood& near : fabric_) {
        auto one = case_against(near);
        if (one && (!best || strength(*one) > strength(*best))) {
          best = std::move(one);
        } else if (one && one->bad == best->bad && strength(*one) == strength(*best) &&
                   one->tier == best->tier) {
          // With only two sides, nothing tells whose uplinks they are.
          best->switches.insert(best->switches.end(), one->switches.begin(), one->switches.end());
          best->faults.insert(best->faults.end(), one->faults.begin(), one->faults.end());
        }
      }
      if (!best) return found;
      for (const std::size_t test : best->bad) {
        tests_[test].across_groups = true;
        open_.erase(test);
      }
      found.push_back(std::move(*best));
    }
  }

 private:
  std::optional<SwitchSuspect> case_against(const Neighbourhood& near) const {
    Tally within;
    Tally across;
    Tally elsewhere;  // Without its hosts.
    for (const std::size_t number : open_) {
      const NodeTest& test = tests_[number];
      NodeSet own = test.nodes;
      std::erase_if(
          own, [&](const std::string& node) { return !near.hosts.contains(short_name(node)); });
      Tally& tally = own.empty() ? elsewhere : own.size() == test.nodes.size() ? within : across;
      const bool is_bad = test.failed || test.slow;
      tally.all.insert(number);
      if (is_bad) tally.bad.insert(number);
      (is_bad ? tally.bad_nodes : tally.good_nodes).insert(own.begin(), own.end());
    }
    SwitchSuspect suspect{.tier = near.tier,
                          .switches = near.switches,
                          .bad = across.bad,
                          .tests = across.all.size()};
    if (near.tier == 1 && within.bad_nodes.size() >= 3 && within.good_nodes.empty() &&
        across.good_nodes.empty() && elsewhere.bad.size() * 4 < elsewhere.all.size()) {
      suspect.is_within = true;
      suspect.bad.insert(within.bad.begin(), within.bad.end());
      suspect.tests += within.all.size();
      return suspect;
    }
    // Nodes that are good with their neighbours are not themselves the cause.
    const auto cleared = std::ranges::count_if(across.bad_nodes, [&](const std::string& node) {
      return within.good_nodes.contains(node) || (!near.faults.empty() && within.all.empty());
    });
    // Only some routes take a given uplink, so one that is known to be bad need not slow all.
    const std::size_t quarters = near.faults.empty() ? 3 : 1;
    if (cleared < 2 || across.bad.size() * 4 < across.all.size() * quarters ||
        has_one_node(across) || is_so_elsewhere(near, across, elsewhere))
      return std::nullopt;
    std::erase_if(suspect.bad, [&](std::size_t number) {
      return std::ranges::any_of(tests_[number].nodes, [&](const std::string& node) {
        return within.bad_nodes.contains(node) && !within.good_nodes.contains(node);
      });
    });
    suspect.faults = near.faults;
    return suspect.bad.size() < 2 ? std::nullopt : std::optional(suspect);
  }

  // One node, of either side, is in all the bad tests.
  bool has_one_node(const Tally& across) const {
    return std::ranges::any_of(tests_[*across.bad.begin()].nodes, [&](const std::string& node) {
      return std::ranges::all_of(across.bad, [&](std::size_t number) {
        return std::ranges::count(tests_[number].nodes, node) > 0;
      });
    });
  }

  // If other switches' uplinks do about as badly, it is the tree's doing.
  bool is_so_elsewhere(const Neighbourhood& near, const Tally& across,
                       const Tally& elsewhere) const {
    std::size_t all = 0;
    std::size_t bad = 0;
    for (const std::size_t number : elsewhere.all) {
      if (local_.contains({number, near.tier})) continue;
      ++all;
      bad += elsewhere.bad.count(number);
    }
    return bad * across.all.size() * 2 > across.bad.size() * all;
  }

  std::vector<NodeTest>& tests_;
  const Neighbourhoods& fabric_;
  std::set<std::size_t> open_;  // Tests of several nodes that no suspect has taken.
  std::set<std::pair<std::size_t, int>> local_;  // Tests, and tiers that they do not go above.
};

}  // namespace

std::string short_name(const std::string& node) { return node.substr(0, node.find('.')); }

void blame_switches(std::vector<NodeTest>& tests, const Neighbourhoods& fabric, Blame& blame) {
  blame.switches = SwitchBlamer(tests, fabric).blame();
  std::set<std::size_t> taken;
  for (const SwitchSuspect& one : blame.switches) taken.insert(one.bad.begin(), one.bad.end());
  std::erase_if(blame.groups, [&](const Groups& groups) {
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (tests[i].across_groups && !taken.contains(i) &&
          groups.series == (tests[i].failed ? "" : tests[i].series))
        return false;
    }
    return true;
  });
}

}  // namespace strata
