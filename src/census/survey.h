#pragma once
#include <functional>
#include <string>
#include <vector>

#include "census/period.h"
#include "model/finding.h"
#include "model/listing.h"
#include "remote/remote.h"

namespace strata {

struct CensusOptions {
  std::vector<std::string> paths;  // Saved output, in place of the scheduler.
  std::string scheduler;           // Empty for the one that is here.
  KubeOptions kube;
};

// All that was listed, with each node once.
struct Census {
  Listing listing;
  double time = 0;  // Of saved output, the latest that it mentions; 0 if that is none.
  std::vector<Skipped> skipped;
  bool has_all_answers = true;
  bool is_partial = false;  // A file, a row or an answer could not be read.
};

// In both, an error of the kind `system` means that the scheduler could not be asked.

// The jobs that wait or run, each once, and the nodes.
Result<Census> survey_queue(const CensusOptions& options);
// Hands over the runs of a period, and maybe others, as they are read.
Result<Census> survey_accounts(const CensusOptions& options, Period period,
                               const std::function<void(ListedJob)>& on_job);

// "Slurm" for "slurm".
std::string_view scheduler_title(std::string_view scheduler);

}  // namespace strata
