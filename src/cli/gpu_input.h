#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "model/devices.h"

namespace strata {

// The options that name one node's GPUs: --here, --root, and the caller's --from.
class GpuInput {
 public:
  void add_options(std::vector<Option>& options);
  bool is_given() const { return here_ || !root_.empty() || !paths.empty(); }
  // Without `paths`, this machine's.
  Result<std::vector<Gpu>> gpus() const;

  std::vector<std::string> paths;

 private:
  bool here_ = false;
  std::string root_;
};

}  // namespace strata
