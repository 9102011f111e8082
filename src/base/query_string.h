#pragma once
#include <map>
#include <string>
#include <string_view>

namespace strata {

std::string percent_encoded(std::string_view text);
std::string percent_decoded(std::string_view text);
// What follows the "?" of a request's target.
std::map<std::string, std::string> parameters_in(std::string_view target);

}  // namespace strata
