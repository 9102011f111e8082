#pragma once
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/config.h"
#include "census/observed.h"
#include "census/runs.h"
#include "census/waits.h"
#include "model/report.h"

namespace strata {

// Of one job or many, within the period. A sum is of the jobs for which it is known.
struct Spending {
  using Amount = std::optional<double>;

  double jobs = 0;
  Amount allocated_hours;  // These are hours of whole GPUs.
  Amount used_hours;
  Amount idle_hours;
  Amount lost_hours;
  std::array<double, kLayers.size() + 1> lost_by_layer{};  // The last is of no known layer.
  Amount gpu_energy_joules;
  Amount node_energy_joules;
  Amount read_bytes;
  Amount written_bytes;
  Amount wait_seconds;
  Amount cost;
  Amount idle_cost;
  Amount energy_cost;

  void add(const Spending& more);
  // Allocated, and neither known to be used nor idle.
  Amount unmeasured_hours() const;
};

struct UsageRow {
  std::string key;  // The account, user or job's id. Empty if unknown.
  Spending spending;
  Waits waits;
  // Of a job:
  std::string name;
  std::string user;
  std::string account;
  std::string state;
  double wasted_hours = 0;
  std::string waste;  // Why, in words.
};

struct UsageOptions {
  Period period;
  std::string by;                     // "account", "user" or "job".
  std::vector<std::string> accounts;  // If there are any of either, only those count.
  std::vector<std::string> users;
  Prices prices;
};

struct Usage {
  UsageRow total;
  std::vector<UsageRow> rows;      // The largest first.
  std::vector<UsageRow> wasteful;  // Likewise.
  std::uint64_t jobs_without_gpus = 0;
  std::uint64_t jobs_without_accounts = 0;  // Which only the agents know.
  double unpriced_hours = 0;
};

// `listed_at` is when the runs that have no end were last known to run.
Usage count_usage(Runs& runs, double listed_at, const Observed& observed, const Catalog& catalog,
                  const UsageOptions& options);

// What is dear for a million jobs is made only when it is wanted.
struct UsageOutputs {
  bool json = false;
  bool csv = false;
};
Report describe_usage(const Usage& usage, const UsageOptions& options, UsageOutputs wanted);

}  // namespace strata
