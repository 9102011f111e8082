#include "gauge/gpu_libraries.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>

#include "base/text.h"
#include "system/calls.h"
#include "system/files.h"

namespace strata {
namespace {

constexpr int kOldestCublas = 11;  // Before it, cublasGemmEx took another kind of compute type.

// `folder` is taken literally, and `pattern` follows it. Higher versions come first.
std::vector<std::string> matches(std::string_view folder, std::string_view pattern) {
  std::string whole;
  for (const char c : folder) (contains("*?[{\\", {&c, 1}) ? whole += '\\' : whole) += c;
  whole += pattern;
  glob_t found{};
  std::vector<std::string> paths;
  if (glob(whole.c_str(), GLOB_BRACE, nullptr, &found) == 0)
    paths.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::ranges::reverse(paths);
  return paths;
}

// Those of toolkits, conda and Python.
std::vector<std::string> usual_prefixes() {
  std::vector<std::string> prefixes;
  const auto add = [&](std::string_view prefix) {
    if (prefix.starts_with('/') && std::ranges::count(prefixes, prefix) == 0)
      prefixes.emplace_back(prefix);
  };
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"})
    add(environment_variable(name));
  for (const std::string_view folder : split(environment_variable("PATH"), ':')) {
    if (folder.ends_with("/bin")) add(folder.substr(0, folder.size() - 4));
  }
  for (const std::string& toolkit : matches("/usr/local", "/cuda*")) add(toolkit);
  for (const char* name : {"/.local", "/miniforge3", "/miniconda3", "/anaconda3"})
    add(fmt::format("{}{}", environment_variable("HOME"), name));
  for (const char* prefix : {"/opt/conda", "/opt/cuda", "/usr/local"}) add(prefix);
  return prefixes;
}

}  // namespace

void preload_gpu_driver(const std::string& host_root) {
  if (host_root.empty() && SharedLibrary({"libcuda.so.1"}).symbol("cuInit") != nullptr) return;
  // The places of GKE, NVIDIA's GPU operator, WSL and the distributions.
  for (const char* place : {"/usr/local/nvidia/lib64", "/home/kubernetes/bin/nvidia/lib64",
                            "/run/nvidia/driver/usr/lib{64,/*-linux-gnu}", "/usr/lib/wsl/lib",
                            "/usr/lib/*-linux-gnu/nvidia/current", "/usr/lib{,64,/*-linux-gnu}"}) {
    const auto drivers = matches(host_root, fmt::format("{}/libcuda.so.1", place));
    if (drivers.empty()) continue;
    // The driver opens its compiler by name, and cuBLAS the driver.
    for (const char* name : {"libnvidia-gpucomp.so.*", "libnvidia-nvvm.so.4",
                             "libnvidia-ptxjitcompiler.so.1", "libnvidia-ml.so.1", "libcuda.so.1"})
      SharedLibrary(matches(folder_of(drivers.front()), name)).symbol("cuInit");
    return;
  }
}

std::vector<std::string> cublas_candidates(const std::string& given, int newest_release) {
  if (!given.empty() && !is_folder(given)) return {given};
  const auto prefixes = given.empty() ? usual_prefixes() : std::vector{given};
  std::vector<std::string> candidates;
  for (int release = newest_release; release >= kOldestCublas; --release) {
    const std::string name = fmt::format("libcublas.so.{}", release);
    if (given.empty()) candidates.push_back(name);
    for (const std::string& prefix : prefixes) {
      std::ranges::move(
          matches(prefix, "{,/lib64,/lib,/lib/python3*/*-packages/nvidia/cu*/lib}/" + name),
          std::back_inserter(candidates));
    }
  }
  return candidates;
}

}  // namespace strata
