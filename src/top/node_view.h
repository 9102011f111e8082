#pragma once
#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/value.h"
#include "model/finding.h"

namespace strata {

using CpuSet = std::set<int>;

// The series whose sums over all devices are shown as rates.
inline constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kRateFigures = {{
    {"strata_network_sent_bytes_total", "network_sent_bytes_per_second"},
    {"strata_network_received_bytes_total", "network_received_bytes_per_second"},
    {"strata_storage_read_bytes_total", "storage_read_bytes_per_second"},
    {"strata_storage_written_bytes_total", "storage_written_bytes_per_second"},
    {"strata_job_read_bytes_total", "job_read_bytes_per_second"},
    {"strata_job_written_bytes_total", "job_written_bytes_per_second"},
}};

// A process that does the job's work, with those that it started.
struct RankView {
  int pid = 0;
  std::optional<int> number;  // As its launcher says.
  std::string step;           // Numbers begin again in each of Slurm's steps.
  std::string program;
  int threads = 0;
  std::optional<int> declared_threads;  // By OMP_NUM_THREADS, or RELION's --j.
  std::optional<double> cores;          // CPU time per second.
  double busy_threads = 0;              // Those that run or wait to, and shares of the others.
  CpuSet cpus;                          // Where its main and busy threads may run.
  CpuSet running_on;
  double resident_bytes = 0;
  std::map<int, double> numa_bytes;
  std::set<int> gpus;       // Their indexes. It keeps them while it rests.
  std::optional<bool> mps;  // Empty without a GPU, or where NVML does not tell.
  bool rests_gpus = false;  // RELION with --gpu, which uses them only in some phases.
  std::string plan;         // As launch/outline.h has it.
  CpuSet planned_cpus;
  std::optional<int> cpu_count;  // In a scraped view, in place of `cpus`.

  // "rank 3", or else "pid 4711".
  std::string label() const;
};

// A GPU or a MIG instance.
struct GpuView {
  int index = 0;      // Its place among those that can be seen, in PCI order.
  std::string label;  // As nvidia-smi numbers it in the job: "2", or "2/1" for an instance.
  std::string uuid;
  std::string name;
  std::string vendor;
  std::optional<int> socket;
  bool is_held = false;  // By the job.
  std::optional<double> utilization;
  std::optional<double> memory_used_bytes;
  std::optional<double> memory_total_bytes;
  std::optional<double> watts;
  std::optional<double> limit_watts;
  std::vector<int> pids;       // All on it, also those that this user cannot see.
  int unlisted_processes = 0;  // In a scraped view, in place of `pids`.

  std::size_t processes() const {
    return pids.size() + static_cast<std::size_t>(unlisted_processes);
  }
};

// What a node says of one job, or of itself, at one time.
struct NodeView {
  struct Core {
    int socket = 0;
    std::vector<int> cpus;
  };

  std::string name;
  double time = 0;                    // On the node's own steady clock.
  std::optional<double> job_seconds;  // Since the first of the job's processes started here.
  int processes = 0;
  std::vector<Core> cores;  // By socket.
  CpuSet allocated;         // The job's cpuset, or else all.
  int capacity = 0;         // How many of them the job was given.
  std::optional<int> granted_gpus;
  std::vector<RankView> ranks;
  std::vector<GpuView> gpus;
  // Rates such as "network_sent_bytes_per_second", and the latest "loss", "step" and
  // "step_seconds".
  std::map<std::string, double, std::less<>> figures;
  std::vector<Skipped> skipped;
  // Made of the agent's metrics, which know no cores, threads or pids, and only numbered ranks.
  bool is_scraped = false;

  std::optional<double> figure(std::string_view key) const;
  // Whether no process does the job's work.
  bool is_vacant() const;
  // Whether it may run on only a part of the job's CPUs.
  bool is_pinned(const RankView& rank) const;
  std::set<int> sockets_of(const CpuSet& cpus) const;
  std::size_t ranks_on(const GpuView& gpu) const;
};

// The form in which a node sends it, and in which --json shows it.
Value to_value(const NodeView& view);
NodeView node_view_in(const Value& object);

// Adds what the scheduler says that the job has on the node, where the node cannot see that.
void apply_grant(NodeView& view, std::optional<int> cpus, std::optional<int> gpus);

}  // namespace strata
