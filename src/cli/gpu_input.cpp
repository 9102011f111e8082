#include "cli/gpu_input.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/sampling.h"
#include "qualify/survey.h"

namespace strata {

void GpuInput::add_options(std::vector<Option>& options) {
  options.insert(options.end(),
                 {{"--here", "", "The GPUs of this machine", &here_},
                  {"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR", &root_}});
}

const Result<std::vector<Gpu>>& GpuInput::gpus() const {
  if (!seen_) seen_ = look();
  return *seen_;
}

Result<std::vector<Gpu>> GpuInput::look() const {
  if (!paths.empty() && (here_ || !root_.empty()))
    return failure("--from reads saved files, so it does not go with --here or --root");
  auto found = checked_root(root_).and_then([&](const std::string& root) {
    return survey({.paths = paths, .look = {.root = root, .interval_seconds = 0}});
  });
  if (!found) return pass_on(found);
  std::erase_if(found->nodes, [](const Node& node) { return node.gpus.empty(); });
  if (found->nodes.size() > 1)
    return failure(fmt::format("{}: it shows the GPUs of {} nodes; give the files of one",
                               join(paths, ", "), found->nodes.size()));
  return found->nodes.empty() ? std::vector<Gpu>() : std::move(found->nodes.front().gpus);
}

}  // namespace strata
