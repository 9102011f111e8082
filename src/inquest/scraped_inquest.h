#pragma once
#include <optional>
#include <string>
#include <vector>

#include "history/scraped_job.h"
#include "inquest/dossier.h"

namespace strata {

// A job's signals from a server that scrapes the agents, in place of entering its nodes.
struct ScrapedInquest {
  std::string server;
  ScrapedJob job;
  // The scheduler's, or what the server can tell in its place.
  JobRecord record;
  bool is_scheduled = false;
  std::vector<FetchedFile> recordings;
  std::vector<Skipped> gaps;
  double step_seconds = 0;
};

// `record` is what a scheduler here knows by that id. An error of the kind `system` means that
// there is nothing to see.
Result<ScrapedInquest> ask_server(const Prometheus& server, const std::string& id,
                                  std::optional<JobRecord> record);

// With what the scheduler's record leads to. Nodes are entered only if `options.reach` says how.
Dossier collect_dossier(ScrapedInquest& inquest, InquestOptions options);

// As `add_job_record`. With gaps, a pass becomes no verdict.
void add_scraped_job(Report& report, const ScrapedInquest& inquest);

}  // namespace strata
