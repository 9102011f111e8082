#pragma once
#include <functional>
#include <span>
#include <string>

#include "gauge/gpu_device.h"
#include "gauge/gpu_node.h"
#include "layers/node/probes/nvml_watch.h"

// The work of the child processes. Each tells its parent, in lines of JSON to be merged, what it is
// about to do and what it found, so that a hang or a crash costs only what was still to come.
namespace strata {

constexpr int kCoursePoints = 30;
constexpr std::string_view kLoadingCublas = "loading cuBLAS";

void tell_parent(Value::Object news);
void tell_of_gpu(const Gpu& gpu, Value::Object news);
void begin_step(std::string_view step, const Gpu& gpu, std::string_view peer = "");

// Runs `work`, and tells how it ended.
void run_as_gpu_child(const GpuBenchOptions& options, const std::function<void()>& work);

// Memory, then matrix products. All GPUs can do this at once.
void try_one_gpu(const Gpu& gpu, const GpuBenchOptions& options);
void hold_matmul(const Gpu& gpu, const CudaDevice& device, NvmlWatch& watch,
                 const GpuBenchOptions& options);
// To and from the host and each other, one copy at a time, since links are shared.
void try_gpu_copies(std::span<const Gpu> gpus, const GpuBenchOptions& options);

}  // namespace strata
