#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/labels.h"

namespace strata {

// One number of one series, at one time. data/metrics.yaml lists the names.
struct Reading {
  std::string_view name;  // Lasts as long as the program.
  std::string labels;
  double value = 0;
};

// A GPU, or one MIG instance of it.
struct WatchedGpu {
  std::string uuid;
  std::string name;
  std::string pci;
  std::string vendor;
  int index = 0;  // In PCI order, among those that this process may open.
  std::optional<int> minor;
  std::string instance;                     // Its number. Empty for a whole GPU.
  std::string profile;                      // Of an instance: "1g.10gb".
  std::vector<std::string> instance_uuids;  // One for each compute instance.
  double share = 1;                         // Of the GPU's memory. 0 for a GPU that is divided.
  std::map<int, std::optional<double>> processes;  // Their memory, by pid.
  std::set<int> mps_clients;                       // Those of them that go through MPS.
  bool is_silent = false;  // Its driver does not answer, and this is the last that it said.
  std::string labels;      // Those of its series.
};

struct RunningJob {
  std::string scheduler;  // "slurm", "pbs", "kubernetes", "docker", or "none" under `record`.
  std::string id;
  std::string user;
  std::string account;
  bool verified = false;  // The account comes from the scheduler, and not from the job.
  std::map<std::string, std::string> details;  // "name", "partition", "array_job_id", "pod", ...
  std::optional<unsigned> uid;
  double started = 0;  // Its first process that was seen on this node, in seconds since 1970.
  std::vector<int> pids;
  // Its GPUs, as the scheduler says and as the job itself does. monitor/attribution.cpp has the
  // forms.
  std::vector<std::string> granted;
  std::vector<std::string> claimed;
  std::string log_folder;              // Where a container runtime, or `record`, keeps its output.
  std::set<std::string> copied_files;  // Whose part in the job is in that folder.
  std::string labels;                  // job_id, user and account.
  std::map<int, std::vector<int>> rank_pids;  // The main process first.

  bool is_container() const { return scheduler == "kubernetes" || scheduler == "docker"; }
};

struct WatchedMount {
  std::string path;
  std::string type;
  std::string source;
  std::string device;  // "MAJOR:MINOR", which mounts of one superblock share. May be empty.
  std::string labels;
};

// An inference server, as its last probe found it.
struct WatchedEndpoint {
  std::string labels;
  std::string trouble;  // "refused", "timeout", "error" or "stalled". Empty if it serves.
};

// All so far, by PCI address.
struct Xids {
  std::map<std::pair<std::string, int>, double> counts;  // And by code.
  std::map<std::string, int> latest;

  void add(const std::string& pci, int code) {
    ++counts[{pci, code}];
    latest[pci] = code;
  }
};

// What one source gave at one time.
struct Harvest {
  std::vector<Reading> readings;
  std::vector<WatchedGpu> gpus;
  std::vector<RunningJob> jobs;
  std::size_t unlisted_jobs = 0;  // Other people's, under `record`.
  std::vector<WatchedMount> mounts;
  std::vector<WatchedEndpoint> endpoints;
  Xids xids;

  // An unknown value makes no reading.
  void add(std::string_view name, std::string labels, std::optional<double> value) {
    if (value) readings.push_back({name, std::move(labels), *value});
  }
};

// Something that is read again and again. `read` may hang. Calls never overlap, but they come on
// any thread. What the machine does not have is no error.
class SignalSource {
 public:
  SignalSource() = default;
  SignalSource(const SignalSource&) = delete;
  SignalSource& operator=(const SignalSource&) = delete;
  virtual ~SignalSource() = default;
  virtual Result<void> read(Harvest& out) = 0;
};

}  // namespace strata
