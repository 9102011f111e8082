#pragma once
#include <string>
#include <vector>

#include "catalog/hardware.h"
#include "remote/remote.h"

namespace strata {

// GKE makes flex-start nodes only for a workload that waits for them, and keeps them while it runs.
// This is such a workload, which does nothing.
class NodeHolder {
 public:
  explicit NodeHolder(KubeOptions kube);
  NodeHolder(const NodeHolder&) = delete;
  NodeHolder& operator=(const NodeHolder&) = delete;
  ~NodeHolder() { release(); }

  // Gives the nodes' names once all are there.
  Result<std::vector<std::string>> hold(const Profile& profile, int nodes, double hold_seconds,
                                        double queue_seconds);
  void release();

 private:
  KubeOptions kube_;
  std::string name_;
  bool exists_ = false;
};

}  // namespace strata
