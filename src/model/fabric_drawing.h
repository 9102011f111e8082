#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"

namespace strata {

// A tree of switches.
struct FabricDrawing {
  struct Box {
    std::string name;
    int tier = 1;
    std::string ratio;  // Of a leaf.
  };
  struct Wire {
    std::optional<std::size_t> lower;  // A box, or else a host.
    std::size_t upper = 0;
    Severity severity = Severity::info;  // Of its fault, if it has one.
    bool is_missing = false;
    std::string label;
  };
  std::vector<Box> boxes;  // By tier, from the leaves up. No tier is empty.
  std::vector<Wire> wires;
};

}  // namespace strata
