#pragma once
#include <string_view>

#include "base/result.h"

// The numbers that options take. Each leaves its target as it is if nothing was typed.
namespace strata {

Result<void> set_number(std::string_view option, std::string_view typed, double& number,
                        double least, double most);

// A bare number is seconds, in every command. "10m", "1h30m" and "1:30:00" do as well.
Result<void> set_seconds(std::string_view option, std::string_view typed, double& seconds,
                         double least = 0.01, double most = 3600);

// For waits that only the user's patience bounds.
constexpr double kYearSeconds = 365.0 * 86400;

}  // namespace strata
