#pragma once
#include <string>
#include <string_view>

#include "base/result.h"

namespace strata {

// The one line of a file. `what` is "token" or "password", and `advice` is for an empty file.
Result<std::string> read_secret(const std::string& path, std::string_view what,
                                std::string_view advice = "");

}  // namespace strata
