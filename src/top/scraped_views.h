#pragma once
#include <map>
#include <string>
#include <vector>

#include "history/scraped_job.h"
#include "top/node_view.h"

namespace strata {

// By the part's name: a view for each scrape of the `seconds` up to `until`, or of 60 of them.
// Their times are the server's.
Result<std::map<std::string, std::vector<NodeView>>> scraped_views_of(const Prometheus& server,
                                                                      const ScrapedJob& job,
                                                                      double until, double seconds);

}  // namespace strata
