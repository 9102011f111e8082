#include "base/query_string.h"

#include <fmt/core.h>

#include <charconv>

#include "base/text.h"

namespace strata {

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    encoded += is_host_char(c) || c == '_' ? std::string(1, c)
                                           : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    unsigned code = 0;
    const bool escaped =
        text.size() >= 3 && text[0] == '%' &&
        std::from_chars(&text[1], text.data() + 3, code, 16).ptr == text.data() + 3;
    decoded += escaped ? static_cast<char>(code) : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return decoded;
}

std::map<std::string, std::string> parameters_in(std::string_view target) {
  std::map<std::string, std::string> parameters;
  const std::string query = replace_all(after(target, "?"), "+", " ");
  for (const std::string_view pair : split(query, '&')) {
    if (!pair.empty())
      parameters[percent_decoded(before(pair, "="))] = percent_decoded(after(pair, "="));
  }
  return parameters;
}

}  // namespace strata
