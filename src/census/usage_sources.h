#pragma once
#include <optional>
#include <string>

#include "census/survey.h"
#include "census/usage.h"

namespace strata {

struct UsageSources {
  CensusOptions accounts;  // Its scheduler may be "none".
  std::optional<Prometheus> server;
  Reach reach;
  std::string agent_socket;  // Empty if no agent is to be asked.
};

// Asks the scheduler and the agents, and counts. An edge of the period that is 0 is that of the
// saved accounts. The report says what could not be had, and has no verdict if that is everything.
Result<Report> report_usage(const UsageSources& sources, UsageOptions options,
                            const Catalog& catalog, UsageOutputs wanted);

}  // namespace strata
