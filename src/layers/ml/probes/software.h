#pragma once
#include "parse/sighting.h"
#include "system/system.h"

namespace strata {

// Versions of CUDA, ROCm, NCCL, PyTorch and JAX, from their files alone.
void probe_frameworks(System& system, Sighting& seen);
// Versions of container runtimes and schedulers.
void probe_tools(System& system, Sighting& seen);
// Whether Docker is installed, and what gives its containers NVIDIA's GPUs.
void probe_gpu_containers(System& system, Sighting& seen);

}  // namespace strata
