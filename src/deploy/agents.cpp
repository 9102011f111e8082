#include "deploy/agents.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace strata {

Result<AgentExtras> agent_extras(const DeployRequest& request) {
  AgentExtras extras;
  for (const std::string& tool : request.compat) {
    if (!is_one_of(tool, {"dcgm", "dcgm-exporter", "slurm-exporter"}))
      return failure(fmt::format("--compat takes dcgm or slurm-exporter, not \"{}\"", tool));
    (tool == "slurm-exporter" ? extras.scheduler : extras.node).push_back("--compat=" + tool);
  }
  extras.node.insert(extras.node.end(), request.passed_on.begin(), request.passed_on.end());
  return extras;
}

Result<std::string> agent_namespace(const DeployRequest& request) {
  // The agent takes no pod of a "*-system" namespace for a job, unless it has a GPU.
  std::string name = request.name_space.empty() ? "strata-system" : request.name_space;
  const auto fits = [](char c) { return (is_alnum(c) && !is_upper(c)) || c == '-'; };
  if (name.size() <= 63 && std::ranges::all_of(name, fits) && name[0] != '-' && name.back() != '-')
    return name;
  return failure(fmt::format("--namespace: \"{}\" is not the name of a namespace", name));
}

}  // namespace strata
