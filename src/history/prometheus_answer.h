#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/time_series.h"

namespace strata {

struct PrometheusAnswer {
  bool succeeded = false;
  std::string error;
  std::vector<std::string> warnings;
  bool is_partial = false;
  std::vector<TimeSeries> series;  // Their labels are sorted by name.
};

// The body of an answer of /api/v1/query or query_range. Empty if it is something else.
std::optional<PrometheusAnswer> parse_prometheus_answer(std::string_view json);

}  // namespace strata
