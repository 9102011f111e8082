#include "layers/ml/probes/software.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "base/version.h"

namespace strata {
namespace {

using Versions = std::map<std::string, std::string>;

// Installations, with that of the first Python on PATH first.
std::vector<std::string> python_prefixes(const System& system) {
  std::vector<std::string> prefixes;
  if (!system.has_other_root()) {
    const std::string python = find_program("python3");
    const std::string home(environment_variable("HOME"));
    prefixes = {std::string(environment_variable("VIRTUAL_ENV")),
                std::string(before(python, "/bin/python3")),
                std::string(environment_variable("CONDA_PREFIX")), home + "/.local"};
    std::erase(prefixes, "");
  }
  prefixes.insert(prefixes.end(), {"/usr/local", "/usr", "/opt/conda"});
  return prefixes;
}

// Each package has a folder such as "torch-2.4.0+cu121.dist-info".
void read_packages(const System& system, const std::string& folder, Versions& versions) {
  constexpr std::array<std::pair<std::string_view, const char*>, 6> kWanted = {
      {{"torch-", "pytorch"},
       {"jax-", "jax"},
       {"jaxlib-", "jaxlib"},
       {"nvidia_nccl_cu11-", "nccl"},
       {"nvidia_nccl_cu12-", "nccl"},
       {"nvidia_nccl_cu13-", "nccl"}}};
  for (const std::string& name : system.list_unrecorded(folder)) {
    for (const auto& [start, key] : kWanted) {
      if (!name.starts_with(start) || !name.ends_with("-info")) continue;
      const bool first =
          versions
              .emplace(key,
                       before(before(before(after(name, "-"), ".dist-info"), ".egg-info"), "-"))
              .second;
      if (!first || start != "torch-") continue;
      // "cuda: Optional[str] = '12.1'"
      const std::string build = system.read_unrecorded(folder + "/torch/version.py").value();
      const std::string_view cuda = before(after(before(after(build, "\ncuda"), "\n"), "'"), "'");
      if (!cuda.empty()) versions["pytorch_cuda"] = cuda;
    }
  }
}

void read_python(const System& system, Versions& versions) {
  for (const std::string& prefix : python_prefixes(system)) {
    for (const std::string& python : system.list_unrecorded(prefix + "/lib")) {
      if (!python.starts_with("python3")) continue;
      for (const char* kind : {"site-packages", "dist-packages"})
        read_packages(system, fmt::format("{}/lib/{}/{}", prefix, python, kind), versions);
    }
  }
}

void read_toolkits(const System& system, Versions& versions) {
  const std::string_view home = system.has_other_root() ? "" : environment_variable("CUDA_HOME");
  const std::string cuda = std::string(home.empty() ? "/usr/local/cuda" : home) + "/version.";
  const std::string json = system.read_unrecorded(cuda + "json").value();
  versions["cuda"] = before(after(after(after(json, "\"cuda\""), "\"version\""), "\""), "\"");
  if (json.empty()) versions["cuda"] = find_version(system.read_unrecorded(cuda + "txt").value());
  versions["rocm"] = before(system.read_unrecorded("/opt/rocm/.info/version").value(), "-");
  for (const char* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu",
                             "/usr/lib64", "/usr/local/nvidia/lib64"}) {
    for (const std::string& name : system.list_unrecorded(folder)) {
      if (name.starts_with("libnccl.so.2.")) versions.emplace("nccl", after(name, ".so."));
    }
  }
}

}  // namespace

void probe_frameworks(System& system, Sighting& seen) {
  const std::string lines = system
                                .ask("frameworks",
                                     [&] {
                                       Versions versions;
                                       read_python(system, versions);
                                       read_toolkits(system, versions);
                                       std::string text;
                                       for (const auto& [name, version] : versions) {
                                         if (!version.empty())
                                           text += fmt::format("{} {}\n", name, version);
                                       }
                                       return Answer::of(text);
                                     })
                                .value();
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) seen.machine.software[std::string(before(line, " "))] = after(line, " ");
  }
}

// These commands print their version without asking any daemon.
void probe_tools(System& system, Sighting& seen) {
  const std::map<std::string, std::vector<std::string>> commands = {
      {"docker", {"docker", "--version"}},
      {"apptainer", {"apptainer", "--version"}},
      {"singularity", {"singularity", "--version"}},
      {"slurm", {"slurmd", "-V"}},
      {"pbs", {"pbs_mom", "--version"}},
      {"kubernetes", {"kubelet", "--version"}}};
  const std::string installed =
      system
          .ask("tools",
               [&] {
                 std::string names;
                 for (const auto& [name, command] : commands) {
                   if (!system.has_other_root() && !find_program(command[0]).empty())
                     names += name + " ";
                 }
                 return Answer::of(names);
               })
          .value();
  std::vector<std::pair<std::string, Task>> questions;
  for (const auto& [name, command] : commands) {
    if (contains(installed, name)) questions.emplace_back("version of " + name, Task{command});
  }
  const auto answers = system.ask_apart(questions);
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const std::string output = answers[i].value();
    if (const auto version = find_version(output); !version.empty())
      seen.machine.software[std::string(after(questions[i].first, " of "))] = version;
  }
}

void probe_gpu_containers(System& system, Sighting& seen) {
  const Answer found = system.ask("container programs", [&] {
    std::string names = " ";
    for (const char* folder : {"/usr/bin", "/usr/local/bin", "/usr/sbin", "/snap/bin",
                               "/usr/local/nvidia/toolkit", "/run/current-system/sw/bin"}) {
      for (const std::string& name : system.list_unrecorded(folder)) {
        if (is_one_of(name, {"docker", "dockerd", "nvidia-container-runtime-hook", "nvidia-ctk"}))
          names += name + " ";
      }
    }
    return Answer::of(names);
  });
  if (!found) return;
  seen.machine.has_docker = contains(found.text, " docker");
  seen.machine.has_container_toolkit = contains(found.text, " nvidia-");
}

}  // namespace strata
