#include "gauge/network_search.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace strata {
namespace {

using Pair = std::pair<std::size_t, std::size_t>;
using Pairs = std::set<Pair>;
constexpr std::size_t kProbedPorts = 6;  // Of a rail with no good pair. Each meets the next two.
constexpr std::size_t kMostPartners = 6;

Pair pair_of(std::size_t a, std::size_t b) { return {std::min(a, b), std::max(a, b)}; }

// More is better.
std::optional<double> score_of(const PairTest& test, const BenchRail& rail, PairAspect aspect) {
  const bool is_tcp = rail.link_layer == "tcp";
  if (aspect == PairAspect::latency)
    return test.latency > 0 && !is_tcp ? std::optional(1 / *test.latency) : std::nullopt;
  const auto bits = bandwidth_of(test, rail);
  if (!bits || is_tcp) return bits;
  const double ceiling = std::min(rail.ports[test.first].rate, rail.ports[test.second].rate);
  return ceiling > 0 ? std::optional(*bits / ceiling) : std::nullopt;
}

// Sets the level, and gives the least score that is good beside it.
double set_level(RailStanding& standing, std::vector<double> scores, const BenchRail& rail,
                 PairAspect aspect) {
  std::ranges::sort(scores);
  if (rail.link_layer == "tcp") {
    standing.level = scores[scores.size() * 3 / 4];
    standing.is_sound = true;
    return *standing.level / 2;
  }
  if (aspect == PairAspect::latency) {
    standing.level = scores.back();
    standing.is_sound = scores.back() >= 1 / latency_limit(rail);
    return std::min(1 / latency_limit(rail), scores.back() / 2);
  }
  standing.level = std::min(scores.back(), kHealthyShare);
  standing.is_sound = scores.back() >= kSoundShare;
  return *standing.level * (standing.is_sound ? 0.85 : 0.7);
}

bool can_prove(const BenchRail& rail, std::size_t partner, std::size_t port) {
  return rail.link_layer == "tcp" || rail.ports[partner].rate >= rail.ports[port].rate;
}

// Neighbours in the list of nodes pair up on every rail, since they are likely to share a switch.
Pairs first_pairs(const BenchRail& rail) {
  const std::size_t count = rail.ports.size();
  if (count < 2) return {};
  if (count == 3) return {{0, 1}, {0, 2}, {1, 2}};
  Pairs pairs;
  std::vector<std::size_t> single;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + 1 < count && rail.ports[i].node / 2 == rail.ports[i + 1].node / 2) {
      pairs.emplace(i, i + 1);
      ++i;
    } else {
      single.push_back(i);
    }
  }
  for (std::size_t i = 0; i < single.size(); i += 2) {
    const std::size_t neighbour = single[i] > 0 ? single[i] - 1 : 1;
    pairs.insert(pair_of(single[i], i + 1 < single.size() ? single[i + 1] : neighbour));
  }
  return pairs;
}

// Each port in doubt meets the nearest cleared one that it has not met.
void add_second_partners(const BenchRail& rail, const RailStanding& standing, Pairs& pairs) {
  const auto& ports = standing.ports;
  std::vector<std::size_t> load(ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const auto witnesses = std::ranges::count_if(
        ports[i].bad_with, [&](std::size_t other) { return ports[other].is_cleared; });
    const bool never_ran = ports[i].bad_with.empty() && ports[i].tried.size() >= 2;
    if (ports[i].is_cleared || witnesses >= 2 || never_ran ||
        ports[i].tried.size() >= kMostPartners)
      continue;
    std::optional<Pair> best;  // The cost, and the partner.
    for (std::size_t k = 0; k < ports.size(); ++k) {
      if (!ports[k].is_cleared || ports[i].tried.contains(k) || load[k] >= 3 ||
          !can_prove(rail, k, i))
        continue;
      const Pair offer{(load[k] * ports.size()) + std::max(i, k) - std::min(i, k), k};
      if (!best || offer < *best) best = offer;
    }
    if (!best) continue;
    ++load[best->second];
    pairs.insert(pair_of(i, best->second));
  }
}

void add_follow_ups(const NetworkTrial& trial, std::size_t index, PairAspect aspect, Pairs& pairs) {
  const BenchRail& rail = trial.rails[index];
  const RailStanding standing = standing_of(trial, index, aspect);
  if (aspect == PairAspect::latency && !standing.level) return;
  std::map<Pair, int> times;
  for (const PairTest& test : trial.tests) {
    if (test.rail == index) ++times[{test.first, test.second}];
  }
  add_second_partners(rail, standing, pairs);
  // Other traffic may have passed by now.
  for (const PairTest* test : standing.bad_pairs) {
    const Pair pair{test->first, test->second};
    if (times[pair] == 1 && standing.ports[pair.first].is_cleared &&
        standing.ports[pair.second].is_cleared)
      pairs.insert(pair);
  }
  std::vector<std::size_t> probed;
  for (std::size_t i = 0; i < rail.ports.size(); ++i) {
    if (rail.ports[i].rate < rail.rate) continue;
    if (standing.is_sound && standing.ports[i].is_cleared) return;
    if (probed.size() < kProbedPorts) probed.push_back(i);
  }
  const int wanted = rail.ports.size() == 2 && standing.level ? 2 : 1;
  for (std::size_t i = 0; i < probed.size(); ++i) {
    for (const std::size_t step : {1, 2}) {
      const Pair pair = pair_of(probed[i], probed[(i + step) % probed.size()]);
      if (pair.first != pair.second && times[pair] < wanted) pairs.insert(pair);
    }
  }
}

}  // namespace

double latency_limit(const BenchRail& rail) {
  return rail.link_layer == "infiniband" ? 5e-6 : 20e-6;
}

std::optional<double> bandwidth_of(const PairTest& test, const BenchRail& rail) {
  if (test.out && test.back) return std::min(*test.out, *test.back);
  const bool is_sure = rail.ports[test.first].is_sure && rail.ports[test.second].is_sure;
  return test.is_broken && is_sure ? std::optional(0.0) : std::nullopt;
}

RailStanding standing_of(const NetworkTrial& trial, std::size_t rail, PairAspect aspect) {
  const BenchRail& tested = trial.rails[rail];
  RailStanding standing{std::vector<RailStanding::End>(tested.ports.size())};
  auto& ports = standing.ports;
  std::vector<const PairTest*> tests;
  std::vector<double> scores;
  for (const PairTest& test : trial.tests) {
    if (test.rail != rail) continue;
    ports[test.first].tried.insert(test.second);
    ports[test.second].tried.insert(test.first);
    if (const auto score = score_of(test, tested, aspect)) {
      tests.push_back(&test);
      scores.push_back(*score);
    }
  }
  if (scores.empty()) return standing;
  const double least = set_level(standing, scores, tested, aspect);
  std::map<Pair, const PairTest*> bad;
  for (const PairTest* test : tests) bad[{test->first, test->second}] = test;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (scores[i] < least || scores[i] == 0) continue;
    const Pair pair{tests[i]->first, tests[i]->second};
    bad.erase(pair);
    const bool any_rate = aspect == PairAspect::latency;
    ports[pair.first].is_cleared |= any_rate || can_prove(tested, pair.second, pair.first);
    ports[pair.second].is_cleared |= any_rate || can_prove(tested, pair.first, pair.second);
  }
  for (const auto& [pair, test] : bad) {
    standing.bad_pairs.push_back(test);
    ports[pair.first].bad_with.insert(pair.second);
    ports[pair.second].bad_with.insert(pair.first);
  }
  for (RailStanding::End& port : ports) {
    port.is_blamed =
        !port.is_cleared && port.bad_with.size() >= 2 &&
        std::ranges::any_of(port.bad_with, [&](std::size_t k) { return ports[k].is_cleared; });
  }
  return standing;
}

std::vector<PortBest> best_of_ports(const NetworkTrial& trial, std::size_t rail) {
  std::vector<PortBest> ports(trial.rails[rail].ports.size());
  for (const PairTest& test : trial.tests) {
    if (test.rail != rail) continue;
    for (PortBest* best : {&ports[test.first], &ports[test.second]}) {
      best->bandwidth = std::max(best->bandwidth, bandwidth_of(test, trial.rails[rail]));
      if (test.latency && (!best->latency || test.latency < best->latency))
        best->latency = test.latency;
      best->tests.push_back(&test);
    }
  }
  return ports;
}

std::vector<PairTest> next_tests(const NetworkTrial& trial) {
  std::vector<PairTest> tests;
  for (std::size_t rail = 0; rail < trial.rails.size(); ++rail) {
    Pairs pairs;
    if (trial.tests.empty()) {
      pairs = first_pairs(trial.rails[rail]);
    } else {
      for (const PairAspect aspect : {PairAspect::bandwidth, PairAspect::latency})
        add_follow_ups(trial, rail, aspect, pairs);
    }
    for (const auto& [first, second] : pairs) tests.push_back({rail, first, second});
  }
  return tests;
}

std::vector<std::vector<std::size_t>> launches_of(const NetworkTrial& trial,
                                                  const std::vector<PairTest>& tests,
                                                  std::size_t most_nodes) {
  std::vector<std::size_t> party(trial.nodes.size());
  std::iota(party.begin(), party.end(), 0);
  const auto party_of = [&](const PairTest& test, std::size_t port) {
    return party[trial.rails[test.rail].ports[port].node];
  };
  for (const PairTest& test : tests)
    std::ranges::replace(party, party_of(test, test.second), party_of(test, test.first));
  std::map<std::size_t, std::vector<std::size_t>> tests_of;
  for (std::size_t i = 0; i < tests.size(); ++i)
    tests_of[party_of(tests[i], tests[i].first)].push_back(i);
  std::vector<std::vector<std::size_t>> launches;
  std::size_t filled = 0;
  for (const auto& [number, own] : tests_of) {
    const auto size = static_cast<std::size_t>(std::ranges::count(party, number));
    if (launches.empty() || filled + size > most_nodes) {
      launches.emplace_back();
      filled = 0;
    }
    launches.back().insert(launches.back().end(), own.begin(), own.end());
    filled += size;
  }
  return launches;
}

}  // namespace strata
