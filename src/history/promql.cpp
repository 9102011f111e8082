#include "history/promql.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"

namespace strata {
namespace {

std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains(R"(\.+*?()|[]{}^$)", {&c, 1})) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

std::string promql_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t bytes = first_character(text).bytes;
    if (bytes == 0 || static_cast<unsigned char>(text[0]) < ' ') {
      quoted += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else {
      if (text[0] == '"' || text[0] == '\\') quoted += '\\';
      quoted += text.substr(0, bytes);
    }
    text.remove_prefix(std::max<std::size_t>(bytes, 1));
  }
  return quoted + '"';
}

std::string promql_equals(std::string_view label, std::string_view value) {
  return fmt::format("{}={}", label, promql_string(value));
}

std::string promql_one_of(std::string_view label, const std::vector<std::string>& values) {
  if (values.size() == 1) return promql_equals(label, values[0]);
  if (values.empty()) return promql_equals(label, "");
  std::string pattern;
  for (const std::string& value : values) pattern += as_pattern(value) + '|';
  pattern.pop_back();
  return fmt::format("{}=~{}", label, promql_string(pattern));
}

std::string promql_starts_with(std::string_view label, std::string_view prefix) {
  return fmt::format("{}=~{}", label, promql_string(as_pattern(prefix) + ".*"));
}

std::string promql_duration(double seconds) {
  const long long milliseconds = std::max(std::llround(seconds * 1000), 1LL);
  return milliseconds % 1000 == 0 ? fmt::format("{}s", milliseconds / 1000)
                                  : fmt::format("{}ms", milliseconds);
}

bool is_label_name(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return is_alnum(c) || c == '_'; });
}

}  // namespace strata
