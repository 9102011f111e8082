#pragma once
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "layers/scheduler/signals/sources.h"
#include "monitor/crew.h"
#include "monitor/ledger.h"
#include "monitor/live_judge.h"
#include "monitor/outage_watch.h"
#include "monitor/snapshot.h"

namespace strata {

struct SamplerOptions {
  std::string root;
  std::string node;
  double timeout_seconds = 5;  // A collector that takes longer has failed.
  std::string dcgm_url;
  std::vector<std::string> inference_urls;
  double inference_period_seconds = 5;
  std::function<WrappedJob()> wrapped;  // Under `record`.
  // Under `top`: what lists the one job. Sources that `top` does not show are then left out.
  std::function<std::unique_ptr<SignalSource>()> only_job;
};

// The node's name, as its kernel has it.
std::string node_name(const std::string& root);

// Reads all sources, and makes one snapshot of what they gave.
class Sampler {
 public:
  // Of the wait in a sample, the part for the collectors of jobs and mounts, which come last.
  static constexpr double kShareOfJobs = 0.3;

  explicit Sampler(SamplerOptions options);

  // Waits at most `seconds` for the collectors. What one gives later is in the next snapshot, and
  // until its deadline its last harvest stands.
  std::shared_ptr<Snapshot> sample(double seconds);

  Ledger& ledger() { return ledger_; }

 private:
  struct Collector;
  using Collectors = std::map<std::string, std::shared_ptr<Collector>>;

  std::shared_ptr<Collector> make(std::string labels, double period,
                                  std::unique_ptr<SignalSource> source) const;
  // Those that `record` wraps are on this machine, wherever the devices are.
  std::string root_of_processes() const { return options_.wrapped ? "" : options_.root; }
  void run(std::initializer_list<const Collectors*> groups, double seconds);
  void follow_jobs(const Harvest* jobs);
  void follow_mounts(const Harvest* mounts);
  void retire(Collectors& old);
  void add_dcgm(const Harvest& dcgm, const Snapshot& snapshot, Harvest& out) const;
  void add_xids(const Snapshot& snapshot, Harvest& out);

  SamplerOptions options_;
  Collectors fixed_;                               // By name.
  Collectors models_;                              // By job.
  Collectors probes_;                              // By mount.
  std::vector<std::shared_ptr<Collector>> stuck_;  // Of jobs and mounts that are gone.
  Ledger ledger_;
  LiveJudge judge_;
  OutageWatch outages_;
  std::shared_ptr<const Harvest> last_nvidia_;  // A job still holds its GPUs while they hang.
  Xids xids_;
  std::map<std::string, std::string> gpu_labels_;  // Of each that was ever seen, by PCI address.
  std::optional<double> sampled_at_;
  Crew crew_;
};

}  // namespace strata
