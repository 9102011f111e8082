#include <fmt/core.h>

#include <atomic>
#include <random>

#include "base/text.h"
#include "layers/ml/signals/sources.h"
#include "monitor/availability.h"
#include "support/canned_server.h"
#include "support/reading.h"
#include "support/scrape.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr const char* kPage = R"(# TYPE vllm:num_requests_running gauge
vllm:num_requests_running{model_name="a} 9",replica="0"} 3.0
vllm:num_requests_running{model_name="a",replica="1"} 4.0
vllm:num_requests_waiting 2
vllm:kv_cache_usage_perc{replica="0"} 0.25
vllm:kv_cache_usage_perc{replica="1"} 0.5
vllm:request_success_total{finished_reason="stop"} 10.0
vllm:request_success_total{finished_reason="length"} 1.0
vllm:generation_tokens_total{replica="0"} 1.5e+06 1700000000000
vllm:generation_tokens_created{replica="0"} 1.7e+09
)";

// As Gonka's ML node: its own /health stays well while no vLLM is behind it.
std::string ml_node(const std::string& request, int status) {
  if (request.starts_with("GET /v1/models "))
    return http_reply(status, R"({"data": [{"id": "a"}]})");
  if (request.starts_with("GET /health ")) return http_reply(200, "{}");
  return request.starts_with("GET /api/v1/metrics ") ? http_reply(200, kPage) : http_reply(404, "");
}

std::string trouble_of(SignalSource& source) {
  Harvest harvest;
  EXPECT_TRUE(source.read(harvest));
  return harvest.endpoints.at(0).trouble;
}

TEST(Inference, ReplicasAreSummed) {
  const CannedServer server([](const std::string& request) { return ml_node(request, 401); });
  Harvest harvest;
  ASSERT_TRUE(inference_source(server.url(), 30)->read(harvest));
  const Scrape scrape(harvest);
  EXPECT_EQ(harvest.endpoints.at(0).trouble, "");
  EXPECT_EQ(scrape.value("model_requests_running"), 7);
  EXPECT_EQ(scrape.value("model_requests_waiting"), 2);
  EXPECT_EQ(scrape.value("model_kv_cache_ratio"), 0.5);
  EXPECT_EQ(scrape.value("model_requests_total"), 11);
  EXPECT_EQ(scrape.value("model_generated_tokens_total"), 1.5e6);
}

TEST(Inference, EachWayOfNotServingIsTold) {
  std::string closed;
  {
    const CannedServer stuck([](const std::string& request) { return ml_node(request, 200); });
    const auto source = inference_source(closed = stuck.url(), 30, 0.5);
    EXPECT_EQ(trouble_of(*source), "");
    sleep_for(0.6);
    EXPECT_EQ(trouble_of(*source), "stalled");
  }
  EXPECT_EQ(trouble_of(*inference_source(closed, 30)), "refused");
  const CannedServer dead_engine([](const std::string& request) {
    return http_reply(request.starts_with("GET /health") ? 503 : 200, R"({"data": [{"id": "a"}]})");
  });
  EXPECT_EQ(trouble_of(*inference_source(dead_engine.url(), 30)), "error");
  for (const char* body : {R"({"data": []})", "<html>"}) {
    const CannedServer other(http_reply(200, body));
    EXPECT_EQ(trouble_of(*inference_source(other.url(), 30)), "error");
  }
  const CannedServer slow([](const std::string&) {
    sleep_for(0.5);
    return http_reply(200, "");
  });
  EXPECT_EQ(trouble_of(*inference_source(slow.url(), 0.1)), "timeout");
}

TEST(Inference, UsageGivesEachOutageItsCause) {
  std::atomic<int> status = 200;
  const CannedServer server([&](const std::string& request) { return ml_node(request, status); });
  const Simulation simulation;
  simulation.make("gpus: 2, ports: 0, files: {proc/vmstat: oom_kill 4}");
  const RunningAgent agent(simulation,
                           fmt::format("--state-dir s --inference {}/v1/", server.url()));
  const auto serves_for_a_while = [&] {
    status = 200;
    const auto from =
        agent.until([](const Scrape& one) { return one.value("model_endpoint_up") == 1; })
            .value("model_endpoint_watched_seconds_total");
    agent.until([&](const Scrape& one) {
      return one.value("model_endpoint_watched_seconds_total") > from.value_or(0) + 0.5;
    });
  };
  const auto fails_of = [&](const char* cause) {
    status = 503;
    agent.until([&](const Scrape& one) {
      return one.value("model_endpoint_outage", {{"cause", cause}}) == 1;
    });
  };
  serves_for_a_while();
  fails_of("error");
  serves_for_a_while();
  simulation.run("echo oom_kill 5 > node/proc/vmstat");
  fails_of("out-of-memory");
  const Value report =
      simulation.run("strata usage --scheduler none --agent-socket s/agent.sock --json").json();
  const Value endpoint = report["result"]["endpoints"].items().at(0);
  ASSERT_THAT(endpoint["outages"].items(), testing::SizeIs(2));
  EXPECT_EQ(endpoint["outages"].items()[0]["cause"].text(), "error");
  EXPECT_EQ(endpoint["outages"].items()[1]["cause"].text(), "out-of-memory");
  EXPECT_EQ(endpoint["outages"].items()[1]["layer"].text(), "node");
  EXPECT_GT(endpoint["availability"].number(), 0);
  EXPECT_LT(endpoint["availability"].number(), 1);
}

std::string outages_in(const Value& endpoint) {
  std::vector<std::string> all;
  for (const Value& one : endpoint["outages"].items())
    all.push_back(fmt::format("{} {}+{}", one["cause"].text(), one["since"].number().value_or(-1),
                              one["seconds"].number().value_or(-1)));
  return join(all, ", ");
}

TEST(Availability, ARebootIsAnOutageAndAStoppedAgentIsNot) {
  std::vector<TimeSeries> series = {
      {std::string(kWatchedSeconds),
       R"(endpoint="e")",
       {{0, 500}, {60, 560}, {660, 60}, {720, 120}}},
      {std::string(kDownSeconds), R"(endpoint="e",cause="refused")", {{660, 60}, {720, 90}}}};
  Value endpoint = availability_in(series, {720, 60, 10}).at(0);
  EXPECT_EQ(outages_in(endpoint), "refused 600+90");
  EXPECT_EQ(endpoint["unwatched"].items().at(0)["seconds"].number(), 540);
  EXPECT_EQ(endpoint["availability"].number(), 0.5);
  series.push_back({std::string(kBootTime), "", {{60, -9000}, {660, 550}}});
  endpoint = availability_in(series, {720, 60, 10}).at(0);
  EXPECT_EQ(outages_in(endpoint), "reboot 60+630");
  EXPECT_EQ(endpoint["availability"].number(), 0.125);
}

TEST(Availability, ThinningLosesNoSecondOfAnOutage) {
  std::mt19937 random(5);
  for (int round = 0; round < 50; ++round) {
    const int step = 1 + static_cast<int>(random() % 900);
    std::vector<TimeSeries> series = {{std::string(kWatchedSeconds), R"(endpoint="e")"},
                                      {std::string(kDownSeconds), R"(endpoint="e",cause="error")"}};
    double down = 0;
    bool is_down = false;
    for (int second = 0; second <= 20 * step; ++second) {
      down += is_down ? 1 : 0;
      if (random() % 500 == 0) is_down = !is_down;
      if (second % step != 0) continue;
      series[0].points.push_back({1.0 * second, 1.0 * second});
      if (down > 0) series[1].points.push_back({1.0 * second, down});
    }
    const Value endpoint = availability_in(series, {20.0 * step, 1.0 * step, 10}).at(0);
    EXPECT_EQ(endpoint["down_seconds"].number(), down);
    EXPECT_EQ(endpoint["watched_seconds"].number(), 20 * step);
  }
}

}  // namespace
}  // namespace strata
