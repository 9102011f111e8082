#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/reach_input.h"
#include "qualify/check.h"

namespace strata {

// The options that say which nodes to look at, and how.
class NodeInput {
 public:
  void add_file_options(std::vector<Option>& options);
  void add_options(std::vector<Option>& options);
  // With the check commands of `profile`, if there is one.
  Result<Sources> sources(const std::optional<Profile>& profile) const;

 private:
  Sources given_;
  ReachInput reach_;
  std::string timeout_ = "30";
  std::string interval_ = "1";
};

}  // namespace strata
