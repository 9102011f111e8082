#include "collective/blame.h"

#include <algorithm>
#include <cmath>

namespace strata {
namespace {

// With two bad tests, a node that is otherwise good is blamed only if its two partners passed this
// many tests between them. A partner that fails half the time would do so once in 4,096.
constexpr std::size_t kProvenPartners = 12;
constexpr std::size_t kTestsToRuleOutTopology = 8;
// Beyond what noise does.
constexpr double kClearlySlow = 0.85;

struct Occasion {
  std::set<std::string> nodes;
  bool bad = false;
  bool failed = false;
  bool marginal = false;
  double share = 1;  // The lowest.
};

struct Record {
  std::set<std::size_t> bad;
  std::size_t all = 0;
  std::size_t good_alone = 0;
  std::size_t good_together = 0;
};

class Blamer {
 public:
  Blamer(const std::vector<NodeTest>& tests, Blame& blame) : blame_(blame) {
    for (const NodeTest& test : tests) {
      Occasion& occasion = occasions_[test.occasion];
      occasion.nodes.insert(test.nodes.begin(), test.nodes.end());
      occasion.bad |= test.is_bad();
      occasion.failed |= test.failed;
      occasion.marginal |= test.marginal;
      occasion.share = std::min(occasion.share, test.share.value_or(1));
    }
    for (const auto& [number, occasion] : occasions_) {
      if (occasion.bad) blame_.unexplained.insert(number);
      for (const std::string& node : occasion.nodes) {
        Record& record = records_[node];
        ++record.all;
        if (occasion.bad) record.bad.insert(number);
        if (!occasion.bad && !occasion.marginal)
          ++(occasion.nodes.size() == 1 ? record.good_alone : record.good_together);
      }
    }
    const auto is_good_elsewhere = [&](const std::string& node) {
      return records_[node].good_together > 0;
    };
    for (const auto& [number, occasion] : occasions_) {
      if (!occasion.failed && occasion.nodes.size() > 1 && occasion.share < kClearlySlow &&
          std::ranges::all_of(occasion.nodes, is_good_elsewhere))
        crossings_.push_back(&occasion);
    }
  }

  void assign() {
    const std::set<std::size_t> all_bad = blame_.unexplained;
    // If nothing passed, nothing tells one node from another.
    if (all_bad.size() < occasions_.size()) {
      while (blame_one()) {
      }
    }
    if (is_scattered())
      std::erase_if(blame_.suspects, [&](const Suspect& one) { return !is_beyond_doubt(one); });
    blame_.scattered =
        is_scattered() || (all_bad.size() == occasions_.size() && all_bad.size() > 1);
    blame_.unexplained = all_bad;
    for (const Suspect& one : blame_.suspects)
      std::erase_if(blame_.unexplained,
                    [&](std::size_t number) { return one.bad.contains(number); });
    std::ranges::sort(blame_.suspects, {}, &Suspect::node);
  }

 private:
  std::vector<std::size_t> open_tests_of(const Record& record) const {
    std::vector<std::size_t> open;
    std::ranges::copy_if(record.bad, std::back_inserter(open),
                         [&](std::size_t number) { return blame_.unexplained.contains(number); });
    return open;
  }

  // The fewest good tests of the others in an occasion.
  std::size_t proof_of_partners(std::size_t number, const std::string& node) const {
    std::size_t least = SIZE_MAX;
    for (const std::string& other : occasions_.at(number).nodes) {
      if (other != node) least = std::min(least, records_.at(other).good_together);
    }
    return least;
  }

  // A healthy node is slow with those of other switches too. Few tests cannot rule that out if it
  // was fast with some node, or if nodes that are good elsewhere were as slow together.
  bool may_be_topology(const std::string& node, const Record& record) const {
    const auto failed = [&](std::size_t number) { return occasions_.at(number).failed; };
    if (std::ranges::any_of(record.bad, failed) ||
        (record.good_together == 0 && record.bad.size() >= kTestsToRuleOutTopology))
      return false;
    if (record.good_together > 0 && record.bad.size() < kTestsToRuleOutTopology) return true;
    const auto is_unmatched = [&](std::size_t number) {
      return std::ranges::none_of(crossings_, [&](const Occasion* other) {
        return !other->nodes.contains(node) &&
               std::abs(other->share - occasions_.at(number).share) < 0.1;
      });
    };
    return std::ranges::count_if(record.bad, is_unmatched) * 3 < std::ssize(record.bad);
  }

  // Empty if the node's open tests are too little to blame it on; otherwise whether that is sure.
  std::optional<bool> case_against(const std::string& node, const Record& record,
                                   const std::vector<std::size_t>& open) const {
    std::size_t alone = 0;
    bool failed_alone = false;
    std::size_t proof = 0;
    std::set<std::set<std::string>> companies;
    for (const std::size_t number : open) {
      const Occasion& occasion = occasions_.at(number);
      alone += occasion.nodes.size() == 1 ? 1 : 0;
      failed_alone |= occasion.nodes.size() == 1 && occasion.failed;
      if (occasion.nodes.size() > 1 && companies.insert(occasion.nodes).second)
        proof += proof_of_partners(number, node);
    }
    if (alone == 0 && may_be_topology(node, record)) return std::nullopt;
    const bool never_good = record.good_together + record.good_alone == 0;
    if (alone >= 2 || (failed_alone && open.size() >= 2) || companies.size() + alone >= 3)
      return true;
    if (companies.size() == 2 && record.good_together == 0) return proof >= 2;
    if ((alone == 1 && never_good) || (companies.size() == 2 && proof >= kProvenPartners) ||
        (record.good_together == 0 && proof > 0))
      return false;
    return std::nullopt;
  }

  // The node that explains the most goes first; among equals, the one that passed the least.
  bool blame_one() {
    std::optional<Suspect> best;
    std::pair<std::size_t, double> strongest;
    for (const auto& [node, record] : records_) {
      const auto open = open_tests_of(record);
      const auto sure = open.empty() ? std::nullopt : case_against(node, record, open);
      const std::size_t all = record.all;
      const std::pair strength(open.size(),
                               static_cast<double>(record.bad.size()) / static_cast<double>(all));
      if (!sure || strength <= strongest) continue;
      strongest = strength;
      best = {node, record.bad, all, record.good_together == 0, *sure};
    }
    if (!best) return false;
    for (const std::size_t number : best->bad) blame_.unexplained.erase(number);
    blame_.suspects.push_back(std::move(*best));
    return true;
  }

  // Faults that strike pairs at random also pile up on some nodes.
  bool is_scattered() {
    if (!scattered_) {
      const auto occasional = static_cast<std::size_t>(std::ranges::count_if(
          blame_.suspects, [&](const Suspect& one) { return !is_beyond_doubt(one); }));
      // If most nodes are only slow in pairs, the few fast ones may just share a switch.
      const auto only_slow = static_cast<std::size_t>(std::ranges::count_if(
          blame_.suspects, [&](const Suspect& one) { return is_only_slow_with_others(one); }));
      most_are_slow_ = only_slow * 2 > records_.size();
      const std::size_t left = blame_.unexplained.size();
      scattered_ = most_are_slow_ || (occasional > 3 && occasional * 4 > records_.size()) ||
                   (left > 3 && left * 20 > occasions_.size());
    }
    return *scattered_;
  }

  bool is_only_slow_with_others(const Suspect& one) const {
    return std::ranges::none_of(one.bad, [&](std::size_t number) {
      return occasions_.at(number).failed || occasions_.at(number).nodes.size() == 1;
    });
  }

  bool is_beyond_doubt(const Suspect& one) const {
    if (most_are_slow_ && is_only_slow_with_others(one)) return false;
    const auto alone = [&](std::size_t number) { return occasions_.at(number).nodes.size() == 1; };
    const auto failed = [&](std::size_t number) { return occasions_.at(number).failed; };
    return std::ranges::any_of(one.bad, alone) ||
           (one.persistent && one.sure &&
            (one.bad.size() >= kTestsToRuleOutTopology || std::ranges::all_of(one.bad, failed)));
  }

  Blame& blame_;
  std::map<std::size_t, Occasion> occasions_;
  std::map<std::string, Record> records_;
  std::vector<const Occasion*> crossings_;  // Slow, of nodes that are each good with others.
  std::optional<bool> scattered_;
  bool most_are_slow_ = false;
};

}  // namespace

Blame assign_blame(std::vector<NodeTest>& tests, const Neighbourhoods& fabric) {
  Blame blame;
  compare_with_peers(tests, blame);
  if (!fabric.empty()) blame_switches(tests, fabric, blame);
  Blamer(tests, blame).assign();
  return blame;
}

}  // namespace strata
