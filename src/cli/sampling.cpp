#include "cli/sampling.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/number_input.h"
#include "system/files.h"

namespace strata {

Result<std::string> checked_root(const std::string& typed) {
  if (!typed.empty() && !is_folder(typed + "/sys") && !is_folder(typed + "/proc"))
    return failure(fmt::format("--root {}: it holds neither sys nor proc", typed));
  return typed.empty() || absolute_path(typed) == "/" ? "" : absolute_path(typed);
}

void Sampling::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--interval", "SECONDS", "The time between samples (1)", &interval_},
       {"--timeout", "SECONDS", "The deadline of each collector (5)", &timeout_},
       {"--dcgm-exporter", "URL", "Take SM activity from it, for GPUs before Hopper", &dcgm_},
       {"--node-name", "NAME", "The scheduler's name for this node (its host name)", &node_},
       {"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR", &root_}});
}

Result<void> Sampling::apply(SamplerOptions& options, double& interval_seconds) const {
  const auto root = checked_root(root_);
  if (!root) return pass_on(root);
  if (dcgm_.starts_with("https:")) return failure("--dcgm-exporter takes a plain http:// address");
  options.root = *root;
  options.node = node_.empty() ? node_name(options.root) : node_;
  const bool has_path = contains(contains(dcgm_, "://") ? after(dcgm_, "://") : dcgm_, "/m");
  if (!dcgm_.empty())
    options.dcgm_url = dcgm_ + (has_path ? "" : dcgm_.ends_with('/') ? "metrics" : "/metrics");
  return set_seconds("--interval", interval_, interval_seconds).and_then([&] {
    return set_seconds("--timeout", timeout_, options.timeout_seconds);
  });
}

}  // namespace strata
