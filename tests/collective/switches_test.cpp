#include <functional>
#include <random>

#include "collective/search.h"
#include "fabric/trees.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

using Speed = std::function<double(int, int)>;
constexpr int kPerLeaf = 4;

int leaf_of(int node) { return node / kPerLeaf; }
int number_of(const std::string& node) { return std::stoi(node.substr(3)); }

struct Searched {
  std::vector<std::vector<NodeSet>> rounds;
  std::string blamed;
};

// The nodes are named in an order that says nothing of their leaves.
Searched search(int leaves, const Speed& speed, unsigned seed = 0) {
  const auto fabric = neighbourhoods_of(
      *fabric_in(read_files({{"f", MadeFabric::tree(leaves, kPerLeaf, 2).discovered()}})));
  NodeSet nodes;
  for (const Neighbourhood& near : fabric)
    nodes.insert(nodes.end(), near.hosts.begin(), near.hosts.end());
  std::mt19937 dice(seed);
  std::ranges::shuffle(nodes, dice);
  Searched found;
  std::vector<NodeTest> tests;
  for (int round = 1; round <= 6; ++round) {
    for (const NodeSet& set :
         found.rounds.emplace_back(next_round(nodes, tests, round, 1, fabric))) {
      const double figure = set.size() == 1 ? 1 : speed(number_of(set[0]), number_of(set[1]));
      tests.push_back({set, figure == 0, set.size() == 1 ? "alone" : "pair",
                       figure * std::normal_distribution(100.0, 1.0)(dice), tests.size()});
    }
  }
  const Blame blame = assign_blame(tests, fabric);
  for (const SwitchSuspect& one : blame.switches) {
    for (const std::string& name : one.switches)
      found.blamed += (one.is_within ? "" : "above ") + name + ";";
  }
  for (const Suspect& one : blame.suspects) found.blamed += one.node + ";";
  return found;
}

TEST(SearchOnAFabric, PairsWithinALeafAndThenAcrossTheSpine) {
  const Searched found = search(4, [](int, int) { return 1; });
  for (const int round : {1, 2}) {
    EXPECT_EQ(found.rounds[round].size(), 8);
    for (const NodeSet& pair : found.rounds[round])
      EXPECT_EQ(leaf_of(number_of(pair[0])) == leaf_of(number_of(pair[1])), round == 1);
  }
  EXPECT_THAT(found.rounds[3], IsEmpty());
  EXPECT_EQ(found.blamed, "");
}

TEST(SearchOnAFabric, TellsUplinksFromSwitchesAndNodes) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const int leaves = 3 + static_cast<int>(seed % 3);
    const double bad = seed % 2 == 0 ? 0.6 : 0;
    const auto blamed = [&](const std::function<bool(int, int)>& is_bad) {
      return search(
                 leaves, [&](int a, int b) { return is_bad(a, b) || is_bad(b, a) ? bad : 1; }, seed)
          .blamed;
    };
    EXPECT_EQ(blamed([](int a, int b) { return leaf_of(a) == 1 && leaf_of(b) != 1; }),
              "above leaf1;")
        << seed;
    EXPECT_EQ(blamed([](int a, int) { return leaf_of(a) == 2; }), "leaf2;") << seed;
    EXPECT_EQ(blamed([](int a, int) { return a == 5; }), "gpu5;") << seed;
    EXPECT_EQ(blamed([](int a, int) { return a == 5 || a == 6; }), "gpu5;gpu6;") << seed;
    EXPECT_EQ(blamed([](int a, int b) { return leaf_of(a) != leaf_of(b); }), "") << seed;
  }
}

TEST(NcclJudge, NamesTheCableThatTheSlowPairsShare) {
  const Scratch scratch;
  scratch.write("fabric.txt", MadeFabric::tree(2, 2, 2).pull("leaf1", 22).discovered());
  for (const auto& [a, b] : {std::pair{0, 1}, {2, 3}, {0, 2}, {1, 3}}) {
    const double time = a / 2 == b / 2 ? 100 : 200;
    scratch.write(
        fmt::format("pair{}{}", a, b),
        fmt::format("# Collective test starting: all_gather_perf\n"
                    "#  Rank 0 Group 0 Pid 7 on gpu{0} device 0 [0x1b] A\n#  Rank 1 Group 0 Pid 7 "
                    "on gpu{1} device 0 [0x1b] A\n"
                    "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                    "8000000 1000000 float none -1 {2} {3} {4} 0 {2} {3} {4} 0\n# Avg bus "
                    "bandwidth : {4}\n",
                    a, b, time, 8000 / time, 4000 / time));
  }
  const Value report = scratch.run("strata nccl judge pair* --fabric fabric.txt --json").json();
  EXPECT_THAT(report["result"]["suspects"]["switches"].texts(), ElementsAre("leaf1"));
  EXPECT_THAT(report["result"]["suspects"]["nodes"].texts(), IsEmpty());
  EXPECT_THAT(report["summary"].text(), HasSubstr("leaf1 port 22 to spine1 port 2"));
}

}  // namespace
}  // namespace strata
