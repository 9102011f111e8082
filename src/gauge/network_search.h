#pragma once
#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "gauge/network_rails.h"

// Which port a bad pair is due to, and which pairs to measure in order to tell.
namespace strata {

enum class PairAspect : std::uint8_t { bandwidth, latency };

constexpr double kHealthyShare = 0.95;  // Of a port's rate; headers take the rest.
constexpr double kSoundShare = 0.8;
double latency_limit(const BenchRail& rail);

// What the tests so far show of one rail. A test is good or bad beside the rail's `level`, so that
// a bad port stands out on a rail that is slow all over.
struct RailStanding {
  struct End {
    bool is_cleared = false;      // It was good with some partner, at its own rate.
    bool is_blamed = false;       // It never was, and bad with two, of which one is cleared.
    std::set<std::size_t> tried;  // Its partners.
    std::set<std::size_t> bad_with;
  };
  std::vector<End> ports;
  // A share of the ports' rate, or for TCP bits per second, or the inverse of a latency.
  std::optional<double> level;
  bool is_sound = false;                   // The level itself is what it should be.
  std::vector<const PairTest*> bad_pairs;  // The last test of each pair that was never good.
};
RailStanding standing_of(const NetworkTrial& trial, std::size_t rail, PairAspect aspect);

// In bits per second, of the slower direction. Empty if the test says nothing of it.
std::optional<double> bandwidth_of(const PairTest& test, const BenchRail& rail);

// The best that a port did with any partner.
struct PortBest {
  std::optional<double> bandwidth;
  std::optional<double> latency;
  std::vector<const PairTest*> tests;
};
std::vector<PortBest> best_of_ports(const NetworkTrial& trial, std::size_t rail);

// The tests of the next round, without results. None if nothing more can be learned.
std::vector<PairTest> next_tests(const NetworkTrial& trial);

// Indexes of `tests`, in launches of at most `most_nodes`, or more where tests tie more together.
std::vector<std::vector<std::size_t>> launches_of(const NetworkTrial& trial,
                                                  const std::vector<PairTest>& tests,
                                                  std::size_t most_nodes);

}  // namespace strata
