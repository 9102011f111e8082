#pragma once
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/timestamp.h"
#include "base/value.h"

// What a scheduler lists. An empty field is unknown.
namespace strata {

// One run of a job, or its wait for one.
struct ListedJob {
  enum class Kind : std::uint8_t {
    job,
    step,     // Listed without its job.
    whole,    // A PBS array or Kueue Workload, for which its parts stand if they are listed.
    service,  // A pod that only takes room on its node.
  };
  Kind kind = Kind::job;
  std::string id;      // As people write it, such as "70_1".
  std::string own_id;  // As the agent has it, such as "72".
  std::string whole;   // What it is, or is a part of.
  std::string name;
  std::string user;
  std::string account;
  std::string partition;
  std::string state;   // Slurm's word in lower case, whatever the scheduler.
  std::string reason;  // Why it waits, in the scheduler's words.
  std::string node_list;
  std::string gpu_type;
  std::int64_t tasks = 1;  // Of an array that is listed as one. The amounts are of each.
  std::optional<double> gpus;
  std::optional<double> whole_gpus;  // In which a MIG instance counts as its share.
  std::optional<double> cpus;
  std::optional<double> memory_bytes;
  Timestamp submitted;
  Timestamp eligible;
  Timestamp started;  // These two are never forecasts.
  Timestamp ended;
  std::optional<double> elapsed_seconds;
  std::optional<double> node_energy_joules;
  std::optional<double> read_bytes;
  std::optional<double> written_bytes;

  // Whether it has its nodes now.
  bool is_placed() const;
  bool has_ended() const { return !state.empty() && state != "pending" && !is_placed(); }
};

struct ListedNode {
  std::string name;
  // "idle", "mixed", "allocated", "draining", "drained", "down", "maintenance", "reserved" or
  // "powered_down".
  std::string state;
  std::string reason;
  std::set<std::string> partitions;
  std::optional<double> gpus;
  std::optional<double> gpus_allocated;
  std::optional<double> cpus;
  std::optional<double> cpus_allocated;
  std::optional<double> memory_bytes;
  std::optional<double> memory_allocated_bytes;

  bool takes_jobs() const;
  // "idle", "mixed" or "allocated", by its amounts.
  std::string load() const;
};

struct ListedPartition {
  std::string name;
  std::string state;
  std::string node_list;
  std::optional<double> gpus;
};

struct Listing {
  std::string_view scheduler;  // "slurm", "pbs" or "kubernetes". Empty if nothing is listed.
  bool lists_jobs = false;     // Even if there are none.
  bool lacks_header = false;   // So only some of its columns were read.
  std::vector<ListedJob> jobs;
  std::vector<ListedNode> nodes;
  std::vector<ListedPartition> partitions;
  Timestamp latest;  // It was made at this time or later.

  void note_time(Timestamp time);
};

inline bool is_same(const ListedNode& a, const ListedNode& b) { return a.name == b.name; }
// What `fresh` knows replaces what `old` does, and their partitions are joined.
void overlay(ListedNode& old, const ListedNode& fresh);

// An integer if it is one.
Value amount_value(std::optional<double> amount);
// Adds `more` if it is known.
inline void add_amount(std::optional<double>& sum, std::optional<double> more) {
  if (more) sum = sum.value_or(0) + *more;
}

Value to_value(const ListedJob& job);
Value to_value(const ListedNode& node);
Value to_value(const ListedPartition& partition);

}  // namespace strata
