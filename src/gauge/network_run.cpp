#include "gauge/network_run.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "gauge/network_node.h"
#include "gauge/network_search.h"

namespace strata {
namespace {

constexpr int kMostRounds = 5;

// All that two nodes measure together in a launch.
using Bouts = std::map<std::pair<std::size_t, std::size_t>, std::vector<PairTest>>;

void take_result(const Value& result, const std::string& first, const std::string& second,
                 PairTest& test) {
  test.out = result["out"].number();
  test.back = result["back"].number();
  test.latency = result["latency"].number();
  test.is_broken = !result["broken"].is_null();
  if (result["tool"].is_null()) return;
  std::vector<std::string> said;
  for (const auto& [key, node] : {std::pair{"own", first}, {"other", second}}) {
    if (!result[key].text().empty())
      said.push_back(fmt::format("on {}: {}", node, result[key].text()));
  }
  test.error = fmt::format("{} {}", result["tool"].text(),
                           said.empty() ? "gave no figure" : join(said, "; "));
}

// Each node keeps to this order, in which bouts that share no node come together.
std::vector<Bouts::key_type> in_turns(const Bouts& bouts, std::size_t& longest_chain) {
  std::vector<Bouts::key_type> order;
  std::set<Bouts::key_type> left;
  for (const auto& [nodes, tests] : bouts) left.insert(nodes);
  while (!left.empty()) {
    std::set<std::size_t> busy;
    std::size_t most = 0;
    std::erase_if(left, [&](const auto& nodes) {
      if (busy.contains(nodes.first) || busy.contains(nodes.second)) return false;
      busy.insert({nodes.first, nodes.second});
      most = std::max(most, bouts.at(nodes).size());
      order.push_back(nodes);
      return true;
    });
    longest_chain += most;
  }
  return order;
}

Result<void> launch(const Muster& present, Value order, Bouts bouts, NetworkTrial& trial) {
  std::set<std::string> hosts;
  std::size_t chain = 0;
  for (const auto& nodes : in_turns(bouts, chain)) {
    const Attendee& first = present.nodes[nodes.first];
    const Attendee& second = present.nodes[nodes.second];
    hosts.insert({first.name, second.name});
    order.at("nodes").at(first.id) = Value::array_of(first.addresses);
    Value words = Value::Array{first.id, second.id};
    for (const PairTest& test : bouts[nodes]) {
      for (const std::size_t end : {test.first, test.second}) {
        const BenchPort& port = trial.rails[test.rail].ports[end];
        words.append(trial.is_tcp() ? port.address : port.name);
      }
    }
    order.at("bouts").append(std::move(words));
  }
  // A rail takes three runs, and its first failure ends it.
  const double limit = static_cast<double>(chain) *
                       ((3 * (order["seconds"].number().value_or(0) + 3)) + kToolGraceSeconds);
  order.add("limit", limit + (2 * present.patience_seconds));
  const auto answers = order_at_once(present, {hosts.begin(), hosts.end()}, order, limit);
  if (!answers) return pass_on(answers);
  for (auto& [nodes, tests] : bouts) {
    const std::string& first = trial.nodes[nodes.first];
    const std::string& second = trial.nodes[nodes.second];
    const Value answer = answers->at(first).value_or(Value());
    const auto& results = answer["results"][present.nodes[nodes.second].id].items();
    std::string why = fmt::format("{} did not reach {} on TCP port {}", second, first,
                                  order["port"].integer().value_or(0));
    for (const std::string& host : {first, second}) {
      if (!answers->at(host)) why = host + ": " + answers->at(host).error().message;
    }
    for (std::size_t i = 0; i < tests.size(); ++i) {
      if (i < results.size()) {
        take_result(results[i], first, second, tests[i]);
      } else {
        tests[i].error = why;
      }
      trial.tests.push_back(std::move(tests[i]));
    }
  }
  return {};
}

}  // namespace

Result<NetworkTrial> measure_network(const NetworkBench& bench) {
  Reach reach = bench.reach;
  if (reach.via.empty() || reach.hosts.size() == 1) return NetworkTrial{};
  reach.in_image = reach.via == "kubectl" && !reach.kube.image.empty();
  const Value order =
      Value::Object{{"root", std::string(reach.in_image ? kHostRoot : "") + bench.root},
                    {"seconds", static_cast<std::int64_t>(std::ceil(bench.seconds))},
                    {"port", bench.port}};
  const auto present = muster(reach, kNetworkNode, order);
  if (!present) return pass_on(present);
  if (present->nodes.size() + present->absent.size() == 1) return NetworkTrial{};
  NetworkTrial trial = find_rails(present->nodes, bench.choice);
  if (present->nodes.size() < 2) {
    trial = {.skipped = {{"network", "it takes two nodes that answer"}}};
  }
  trial.skipped.insert(trial.skipped.begin(), present->absent.begin(), present->absent.end());
  for (int round = 0; round < kMostRounds; ++round) {
    const std::vector<PairTest> tests = next_tests(trial);
    for (const auto& indexes : launches_of(trial, tests, reach.limits.at_once)) {
      Bouts bouts;
      for (const std::size_t i : indexes) {
        const auto& ports = trial.rails[tests[i].rail].ports;
        bouts[{ports[tests[i].first].node, ports[tests[i].second].node}].push_back(tests[i]);
      }
      if (const auto ran = launch(*present, order, std::move(bouts), trial); !ran)
        return pass_on(ran);
    }
  }
  return trial;
}

}  // namespace strata
