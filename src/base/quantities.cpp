#include "base/quantities.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

std::optional<double> consume_decimal(std::string_view& text) {
  const auto number =
      parse_number(consume_while(text, [](char c) { return is_digit(c) || c == '.'; }));
  consume_while(text, is_blank);
  return number;
}

std::optional<double> slurm_seconds(std::string_view text) {
  const bool has_days = contains(text, "-");
  const auto days = has_days ? parse_integer<std::uint32_t>(before(text, "-")) : 0;
  const auto parts = split(has_days ? after(text, "-") : text, ':');
  if (!days || parts.size() > 3) return std::nullopt;
  double seconds = *days * 86400.0;
  double unit = has_days || parts.size() == 3 ? 3600 : 60;
  for (const std::string_view part : parts) {
    const auto number = parse_integer<std::uint32_t>(part);
    if (!number) return std::nullopt;
    seconds += *number * std::exchange(unit, unit / 60);
  }
  return seconds;
}

std::optional<double> spelt_seconds(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, double>, 7> kUnits = {{{"days", 86400},
                                                                          {"hours", 3600},
                                                                          {"hrs", 3600},
                                                                          {"minutes", 60},
                                                                          {"mins", 60},
                                                                          {"seconds", 1},
                                                                          {"secs", 1}}};
  double seconds = 0;
  while (!text.empty()) {
    const auto number = consume_decimal(text);
    const std::string unit = lower(consume_while(text, is_alpha));
    const auto* const found =
        std::ranges::find_if(kUnits, [&](auto one) { return one.first.starts_with(unit); });
    if (!number || unit.empty() || found == kUnits.end()) return std::nullopt;
    seconds += *number * found->second;
    consume_while(text, is_blank);
  }
  return seconds;
}

}  // namespace

std::optional<std::int64_t> parse_time_limit(std::string_view text) {
  auto seconds = slurm_seconds(text);
  if (!seconds) seconds = spelt_seconds(text);
  return seconds >= 1 && seconds < 1e9 ? to_integer(std::ceil(*seconds)) : std::nullopt;
}

std::string hours_minutes_seconds(std::int64_t seconds) {
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::optional<std::int64_t> parse_mebibytes(std::string_view text) {
  const auto number = consume_decimal(text);
  const std::string unit = text.empty() ? "m" : lower(text);
  const std::size_t power = std::string_view("kmgt").find(unit[0]);
  if (!number || power == std::string_view::npos ||
      !is_one_of(unit.substr(1), {"", "b", "i", "ib"}))
    return std::nullopt;
  return to_integer(std::ceil(*number * std::pow(1024.0, static_cast<double>(power) - 1)));
}

std::string memory_size(std::int64_t mebibytes, std::string_view gibi, std::string_view mebi) {
  return mebibytes % 1024 == 0 ? fmt::format("{}{}", mebibytes / 1024, gibi)
                               : fmt::format("{}{}", mebibytes, mebi);
}

std::optional<double> seconds_in_clock_time(std::string_view text) {
  const bool has_days = contains(text, "-") && contains(text, ":");
  const auto days = has_days ? parse_integer<unsigned>(before(text, "-")) : 0;
  const auto parts = split(has_days ? after(text, "-") : text, ':');
  if (!days || parts.empty() || parts.size() > 3 || (has_days && parts.size() != 3))
    return std::nullopt;
  double seconds = 0;
  for (const std::string_view part : parts) {
    const auto number = parse_number(part);
    if (!(number >= 0 && number < 1e12)) return std::nullopt;
    seconds = (seconds * 60) + *number;
  }
  return seconds + (*days * 86400.0);
}

std::string plain_numeral(std::string_view text) {
  std::string plain = lower(trim(text));
  for (const char* space : {" ", "\u00a0", "\u202f"}) plain = replace_all(plain, space, "");
  if (std::string_view rest = after(plain, ","); !rest.empty()) {
    const bool parts_thousands = consume_while(rest, is_digit).size() == 3 && plain[0] != '0';
    plain = replace_all(plain, ",", parts_thousands ? "" : ".");
  }
  return plain;
}

std::optional<TypedSize> parse_size(std::string_view text) {
  const std::string plain = plain_numeral(text);
  std::string_view unit = plain;
  const auto number = consume_number(unit);
  const std::size_t power =
      unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit[0]);
  if (!(number > 0) || !std::isfinite(*number) || power == std::string_view::npos)
    return std::nullopt;
  unit.remove_prefix(1);
  const bool is_binary = consume(unit, "i");
  if (!is_one_of(unit, {"", "b", "o"})) return std::nullopt;
  return TypedSize{*number * std::pow(is_binary ? 1024 : 1000, static_cast<double>(power + 1)),
                   is_binary};
}

std::string decimal_size(double bytes) {
  constexpr std::array kUnits = {"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; std::abs(bytes) >= 999.5 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, kUnits[unit]);
}

}  // namespace strata
