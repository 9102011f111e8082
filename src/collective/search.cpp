#include "collective/search.h"

#include <algorithm>
#include <utility>

namespace strata {
namespace {

// A node that fails half the time passes this many tests once in eight.
constexpr std::size_t kPassesToClear = 3;
constexpr std::ptrdiff_t kNoLeaf = -1;

struct History {
  std::size_t alone = 0;
  std::size_t bad_alone = 0;
  std::size_t good_together = 0;
  std::size_t failures = 0;
  int slow_side = 0;  // Its slow tests with later nodes of the list, less those with earlier ones.
  std::size_t in_doubt = 0;  // Bad tests that no other node's fault explains.
  std::size_t passes_since = 0;
  std::set<std::string> partners;
};

class RoundPlanner {
 public:
  RoundPlanner(const std::vector<std::string>& nodes, std::vector<NodeTest> done,
               const Neighbourhoods& fabric)
      : nodes_(nodes) {
    for (const std::string& name : nodes) {
      positions_.emplace(name, static_cast<int>(positions_.size()));
      const auto own = std::ranges::find_if(
          fabric, [&](const Neighbourhood& near) { return near.hosts.contains(short_name(name)); });
      leaves_[name] = own == fabric.end() ? kNoLeaf : own - fabric.begin();
    }
    const Blame blame = assign_blame(done, fabric);
    for (const Suspect& one : blame.suspects) {
      if (one.sure && one.bad.size() >= (one.persistent && one.bad.size() == one.occasions ? 2 : 3))
        settled_.insert(one.node);
    }
    for (const NodeTest& test : done) read(test);
    nothing_passed_ = !done.empty() && std::ranges::all_of(done, &NodeTest::failed);
  }

  std::vector<NodeSet> plan(int number, std::size_t passes) {
    if (nothing_passed_) return {};
    std::vector<std::string> open;
    std::vector<std::string> slow;
    for (const std::string& node : nodes_) {
      const History& past = history_[node];
      if (settled_.contains(node)) {
        const auto is_another = [&](const std::string& other) {
          return other != node && settled_.contains(other);
        };
        if (past.failures + past.bad_alone == 0 && std::ranges::none_of(past.partners, is_another))
          slow.push_back(node);
      } else if (number == 1 || (past.alone == 1 && past.bad_alone == 1)) {
        round_.push_back({node});
      } else if (past.good_together == 0 ||
                 (past.in_doubt > 0 && past.passes_since < kPassesToClear)) {
        open.push_back(node);
      } else if (past.in_doubt == 0) {
        good_.push_back(node);
      }
    }
    std::erase_if(open, [&](const std::string& node) { return pair_with_a_good_one(node); });
    std::ranges::copy_if(good_, std::back_inserter(open), [&](const std::string& node) {
      return history_[node].good_together < passes;
    });
    pair_among(std::move(open));
    // Nodes that are slow with all the others may yet be fast together, behind one switch.
    pair_among(std::move(slow));
    pair_across_leaves();
    return round_;
  }

 private:
  void read(const NodeTest& test) {
    const bool explained = std::ranges::any_of(
        test.nodes, [&](const std::string& node) { return settled_.contains(node); });
    for (const std::string& node : test.nodes) {
      History& past = history_[node];
      past.partners.insert(test.nodes.begin(), test.nodes.end());
      const bool alone = test.nodes.size() == 1;
      past.alone += alone ? 1 : 0;
      if (test.marginal) continue;
      if (!test.is_bad()) {
        past.good_together += alone ? 0 : 1;
        ++past.passes_since;
        continue;
      }
      past.bad_alone += alone ? 1 : 0;
      past.failures += test.failed ? 1 : 0;
      for (const std::string& other : test.nodes)
        past.slow_side += test.failed ? 0 : side_of(other, node);
      past.in_doubt += explained ? 0 : 1;
      if (!explained) past.passes_since = 0;
    }
  }

  int distance(const std::string& to, const std::string& from) {
    return positions_[to] - positions_[from];
  }
  int side_of(const std::string& other, const std::string& node) {
    return std::clamp(distance(other, node), -1, 1);
  }

  // One that it has not met. Neighbours in the list are likely to share a switch, so it is the
  // nearest, on the side that has not been slow yet.
  bool pair_with_a_good_one(const std::string& node) {
    const History& past = history_[node];
    const auto cost = [&](const std::string& other) {
      return std::tuple(past.partners.contains(other), leaves_[other] != leaves_[node],
                        side_of(other, node) * past.slow_side > 0, std::abs(distance(other, node)));
    };
    const auto best = std::ranges::min_element(good_, {}, cost);
    if (best == good_.end()) return false;
    round_.push_back({*best, node});
    good_.erase(best);
    return true;
  }

  // In the second round this is everybody. Later it is those for whom no good partner was left.
  void pair_among(std::vector<std::string> open) {
    std::map<std::ptrdiff_t, NodeSet> by_leaf;
    for (std::string& node : open) by_leaf[leaves_[node]].push_back(std::move(node));
    NodeSet left;
    for (auto& [leaf, nodes] : by_leaf)
      std::ranges::move(pair_strangers(std::move(nodes)), std::back_inserter(left));
    pair_strangers(std::move(left));
  }

  // Gives those that are left over.
  NodeSet pair_strangers(NodeSet open) {
    NodeSet left;
    while (open.size() > 1) {
      const std::string node = open.front();
      open.erase(open.begin());
      const auto stranger = std::ranges::find_if(
          open, [&](const std::string& other) { return !history_[node].partners.contains(other); });
      if (stranger == open.end()) {
        left.push_back(node);
        continue;
      }
      round_.push_back({node, *stranger});
      open.erase(stranger);
    }
    left.insert(left.end(), open.begin(), open.end());
    return left;
  }

  // Half of a leaf's nodes meet the next leaf and half the one before, so that a leaf with bad
  // uplinks stands out from its partners.
  void pair_across_leaves() {
    std::set<std::string> busy;
    for (const NodeSet& set : round_) busy.insert(set.begin(), set.end());
    std::map<std::ptrdiff_t, NodeSet> waiting;
    for (const std::string& node : good_) {
      const auto is_far = [&](const std::string& other) { return leaves_[other] != leaves_[node]; };
      if (!busy.contains(node) && leaves_[node] != kNoLeaf &&
          std::ranges::none_of(history_[node].partners, is_far))
        waiting[leaves_[node]].push_back(node);
    }
    for (bool paired = waiting.size() > 1; std::exchange(paired, false);) {
      for (auto own = waiting.begin(); own != waiting.end(); ++own) {
        NodeSet& next =
            (std::next(own) == waiting.end() ? waiting.begin() : std::next(own))->second;
        if (own->second.empty() || next.empty()) continue;
        round_.push_back({own->second.back(), next.back()});
        own->second.pop_back();
        next.pop_back();
        paired = true;
      }
    }
  }

  const std::vector<std::string>& nodes_;
  std::map<std::string, int> positions_;
  std::map<std::string, std::ptrdiff_t> leaves_;
  std::map<std::string, History> history_;
  std::set<std::string> settled_;
  std::vector<std::string> good_;
  std::vector<NodeSet> round_;
  bool nothing_passed_ = false;
};

}  // namespace

std::vector<NodeSet> next_round(const std::vector<std::string>& nodes, std::vector<NodeTest> done,
                                int number, int passes, const Neighbourhoods& fabric) {
  return RoundPlanner(nodes, std::move(done), fabric)
      .plan(number, static_cast<std::size_t>(passes));
}

std::vector<NodeSet> in_pairs(const std::vector<std::string>& nodes) {
  std::vector<NodeSet> pairs;
  for (std::size_t i = 0; i + 1 < nodes.size(); i += 2) pairs.push_back({nodes[i], nodes[i + 1]});
  return pairs;
}

}  // namespace strata
