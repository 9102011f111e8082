#pragma once
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "base/result.h"
#include "system/process.h"

namespace strata {

struct KubeOptions {
  std::string selector;
  std::string name_space;
  std::string context;
  std::string kubeconfig;
  std::string image;

  // Whether kubectl is installed and knows a cluster. Without one it would try localhost:8080.
  bool is_configured() const;
  // kubectl with these options, then `arguments`.
  std::vector<std::string> command(const std::vector<std::string>& arguments) const;
};

// Which nodes, and how to get to them.
struct Reach {
  std::vector<std::string> hosts;  // With kubectl, none means all that the selector picks.
  std::string via;                 // "ssh", "srun" or "kubectl".
  TaskLimits limits;
  std::string binary;  // To bring along; this program if empty.
  std::string ssh_config;
  KubeOptions kube;
  // With kubectl. The program runs in the host's root unless it is to be `in_image`, where it finds
  // that root, read-only, at kHostRoot. It can then write in `shared_folder`: a path of the host,
  // or "pvc:NAME", which it finds at kClaimFolder.
  bool in_image = false;
  std::string shared_folder;
};
constexpr std::string_view kHostRoot = "/host";
constexpr std::string_view kClaimFolder = "/claim";

// The nodes that `reach` means: its hosts, or with kubectl those that its selector picks.
Result<std::vector<std::string>> nodes_of(const Reach& reach);

struct HostOutcome {
  std::string host;
  Result<std::string> output;
  bool busy = false;    // The scheduler had no room on it.
  double ended_at = 0;  // Seconds since 1970; 0 if that is not known closely.
};
using HostVisitor = std::function<void(HostOutcome)>;

// Runs `strata ARGUMENTS` on each node, bringing the program where this version is not installed,
// and leaving nothing behind. `visit` is called once for each node. An error is one that concerns
// them all, or an interrupt.
Result<void> run_on_nodes(const Reach& reach, const std::vector<std::string>& arguments,
                          const HostVisitor& visit);

}  // namespace strata
