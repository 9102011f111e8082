#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "monitor/sampler.h"

namespace strata {

// The folder of --root as an absolute path; empty for this machine's own.
Result<std::string> checked_root(const std::string& typed);

// The options that `agent` and `record` share.
class Sampling {
 public:
  void add_options(std::vector<Option>& options);
  Result<void> apply(SamplerOptions& options, double& interval_seconds) const;

 private:
  std::string interval_;
  std::string timeout_;
  std::string dcgm_;
  std::string node_;
  std::string root_;
};

}  // namespace strata
