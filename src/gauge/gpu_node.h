#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"
#include "remote/remote.h"

namespace strata {

struct GpuBenchOptions {
  double duration_seconds = 10;
  double timeout_seconds = 120;  // For each stage, beyond the duration.
  std::string cublas;
  std::string root;
  std::string host_root;  // Where a container sees the host's driver.
};

// Measures the GPUs of this machine, or of the nodes that `reach` names. Each node gives one of the
// records that docs/bench-gpu.md describes as `nodes[]`. After an interrupt they hold what was
// done.
Result<std::vector<Value>> bench_gpus(GpuBenchOptions options, Reach reach);

// What runs on each of those nodes.
constexpr std::string_view kBenchGpuNode = "--bench-gpu-node";
int run_gpu_bench_node(std::string_view options_json);

}  // namespace strata
