#include "history/promql.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/utf8.h"

namespace strata {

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
  std::string pattern;
  for (const std::string& value : values) {
    if (&value != values.data()) pattern += '|';
    for (const char c : value) {
      if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
      pattern += c;
    }
  }
  return fmt::format("{}=~{}", label, promql_string(pattern));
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
