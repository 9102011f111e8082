#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "deploy/bundle.h"

// What the files that run the two agents, and those that scrape them, must agree on.
namespace strata {

constexpr std::uint16_t kNodeAgentPort = 19743;
constexpr std::uint16_t kSchedulerAgentPort = 19744;

struct AgentExtras {
  std::vector<std::string> node;
  std::vector<std::string> scheduler;
};
// Gives each --compat to the agent that knows it, and the node's agent what followed "--".
Result<AgentExtras> agent_extras(const DeployRequest& request);

// The agents' namespace on Kubernetes.
Result<std::string> agent_namespace(const DeployRequest& request);

}  // namespace strata
