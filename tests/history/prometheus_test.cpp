#include "history/prometheus.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "base/text.h"
#include "history/prometheus_answer.h"
#include "model/labels.h"
#include "support/canned_server.h"

namespace strata {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Prometheus client_of(const CannedServer& server, HttpClientOptions options = {}) {
  return Prometheus(*HttpClient::open(server.url(), std::move(options)));
}

std::string success(const std::string& result, const std::string& more = "") {
  return fmt::format(R"({{"status":"success",{}"data":{{"resultType":"x","result":{}}}}})", more,
                     result);
}

std::string refusal(int status, const std::string& error) {
  return http_reply(status, R"({"status":"error","errorType":"x","error":")" + error + "\"}");
}

// Series "all" has each point's time as its value, and "late" those from 20,000 on.
std::string range_answer(const std::string& request, int most_points) {
  auto form = form_in(request);
  const int step = std::stoi(form["step"]);
  const int start = std::stoi(form["start"]);
  const int end = std::stoi(form["end"]);
  if (((end - start) / step) + 1 > most_points)
    return refusal(422, "query processing would load too many samples into memory");
  std::vector<std::string> all;
  std::vector<std::string> late;
  for (int time = start; time <= end; time += step) {
    all.push_back(fmt::format("[{0},\"{0}\"]", time));
    if (time >= 20000) late.push_back(all.back());
  }
  return http_reply(200, success(fmt::format(R"([{{"metric":{{"a":"late"}},"values":[{}]}},)"
                                             R"({{"metric":{{"a":"all"}},"values":[{}]}}])",
                                             join(late, ","), join(all, ","))));
}

TEST(PrometheusAnswer, GivesNamesSortedLabelsAndSpecialValues) {
  const auto answer = parse_prometheus_answer(success(
      R"([{"value":[1.5,"NaN"],"metric":{"z":"\u003c\"\\é","__name__":"up","a":"1"}},
          {"metric":{},"values":[[1,"+Inf"],[2,"-Inf"],[3e0,"1e-3"]]}])"));
  ASSERT_TRUE(answer);
  ASSERT_EQ(answer->series.size(), 2);
  EXPECT_EQ(answer->series[0].name, "up");
  EXPECT_EQ(answer->series[0].labels, R"(a="1",z="<\"\\é")");
  EXPECT_EQ(answer->series[0].points[0].time, 1.5);
  EXPECT_TRUE(std::isnan(answer->series[0].points[0].value));
  const auto& points = answer->series[1].points;
  EXPECT_THAT((std::vector{points[0].value, points[1].value, points[2].value}),
              ElementsAre(INFINITY, -INFINITY, 0.001));
  EXPECT_EQ(parse_prometheus_answer(success(R"([7,"2"])"))->series.at(0).points.at(0).value, 2);
  EXPECT_TRUE(parse_prometheus_answer(success("null"))->series.empty());
}

TEST(PrometheusAnswer, NoPartOfOneIsTakenForAWhole) {
  const std::string whole = success(R"([{"metric":{"a":"b"},"values":[[1,"2"],[2,"3"]]}])");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_FALSE(parse_prometheus_answer(whole.substr(0, size))) << size;
  for (const std::string& other : {success(R"([{"value":[1,"x"]}])"), success("[[]]"),
                                   std::string(R"({"status":"success"})"), std::string("{}")})
    EXPECT_FALSE(parse_prometheus_answer(other)) << other;
}

TEST(Prometheus, SplitsARangeAtTheLimitOfPointsAndHalvesItWhenRefused) {
  for (const auto& [most, requests] : {std::pair{11000, 2}, {3000, 2 + 6}}) {
    const CannedServer server(
        [n = most](const std::string& text) { return range_answer(text, n); });
    const auto all = client_of(server).range("x", 0, 30001, 2);
    ASSERT_TRUE(all) << all.error().message;
    ASSERT_EQ(all->size(), 2);
    for (const TimeSeries& series : *all) {
      const double first = label_in(series.labels, "a") == "all" ? 0 : 20000;
      ASSERT_EQ(series.points.size(), ((30000 - first) / 2) + 1);
      for (std::size_t i = 0; i < series.points.size(); ++i)
        ASSERT_EQ(series.points[i].value, first + (2 * static_cast<double>(i)));
    }
    EXPECT_EQ(server.requests().size(), requests);
  }
}

TEST(Prometheus, GivesUpWhenOnePointIsTooMuch) {
  const CannedServer server([](const std::string& text) { return range_answer(text, 0); });
  const auto all = client_of(server).range("x", 0, 100000, 1);
  ASSERT_FALSE(all);
  EXPECT_EQ(all.error().kind, Error::Kind::limit);
  EXPECT_LT(server.requests().size(), 16);
}

TEST(Prometheus, KeepsWarningsAndPartialAnswersOnce) {
  const CannedServer server(
      http_reply(200, success("[]", R"("isPartial":true,"warnings":["store b is down"],)")));
  const Prometheus prometheus = client_of(server);
  EXPECT_TRUE(prometheus.warnings().empty());
  ASSERT_TRUE(prometheus.instant("up", 1) && prometheus.instant("up", 2));
  ASSERT_EQ(prometheus.warnings().size(), 2);
  EXPECT_THAT(prometheus.warnings()[0].why, HasSubstr("did not answer"));
  EXPECT_THAT(prometheus.warnings()[1].why, HasSubstr("store b is down"));
}

TEST(Prometheus, SaysWhyItGotNoAnswer) {
  using Kind = Error::Kind;
  const std::vector<std::tuple<std::string, std::string, Kind>> cases = {
      {http_reply(401, "no"), "other credentials", Kind::bad_input},
      {http_reply(200, "<html>Grafana</html>"), "not Prometheus's API", Kind::bad_input},
      {http_reply(404, ""), "not Prometheus's API (status 404)", Kind::bad_input},
      {http_reply(302, "", "Location: /login?key=1\r\n"), "to /login,", Kind::bad_input},
      {http_reply(502, "<html>"), "status 502", Kind::system},
      {refusal(503, "query timed out"), "timed out", Kind::system},
      {refusal(400, "parse error\\u001b near open-sesame"), "error? near [hidden]",
       Kind::bad_input},
      {refusal(422, "more than -search.maxSamplesPerQuery=1"), "past a limit", Kind::limit}};
  for (const auto& [bytes, words, kind] : cases) {
    const CannedServer server(bytes);
    const auto answer = client_of(server, {.token = "open-sesame"}).instant("up", 1);
    ASSERT_FALSE(answer) << words;
    EXPECT_THAT(answer.error().message, HasSubstr(words));
    EXPECT_THAT(answer.error().message, Not(HasSubstr("sesame")));
    EXPECT_EQ(answer.error().kind, kind) << words;
  }
}

TEST(Prometheus, TurnsToGetWherePostIsRefused) {
  const CannedServer server([](const std::string& request) {
    return request.starts_with("GET") ? http_reply(200, success("[]")) : http_reply(405, "");
  });
  const Prometheus prometheus = client_of(server);
  ASSERT_TRUE(prometheus.instant("a + b{c=\"&\"}", 1.25) && prometheus.instant("up", 2));
  ASSERT_EQ(server.requests().size(), 3);
  EXPECT_EQ(form_in(server.requests()[1])["query"], "a + b{c=\"&\"}");
  EXPECT_EQ(form_in(server.requests()[1])["time"], "1.250");
}

TEST(PromQl, UsersTextStaysText) {
  EXPECT_EQ(promql_equals("job_id", "a\"} or\n\\é\xff"), R"(job_id="a\"} or\x0a\\é\xff")");
  EXPECT_EQ(promql_one_of("instance", {"n1.a:80", "[::1]|\""}),
            R"(instance=~"n1\\.a:80|\\[::1\\]\\|\"")");
  EXPECT_EQ(promql_duration(90) + promql_duration(1.5) + promql_duration(0), "90s1500ms1ms");
  const Prometheus one_cluster(*HttpClient::open("localhost", {}), "cluster=\"a\"");
  EXPECT_EQ(one_cluster.selector("up"), "up{cluster=\"a\"}");
  EXPECT_EQ(one_cluster.selector("up", "b=\"c\""), "up{b=\"c\",cluster=\"a\"}");
}

}  // namespace
}  // namespace strata
