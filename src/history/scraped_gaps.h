#pragma once
#include <set>
#include <string>
#include <vector>

#include "history/scraped_job.h"
#include "model/finding.h"

// What a server lacks of a job. Any of it keeps a report from being a pass.
namespace strata {

// Times at which its nodes were not scraped, and its start, if that is before the server's data.
Result<std::vector<Skipped>> find_scrape_gaps(const Prometheus& server, const ScrapedJob& job);

// Nodes that were never scraped: those that the scheduler names, or else those that a hole among
// the `ranks` that were seen betrays.
std::vector<Skipped> find_unscraped_nodes(const ScrapedJob& job, const std::set<int>& ranks);

}  // namespace strata
