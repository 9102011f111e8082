#pragma once
#include <map>
#include <set>
#include <string>

#include "history/scraped_job.h"

namespace strata {

struct ScrapedRecordings {
  std::map<std::string, std::string> texts;  // By the part's name.
  std::set<int> ranks;
  double step = 0;  // Between rows, but for those near the last step and the end.
};

// What the server has of a job, as the recordings that its agents would give.
Result<ScrapedRecordings> scraped_recordings_of(const Prometheus& server, const ScrapedJob& job);

}  // namespace strata
