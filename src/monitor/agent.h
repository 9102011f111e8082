#pragma once
#include <memory>
#include <optional>
#include <string>

#include "monitor/routes.h"
#include "monitor/sampler.h"

namespace strata {

struct AgentOptions {
  SamplerOptions sampler;
  double interval_seconds = 1;
  bool as_dcgm = false;
  Doors doors;
  std::string state_folder;
  double history_bytes = 0;
};

// Samples and serves until SIGINT, SIGTERM or SIGHUP. It tells of itself on standard error.
Result<void> run_agent(const AgentOptions& options);

// Two samples, since activity is measured between them. Gives the second.
std::shared_ptr<const Snapshot> sample_once(const SamplerOptions& options);

}  // namespace strata
