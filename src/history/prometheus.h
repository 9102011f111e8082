#pragma once
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "history/promql.h"
#include "history/time_series.h"
#include "model/finding.h"
#include "system/http_client.h"

namespace strata {

// A server with Prometheus's query API. Times are seconds since 1970, kept to the millisecond.
// Threads may share one, and copies share their warnings.
//
// An error starts with the server's name. Its kind is `system` if the server is down or late,
// `limit` if the query asks for too much at once, and `bad_input` if it is refused.
//
// For the same answer from Prometheus and VictoriaMetrics, a query should:
// - state its windows, as in `last_over_time(x[1m])`, since they look back differently far;
// - not rely on `rate` or `increase`, which only Prometheus extrapolates;
// - not rely on the name of a function's result, since they keep it for different functions.
class Prometheus {
 public:
  static constexpr std::size_t kMostPoints = 11000;  // Of one series, in one request.
  static constexpr std::size_t kMostAnswerBytes = 512 * limits::kMiB;

  // `matchers`, such as `cluster="a"`, go into every selector.
  explicit Prometheus(HttpClient client, std::string matchers = "");

  // The URL, without secrets.
  const std::string& name() const { return client_.name(); }
  // `metric{matchers}`, held to the chosen cluster. One of the two may be empty.
  std::string selector(std::string_view metric, std::string_view matchers = "") const;

  // One point for each series, or for a query that ends in a range, its samples as stored.
  Result<std::vector<TimeSeries>> instant(std::string_view query, double time) const;
  // Points at `start`, `start + step` and so on up to `end`, in as many requests as it takes.
  Result<std::vector<TimeSeries>> range(std::string_view query, double start, double end,
                                        double step) const;

  // What the server has said so far about gaps in its answers, for a report's `skipped`.
  std::vector<Skipped> warnings() const;
  // The error that it has no series of `what`, with any warning that may be the reason.
  tl::unexpected<Error> lacks(std::string_view what) const;

 private:
  struct Memory;

  Result<std::vector<TimeSeries>> ask(std::string_view path, const std::string& form) const;

  HttpClient client_;
  std::string matchers_;
  std::shared_ptr<Memory> memory_;
};

}  // namespace strata
