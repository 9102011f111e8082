#include "history/prometheus.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>
#include <unordered_map>

#include "base/query_string.h"
#include "base/text.h"
#include "base/utf8.h"
#include "history/prometheus_answer.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr std::size_t kMostWarnings = 10;
constexpr std::size_t kMostQuotedBytes = 300;

// Without `nocache`, VictoriaMetrics moves a range onto multiples of its step, and a recent instant
// 30 s back. Other servers pass over both parameters.
std::string form_of(std::string_view query) {
  return fmt::format("query={}&nocache=1&latency_offset=1ms", percent_encoded(query));
}

std::string as_seconds(std::int64_t milliseconds) {
  return fmt::format("{:.3f}", static_cast<double>(milliseconds) / 1000);
}

// Before it had `latency_offset`, VictoriaMetrics put an older value in place of each of the last
// 30 s, unless the step was a minute or the range went on into the future. In milliseconds.
std::int64_t end_to_ask_for(std::int64_t end, std::int64_t step) {
  const std::int64_t age = std::llround(seconds_since_1970() * 1000) - end;
  if (step >= 60000 || age > 40000) return end;
  return end + std::max<std::int64_t>((((age + 5000) / step) + 2) * step, 0);
}

void cut_after(std::int64_t milliseconds, std::vector<TimeSeries>& all) {
  for (TimeSeries& series : all) {
    std::erase_if(series.points, [&](const auto& point) {
      return std::llround(point.time * 1000) > milliseconds;
    });
  }
  std::erase_if(all, [](const TimeSeries& series) { return series.points.empty(); });
}

// In the words of Prometheus, VictoriaMetrics, Thanos and Mimir.
bool asks_too_much(std::string_view error) {
  return contains_any(error, {"too many samples", "maximum resolution", "too many points",
                              "-search.maxSamples", "-search.maxUniqueTimeseries",
                              "-search.maxQueryLen", "not enough memory", "exceeded the maximum",
                              "exceeds the limit", "limit exceeded", "exceeded chunks limit"});
}

// VictoriaMetrics quotes the whole query before its reason, so the end is what counts.
std::string quoted(const HttpClient& client, std::string_view words) {
  std::string text = printable(client.without_secrets(std::string(trim(words))));
  if (text.size() <= kMostQuotedBytes) return text;
  std::size_t start = text.size() - kMostQuotedBytes;
  while (start < text.size() && is_continuation(text[start])) ++start;
  return "..." + text.substr(start);
}

Error refusal_in(const HttpClient& client, const HttpResponse& response,
                 const std::optional<PrometheusAnswer>& answer) {
  using Kind = Error::Kind;
  const unsigned status = response.status;
  if (status == 401 || status == 403)
    return {Kind::bad_input, fmt::format("it wants other credentials (status {})", status)};
  if (status / 100 == 3) {
    return {Kind::bad_input, "it redirects to " + quoted(client, before(response.location, "?")) +
                                 ", which is not followed"};
  }
  const bool is_busy = status >= 500 || status == 429;
  const std::string_view words = answer ? answer->error : response.body;
  if (status != 200 && (asks_too_much(words) || status == 413 || status == 414))
    return {Kind::limit, "the query is past a limit of the server: " + quoted(client, words)};
  if (answer) {
    return {is_busy ? Kind::system : Kind::bad_input,
            fmt::format("{}: {}", is_busy ? "it could not answer" : "it refused the query",
                        quoted(client, words))};
  }
  if (is_busy) return {Kind::system, fmt::format("it could not answer (status {})", status)};
  if (contains(words, "to an HTTPS server"))
    return {Kind::bad_input, "it speaks TLS; try https://"};
  return {Kind::bad_input,
          fmt::format("this is not Prometheus's API (status {}); give the URL that comes before "
                      "/api/v1/query",
                      status)};
}

// Joins the answers for spans that follow each other.
class Splicer {
 public:
  void add(std::vector<TimeSeries> more) {
    if (all_.empty()) {
      all_ = std::move(more);
      return;
    }
    for (std::size_t i = places_.size(); i < all_.size(); ++i) places_.emplace(key_of(all_[i]), i);
    for (TimeSeries& series : more) {
      const auto [place, is_new] = places_.try_emplace(key_of(series), all_.size());
      if (is_new) {
        all_.push_back(std::move(series));
      } else {
        auto& points = all_[place->second].points;
        points.insert(points.end(), series.points.begin(), series.points.end());
      }
    }
  }
  std::vector<TimeSeries> take() { return std::move(all_); }

 private:
  static std::string key_of(const TimeSeries& series) { return series.name + "{" + series.labels; }

  std::vector<TimeSeries> all_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

struct Prometheus::Memory {
  std::mutex mutex;
  std::set<std::string> warnings;
  std::atomic<bool> refuses_post = false;
};

Prometheus::Prometheus(HttpClient client, std::string matchers)
    : client_(std::move(client)),
      matchers_(std::move(matchers)),
      memory_(std::make_shared<Memory>()) {}

std::string Prometheus::selector(std::string_view metric, std::string_view matchers) const {
  if (matchers.empty() && matchers_.empty()) return std::string(metric);
  return fmt::format("{}{{{}{}{}}}", metric, matchers,
                     matchers.empty() || matchers_.empty() ? "" : ",", matchers_);
}

Result<std::vector<TimeSeries>> Prometheus::instant(std::string_view query, double time) const {
  return ask("/api/v1/query", form_of(query) + "&time=" + as_seconds(std::llround(time * 1000)));
}

Result<std::vector<TimeSeries>> Prometheus::range(std::string_view query, double start, double end,
                                                  double step) const {
  const std::int64_t stride = std::max(std::llround(step * 1000), 1LL);
  const std::int64_t last = std::llround(end * 1000);
  auto most = static_cast<std::int64_t>(kMostPoints);
  Splicer splicer;
  for (std::int64_t first = std::llround(start * 1000); first <= last;) {
    const std::int64_t points = std::min(((last - first) / stride) + 1, most);
    const std::int64_t wanted = first + ((points - 1) * stride);
    const std::int64_t asked = end_to_ask_for(wanted, stride);
    auto part = ask("/api/v1/query_range",
                    fmt::format("{}&start={}&end={}&step={}", form_of(query), as_seconds(first),
                                as_seconds(asked), as_seconds(stride)));
    if (part) {
      if (asked > wanted) cut_after(wanted, *part);
      splicer.add(std::move(*part));
      first += points * stride;
    } else if (part.error().kind == Error::Kind::limit && points > 1) {
      most = (points + 1) / 2;
    } else {
      return part;
    }
  }
  return splicer.take();
}

Result<std::vector<TimeSeries>> Prometheus::ask(std::string_view path,
                                                const std::string& form) const {
  auto response = memory_->refuses_post ? client_.get(path, form) : client_.post(path, form);
  // A proxy that is meant to allow reading only may let nothing but GET through.
  if (response && (response->status == 405 || response->status == 501)) {
    memory_->refuses_post = true;
    response = client_.get(path, form);
  }
  if (!response) return pass_on(response);
  auto answer = parse_prometheus_answer(response->body);
  if (!answer || !answer->succeeded || response->status / 100 != 2) {
    const Error error = refusal_in(client_, *response, answer);
    return failure(fmt::format("{}: {}", name(), error.message), error.kind);
  }
  if (answer->is_partial) answer->warnings.emplace_back("some of its storage did not answer");
  const std::scoped_lock lock(memory_->mutex);
  for (const std::string& warning : answer->warnings) {
    if (memory_->warnings.size() < kMostWarnings)
      memory_->warnings.insert(quoted(client_, warning));
  }
  return std::move(answer->series);
}

std::vector<Skipped> Prometheus::warnings() const {
  const std::scoped_lock lock(memory_->mutex);
  std::vector<Skipped> all;
  all.reserve(memory_->warnings.size());
  for (const std::string& warning : memory_->warnings)
    all.push_back({"part of the data", fmt::format("{} warns: {}", name(), warning)});
  return all;
}

tl::unexpected<Error> Prometheus::lacks(std::string_view what) const {
  const std::vector<Skipped> said = warnings();
  return failure(
      fmt::format("{} has no series of {}{}", name(), what, said.empty() ? "" : "; " + said[0].why),
      Error::Kind::system);
}

}  // namespace strata
