#include "cli/number_input.h"

#include <fmt/core.h>

#include "base/number.h"
#include "base/quantities.h"

namespace strata {

Result<void> set_number(std::string_view option, std::string_view typed, double& number,
                        double least, double most) {
  if (typed.empty()) return {};
  const auto value = parse_number(typed);
  if (!(value >= least && value <= most))
    return failure(
        fmt::format("{} takes a number from {} to {}, not \"{}\"", option, least, most, typed));
  number = *value;
  return {};
}

Result<void> set_seconds(std::string_view option, std::string_view typed, double& seconds,
                         double least, double most) {
  if (typed.empty()) return {};
  auto value = parse_number(typed.substr(0, typed.size() - (typed.ends_with('s') ? 1 : 0)));
  if (!value) value = parse_time_limit(typed);
  if (!(value >= least && value <= most))
    return failure(fmt::format("{} takes seconds from {} to {}, or a time such as 10m, not \"{}\"",
                               option, least, most, typed));
  seconds = *value;
  return {};
}

}  // namespace strata
