#include <algorithm>
#include <numeric>

#include "base/statistics.h"
#include "collective/blame.h"

namespace strata {
namespace {

constexpr double kSlowBelow = 0.9;
constexpr double kNoiseDeviations = 3.5;

using Peers = std::vector<NodeTest*>;

// The healthy level is the middle of the best figures, so that it holds even if most are slow.
double mark_slow(const Peers& series) {
  std::vector<double> figures;
  figures.reserve(series.size());
  for (const NodeTest* test : series) figures.push_back(*test->figure);
  std::ranges::sort(figures, std::greater{});
  const double high = figures[figures.size() / 12];
  std::erase_if(figures, [&](double figure) { return figure < 0.85 * high; });
  const double level = median(figures);
  const double noise = figures.size() >= 12 ? robust_deviation(figures) / level : 0;
  const double limit = std::min(kSlowBelow, 1 - (kNoiseDeviations * noise));
  for (NodeTest* test : series) {
    test->share = *test->figure / level;
    test->slow = test->share < limit;
    test->marginal = !test->slow && test->share < limit + noise;
  }
  return level;
}

// Whether each pair was fast, from both ends.
using Speeds = std::map<std::string, std::map<std::string, bool>>;

// One lucky pair must not join two groups, so its ends must also agree on the other nodes.
bool keep_the_same_company(const std::map<std::string, bool>& a,
                           const std::map<std::string, bool>& b) {
  int common = 0;
  int agreed = 0;
  for (const auto& [other, fast] : a) {
    const auto found = b.find(other);
    common += found != b.end() ? 1 : 0;
    agreed += found != b.end() && found->second == fast ? 1 : 0;
  }
  return agreed * 10 >= common * 6;
}

std::vector<std::set<std::string>> fast_groups(const Speeds& speeds) {
  std::vector<std::set<std::string>> groups;
  std::set<std::string> seen;
  for (const auto& start : speeds) {
    if (!seen.insert(start.first).second) continue;
    std::vector<std::string> group = {start.first};
    for (std::size_t i = 0; i < group.size(); ++i) {
      const auto& own = speeds.at(group[i]);
      for (const auto& [other, fast] : own) {
        if (fast && !seen.contains(other) && keep_the_same_company(own, speeds.at(other)))
          group.push_back(*seen.insert(other).first);
      }
    }
    if (group.size() > 1) groups.emplace_back(group.begin(), group.end());
  }
  return groups;
}

std::map<std::string, std::size_t> index_of(const std::vector<std::set<std::string>>& groups) {
  std::map<std::string, std::size_t> group_of;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const std::string& node : groups[i]) group_of[node] = i;
  }
  return group_of;
}

// Groups that work within and never with each other, as when the link between switches is dead.
std::optional<Groups> find_partition(std::vector<NodeTest>& tests) {
  Peers pairs;
  Speeds works;
  for (NodeTest& test : tests) {
    if (test.nodes.size() != 2) continue;
    pairs.push_back(&test);
    works[test.nodes[0]][test.nodes[1]] = works[test.nodes[1]][test.nodes[0]] |= !test.failed;
  }
  const auto groups = fast_groups(works);
  const auto group_of = index_of(groups);
  struct Border {
    Peers tests;
    std::map<std::size_t, std::set<std::string>> ends;  // By group.
  };
  std::map<std::pair<std::size_t, std::size_t>, Border> borders;
  for (NodeTest* test : pairs) {
    const auto a = group_of.find(test->nodes[0]);
    const auto b = group_of.find(test->nodes[1]);
    if (a == group_of.end() || b == group_of.end() || a->second == b->second) continue;
    Border& border = borders[std::minmax(a->second, b->second)];
    border.tests.push_back(test);
    border.ends[a->second].insert(a->first);
    border.ends[b->second].insert(b->first);
  }
  std::set<std::set<std::string>> parted;
  for (const auto& [sides, border] : borders) {
    if (border.tests.size() < 4 || !std::ranges::all_of(border.tests, &NodeTest::failed) ||
        border.ends.at(sides.first).size() < 2 || border.ends.at(sides.second).size() < 2)
      continue;
    for (NodeTest* test : border.tests) test->across_groups = true;
    parted.insert({groups[sides.first], groups[sides.second]});
  }
  if (parted.empty()) return std::nullopt;
  return Groups{.members = {parted.begin(), parted.end()}};
}

std::optional<Groups> find_groups(const Peers& series) {
  Speeds speeds;
  for (const NodeTest* test : series) {
    if (test->nodes.size() != 2) return std::nullopt;
    speeds[test->nodes[0]][test->nodes[1]] = speeds[test->nodes[1]][test->nodes[0]] |= !test->slow;
  }
  Groups groups{series[0]->series, fast_groups(speeds)};
  const auto group_of = index_of(groups.members);
  Peers across;
  std::vector<double> figures;
  std::set<std::string> ends;
  for (NodeTest* test : series) {
    const auto a = group_of.find(test->nodes[0]);
    const auto b = group_of.find(test->nodes[1]);
    if (!test->slow || a == group_of.end() || b == group_of.end() || a->second == b->second)
      continue;
    across.push_back(test);
    figures.push_back(*test->figure);
    ends.insert(test->nodes.begin(), test->nodes.end());
  }
  // A few slow pairs among many nodes are noise, or one node's doing.
  if (across.size() < 3 || ends.size() < 4 || ends.size() * 2 < group_of.size())
    return std::nullopt;
  const double usual = median(figures);
  for (NodeTest* test : across) test->across_groups = *test->figure > usual / 2;
  return groups;
}

}  // namespace

void compare_with_peers(std::vector<NodeTest>& tests, Blame& blame) {
  std::map<std::string, Peers> all;
  for (NodeTest& test : tests) {
    test.slow = test.marginal = test.across_groups = false;
    if (!test.failed && test.figure > 0) all[test.series].push_back(&test);
  }
  if (auto parted = find_partition(tests)) blame.groups.push_back(std::move(*parted));
  for (const auto& [name, series] : all) {
    blame.levels[name] = mark_slow(series);
    if (auto groups = find_groups(series)) blame.groups.push_back(std::move(*groups));
  }
}

}  // namespace strata
