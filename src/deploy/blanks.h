#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace strata {

// Values for the <<name>>s in a template of data/deploy. Each is already quoted for its place.
using Blanks = std::map<std::string, std::optional<std::string>>;

// A line with a blank that has no value is left out. The lines of a value are indented as its
// first is. Values are not searched for further blanks.
std::string fill_blanks(std::string_view form, const Blanks& blanks);

// For a blank that only decides whether its line stays.
inline std::optional<std::string> only_if(bool wanted) {
  return wanted ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace strata
