#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "evidence/gather.h"
#include "remote/remote.h"

namespace strata {

struct FabricQuestion {
  std::string root;
  std::string device;  // "mlx5_0" or "mlx5_0:1"; the fastest active port if empty.
  double interval_seconds = 0;
  double timeout_seconds = 0;  // For each tool.
};

// What the InfiniBand tools print, here or on the first node of `reach` that can answer, as files
// that need nothing else to be judged. They also say why a tool gave nothing. No counter is reset.
Result<std::vector<FetchedFile>> ask_fabric(const FabricQuestion& question, Reach reach);

// The hidden command that does so on a node.
constexpr std::string_view kAskFabric = "ask-fabric";
int run_fabric_asker(const std::vector<std::string>& arguments);

}  // namespace strata
