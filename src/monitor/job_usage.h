#pragma once
#include <array>
#include <deque>
#include <memory>
#include <string_view>
#include <vector>

#include "monitor/history.h"

// What the agent gives to `strata usage`.
namespace strata {

// The figures of a JobSummary that add up over time and nodes, and their series.
struct UsageFigure {
  std::string_view name;
  std::string_view series;
};
constexpr std::array<UsageFigure, 7> kUsageFigures = {{
    {"gpu_seconds", "strata_job_gpu_seconds_total"},
    {"gpu_busy_seconds", "strata_job_gpu_busy_seconds_total"},
    {"gpu_idle_seconds", "strata_job_gpu_idle_seconds_total"},
    {"gpu_unused_seconds", "strata_job_gpu_unused_seconds_total"},
    {"gpu_energy_joules", "strata_job_gpu_energy_joules_total"},
    {"read_bytes", "strata_job_read_bytes_total"},
    {"written_bytes", "strata_job_written_bytes_total"},
}};

// The jobs that held a GPU in a period, each with only those figures, and of them only the part
// that falls in it. An empty `user` stands for all.
Result<std::vector<JobSummary>> usage_in(const History& history, double since, double until,
                                         const std::string& user);

// Keeps the totals of jobs that held a GPU in the scrape for a while after their end. Otherwise a
// server would miss each job's last seconds, and all of a short one.
class EndedTotals {
 public:
  static constexpr double kSeconds = 120;
  static constexpr std::size_t kMostJobs = 256;

  // Takes each snapshot in turn, and gives it with those series.
  std::shared_ptr<const Snapshot> add_to(std::shared_ptr<const Snapshot> snapshot);

 private:
  std::deque<JobSummary> jobs_;
  std::shared_ptr<const Harvest> totals_;
};

}  // namespace strata
