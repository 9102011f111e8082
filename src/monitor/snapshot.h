#pragma once
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/value.h"
#include "model/harvest.h"

namespace strata {

// What a job has come to on this node.
struct JobSummary {
  RunningJob job;  // Without its pids and the names of its GPUs.
  double last_seen = 0;
  std::map<std::string, bool> gpus;  // By UUID, and "/INSTANCE": whether it is shared, or last was.
  bool is_alone = false;
  std::map<std::string, double, std::less<>> figures;  // docs/agent.md lists them.
  std::string throughput_unit;
  std::map<std::string, double> faults;  // When it last met one, by layer.
  std::set<std::string> findings;        // The rules that its signals have broken.

  std::optional<double> figure(std::string_view name) const;
  // The busy share of the time in which it had a GPU to itself.
  std::optional<double> gpu_utilization() const;
};
Value to_value(const JobSummary& summary);
JobSummary summary_in(const Value& object);
void add_fault_times(const JobSummary& summary, Harvest& out);

// The node at one time.
struct Snapshot {
  double time = 0;
  std::string node;
  std::vector<std::shared_ptr<const Harvest>> harvests;
  std::vector<WatchedGpu> gpus;
  std::vector<JobSummary> jobs;
  std::vector<JobSummary> ended;              // Since the last snapshot.
  std::map<std::string, std::string> errors;  // By the labels of the collector that failed.

  template <typename Visit>
  void for_each(Visit visit) const {
    for (const auto& harvest : harvests) {
      for (const Reading& reading : harvest->readings) visit(reading);
    }
  }
  std::optional<double> find(std::string_view name, std::string_view labels) const;
};

// Whom a reply is for. An operator sees every job.
struct Viewer {
  std::optional<std::string> user;

  bool sees(const RunningJob& job) const { return !user || job.user == *user; }
  bool sees_series(std::string_view labels) const;
};

}  // namespace strata
