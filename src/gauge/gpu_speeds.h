#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace strata {

// An entry of data/gpu_speeds.yaml, in base units.
struct CardSpeed {
  std::string match;
  std::optional<double> memory_bytes_per_second;
  std::optional<double> flops;
};

// The built-in entries, then those of the user's files, which win.
Result<std::vector<CardSpeed>> load_card_speeds(const std::vector<std::string>& paths);
// One without figures if there is none.
CardSpeed speed_of(const std::vector<CardSpeed>& speeds, std::string_view gpu_name);

}  // namespace strata
