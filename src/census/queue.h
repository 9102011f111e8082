#pragma once
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "catalog/catalog.h"
#include "census/reasons.h"
#include "census/survey.h"
#include "census/waits.h"
#include "model/harvest.h"
#include "model/report.h"

namespace strata {

struct JobTally {
  double jobs = 0;
  std::optional<double> gpus = 0;  // Empty if those of one job are unknown.

  void add(const ListedJob& job);
};

struct QueueShare {
  std::map<std::string, JobTally> by_state;
  Waits waits;  // Of the jobs that are ready to start.

  JobTally placed() const;
  JobTally pending() const;
};

// By "allocated", "free", "stranded", "unavailable" and "unknown".
using GpuStates = std::map<std::string_view, double>;

// The free GPUs of a node that lack the CPUs or memory to go with them, and which of those it is.
std::pair<double, std::string_view> stranded_on(const ListedNode& node);

// A survey, counted. It points into the survey.
struct Queue {
  struct Waiting {
    PendingReason reason;
    JobTally tally;
    Waits waits;
    std::vector<const ListedJob*> jobs;
  };

  explicit Queue(const Census& counted);

  const Census& survey;
  QueueShare all;
  std::map<std::string, QueueShare> partitions;
  std::map<std::string, QueueShare> accounts;
  std::map<std::tuple<std::string, std::string, std::string>, JobTally>
      cells;  // Partition, state, account.
  std::map<std::string, Waiting> reasons;
  GpuStates gpus;
  std::map<std::string, GpuStates> partition_gpus;
  std::map<std::string, double> node_states;
};

bool is_out_of_service(const ListedNode& node);

Report describe_queue(const Queue& queue, const Catalog& catalog);
void add_queue_readings(const Queue& queue, Harvest& out);
// In Prometheus's text format, under the names of prometheus-slurm-exporter.
std::string slurm_exporter_exposition_of(const Queue& queue);

}  // namespace strata
