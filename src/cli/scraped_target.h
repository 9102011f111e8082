#pragma once
#include <string>

#include "cli/top_target.h"
#include "top/scraped_session.h"

namespace strata {

// The id by which the agents know a job: on Kubernetes, "NAMESPACE/NAME".
std::string scraped_id_of(const std::string& typed, const KubeOptions& kube);

// As `choose_target`, but among the server's jobs. A scheduler here only adds nodes that it lacks.
Result<ScrapedWatch> choose_scraped_target(const Prometheus& server, const TopRequest& request);

}  // namespace strata
