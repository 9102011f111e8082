#pragma once
#include <deque>
#include <map>
#include <set>
#include <string>

#include "model/steady_counter.h"
#include "monitor/fault_watch.h"
#include "monitor/snapshot.h"

namespace strata {

// Ties devices to jobs, and keeps each job's totals.
class Ledger {
 public:
  static constexpr std::size_t kMostRemembered = 128;

  // A job that comes back, after a restart or between two of its steps, goes on from its summary.
  void remember(JobSummary summary);

  // Sets the snapshot's jobs, and adds the series that join them to its devices. `listed` is null
  // when the jobs could not be read: none has then ended, and none is charged.
  void settle(const Harvest* listed, double elapsed, Snapshot& snapshot);
  // Takes the readings that the judge has made of the settled snapshot.
  void note_findings(const Harvest& verdicts);

 private:
  struct Account {
    JobSummary summary;
    std::map<std::string, double, std::less<>> earlier;  // Of processes that are gone.
    std::set<std::string> used_gpus;
    bool was_alone = false;
  };
  struct Devices;

  Account& open(const RunningJob& job);
  Devices read_devices(const Snapshot& snapshot);
  static void charge_gpus(Account& account, const RunningJob& job, const Devices& devices,
                          const std::set<std::size_t>& held, Harvest& out);
  static void charge_node(Account& account, const Devices& devices, Harvest& out);
  static void note_faults(JobSummary& summary, const std::vector<FaultWatch::Fault>& faults,
                          double time);
  static void copy_figure(Account& account, const Reading& reading);

  std::map<std::pair<std::string, std::string>, Account> accounts_;
  FaultWatch fault_watch_;
  std::deque<JobSummary> remembered_;
  std::map<std::string, SteadyCounter> counters_;  // Of the last snapshot, by series.
};

}  // namespace strata
