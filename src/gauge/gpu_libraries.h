#pragma once
#include <string>
#include <vector>

// Where NVIDIA's libraries are.
namespace strata {

// Loads the driver's libraries from a folder that the loader does not search, so that a later load
// by name finds them. `host_root` is where a container sees its host's files, which then come
// first. Only for a child process.
void preload_gpu_driver(const std::string& host_root);

// The files and names to try for cuBLAS, the newest release first. `given` is a file, a folder, or
// empty for all the usual places.
std::vector<std::string> cublas_candidates(const std::string& given, int newest_release);

}  // namespace strata
