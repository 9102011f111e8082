#pragma once
#include <string>
#include <vector>

#include "census/survey.h"
#include "monitor/service.h"

namespace strata {

// One scrape. If the scheduler cannot be asked, it says so, and its first line is a comment of why.
Result<std::string> scheduler_exposition(const CensusOptions& options, bool as_slurm_exporter);
bool is_scheduler_up(std::string_view exposition);

// Serves the latest scrape until it is told to stop. A child, `strata ARGUMENTS`, makes one at each
// interval, so that the memory of a large queue is given back.
Result<void> run_scheduler_agent(const Doors& doors, std::string_view scheduler,
                                 const std::vector<std::string>& arguments,
                                 double interval_seconds);

}  // namespace strata
