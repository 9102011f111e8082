#include "census/period.h"

#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <unordered_map>

#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"

namespace strata {
namespace {

double offset_at(double moment) {
  const auto seconds = static_cast<std::time_t>(moment);
  std::tm parts{};
  return localtime_r(&seconds, &parts) == nullptr ? 0 : static_cast<double>(parts.tm_gmtoff);
}

}  // namespace

std::optional<double> moment_of(Timestamp time) {
  if (time.clock == Timestamp::Clock::utc) return time.seconds;
  if (time.clock != Timestamp::Clock::local) return std::nullopt;
  // Zones change on the quarter hour, and asking the C library is slow.
  static std::unordered_map<std::int64_t, double> offsets;
  const auto [found, is_new] = offsets.try_emplace(static_cast<std::int64_t>(time.seconds / 900));
  if (is_new) found->second = offset_at(time.seconds - offset_at(time.seconds));
  return time.seconds - found->second;
}

std::string local_minute(double moment) {
  return to_display({moment + offset_at(moment), Timestamp::Clock::local}).substr(0, 16);
}

std::string utc_second(double moment) {
  return to_iso({std::floor(moment), Timestamp::Clock::utc});
}

Result<double> parse_moment(std::string_view option, std::string_view text, double now) {
  text = trim(text);
  if (text == "now") return now;
  if (const auto number = parse_number(text)) {
    if (from_epoch(*number).known()) return from_epoch(*number).seconds;
  } else if (text.size() >= 7 && text[4] == '-') {
    // What is left out is the first moment. A zone may follow the minutes.
    constexpr std::string_view kFirst = "0000-01-01T00:00:00";
    std::string whole(text);
    if (text.size() == 7 || text.size() == 10) whole += kFirst.substr(text.size());
    if (text.size() == 16 || (text.size() > 16 && text[16] != ':')) whole.insert(16, ":00");
    if (const auto moment = moment_of(find_timestamp(whole))) return *moment;
  } else {
    std::string_view unit = text;
    const auto count = consume_number(unit);
    if (count > 0 && count < 1e3 && is_one_of(trim(unit), {"w", "week", "weeks"}))
      return now - (*count * 7 * 86400);
    if (const auto seconds = contains_any(text, {":", "-"}) ? std::nullopt : parse_time_limit(text))
      return now - static_cast<double>(*seconds);
  }
  return failure(
      fmt::format("{} takes a span such as 7d or 36h, or a time such as 2026-12-01 or "
                  "2026-12-01T08:00, not \"{}\"",
                  option, text));
}

}  // namespace strata
