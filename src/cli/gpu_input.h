#pragma once
#include <optional>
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
  // Without `paths`, this machine's. They are looked at once, when first asked for.
  const Result<std::vector<Gpu>>& gpus() const;

  std::vector<std::string> paths;

 private:
  Result<std::vector<Gpu>> look() const;

  bool here_ = false;
  std::string root_;
  mutable std::optional<Result<std::vector<Gpu>>> seen_;
};

}  // namespace strata
