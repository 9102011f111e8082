#pragma once
#include <string>
#include <vector>

#include "evidence/gather.h"
#include "inquest/job_record.h"
#include "model/report.h"

namespace strata {

// All that could be found of a job.
struct Dossier {
  std::vector<std::string> paths;  // Of files and folders here.
  std::vector<FetchedFile> fetched;
  std::vector<Skipped> unseen;
};

struct InquestOptions {
  Reach reach;  // Without `via`, as the scheduler allows.
  bool enters_nodes = true;
  double look_seconds = 5;
  std::string agent_socket = "/var/lib/strata/agent.sock";
};

Dossier collect_dossier(const JobRecord& job, InquestOptions options);

// Adds what was out of reach, and how the scheduler says that the job ended, if its output does
// not.
void add_job_to_evidence(Evidence& evidence, const JobRecord& job, const Dossier& dossier);
void add_job_record(Report& report, const JobRecord& job);

// A .tar.gz that `diagnose` reads. What is too large to go in is added to `left_out`.
std::string bundle_of(const Dossier& dossier, const std::string& folder,
                      std::vector<Skipped>& left_out);

}  // namespace strata
