#pragma once
#include <cstdint>

#include "fabric/ask.h"

namespace strata {

struct FabricAnswer {
  enum class Kind : std::uint8_t { absent, unable, able };  // From the least to the most use.
  Kind kind = Kind::absent;
  std::string why;  // Unless it is able.
  std::vector<FetchedFile> files;
};

// On this machine. With `only_look` it says whether there are a port and the tools, and runs none.
FabricAnswer run_fabric_tools(const FabricQuestion& question, bool only_look);

}  // namespace strata
