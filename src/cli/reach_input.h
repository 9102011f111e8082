#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "remote/remote.h"

namespace strata {

// The options that name other nodes, and the way to them.
class ReachInput {
 public:
  void add_options(std::vector<Option>& options);
  // Its `via` is empty if this machine is meant. The caller sets `limits.seconds`.
  Result<Reach> reach() const;

 private:
  Reach given_;
  std::vector<std::string> hostlists_;
  std::string parallel_ = "64";
};

}  // namespace strata
