#pragma once
#include <cstdint>
#include <deque>
#include <functional>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "census/period.h"
#include "model/listing.h"

namespace strata {

// One run of a job, small enough to hold by the million. An unknown amount is negative.
struct JobRun {
  struct Kind {
    std::string user;
    std::string account;
    std::string partition;
    std::string gpu_type;
    std::string state;
  };
  std::string_view id;
  std::string_view own_id;
  std::string_view name;
  const Kind* kind = nullptr;
  double start = 0;
  double end = 0;  // 0 while it runs.
  double gpus = -1;
  float elapsed = -1;
  float wait = -1;
  double node_energy_joules = -1;
  double read_bytes = -1;
  double written_bytes = -1;
};

// The runs that a scheduler's accounts list.
class Runs {
 public:
  // What has never had nodes is left out.
  void add(const ListedJob& job);
  // Visits the runs of each job, the first first, and a run that was listed twice once.
  void for_each_job(const std::function<void(std::span<const JobRun>)>& visit);

  bool has_gpus() const { return has_gpus_; }
  // From the first start to the last end; empty without runs.
  std::optional<Period> span() const { return span_; }
  // These two are of steps that do not follow their job, once `for_each_job` has run.
  std::size_t jobs_with_only_steps() const { return jobs_of_lone_steps_.size(); }
  std::uint64_t jobs_apart_from_steps = 0;
  std::uint64_t undated = 0;

 private:
  std::string_view keep(std::string_view text);
  void add_run(const ListedJob& job);

  std::deque<JobRun> runs_;
  std::pmr::monotonic_buffer_resource texts_;
  std::unordered_map<std::string, JobRun::Kind> kinds_;
  std::string key_;
  std::vector<ListedJob> wholes_;
  std::unordered_set<std::string> wholes_with_parts_;
  std::unordered_set<std::string> jobs_of_lone_steps_;
  std::optional<Period> span_;
  bool has_gpus_ = false;
};

}  // namespace strata
