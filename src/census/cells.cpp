#include "census/cells.h"

#include <fmt/core.h>

#include <cmath>

#include "base/number.h"

namespace strata {

std::string name_cell(std::string_view name) { return std::string(name.empty() ? "?" : name); }

std::string count_cell(std::optional<double> count) {
  return count ? exact_cell(std::round(*count * 100) / 100) : "?";
}

std::string amount_cell(std::optional<double> amount) {
  if (!amount || *amount == 0) return amount ? "0" : "?";
  if (*amount < 0.1) return fmt::format("{:.2g}", std::max(*amount, 1e-4));
  return fmt::format("{:.{}f}", *amount, *amount < 10 ? 2 : *amount < 1000 ? 1 : 0);
}

std::string duration_cell(std::optional<double> seconds) {
  if (!seconds) return "?";
  return *seconds < 1 ? "0 s" : format_duration(*seconds);
}

std::string bytes_cell(std::optional<double> bytes) { return bytes ? format_bytes(*bytes) : "?"; }

std::string exact_cell(std::optional<double> value) {
  if (!value) return "";
  std::string text = fmt::format("{:.6f}", *value);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

std::string count_of(double count, std::string_view noun) {
  return fmt::format("{} {}{}", count_cell(count), noun, count == 1 ? "" : "s");
}

}  // namespace strata
