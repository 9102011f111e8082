#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "census/survey.h"
#include "evidence/collector.h"

namespace strata {

// The one that is named, or else whose commands are installed. Empty if there is none.
std::string_view scheduler_here(const CensusOptions& options);

// Runs the scheduler's commands for the accounts of a period, or else for its queue and nodes, and
// has `collector` read their output. It fails if the jobs cannot be listed, and returns whether
// the other commands answered too.
Result<bool> ask_scheduler(std::string_view scheduler, const KubeOptions& kube,
                           std::optional<Period> period, Collector& collector);

}  // namespace strata
