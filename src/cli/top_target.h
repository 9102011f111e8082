#pragma once
#include <string>

#include "top/target.h"

namespace strata {

// What the user said of what `top` is to watch.
struct TopRequest {
  std::string job;
  bool local = false;
  std::string root;
  Reach reach;
  bool may_ask = false;  // There is a terminal, on which to choose among jobs.
};

// Also settles `request.reach.via`. An error of the kind `system` means that there is nothing to
// see, and any other that the request is wrong.
Result<Target> choose_target(TopRequest& request);

// The only one, or the one that the user names when asked.
Result<Target> choose_among(std::vector<Target> jobs, bool may_ask);

// False only if the scheduler says so.
bool is_still_running(const Target& job, const KubeOptions& kube);

}  // namespace strata
