#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/timestamp.h"

// Times here are seconds since 1970.
namespace strata {

struct Period {
  double since = 0;
  double until = 0;
};

// A time without a zone is taken to be in this machine's.
std::optional<double> moment_of(Timestamp time);
// "2026-12-27 14:05", in this machine's zone.
std::string local_minute(double moment);
std::string utc_second(double moment);

// "7d", "36h" or "2w" before `now`, "now", a date with or without a time, or seconds since 1970.
Result<double> parse_moment(std::string_view option, std::string_view text, double now);

}  // namespace strata
