#pragma once
#include <memory>
#include <string>
#include <vector>

#include "history/store.h"
#include "history/time_series.h"
#include "monitor/snapshot.h"

namespace strata {

struct SeriesQuery {
  StreamReader::Wanted wanted;
  double since = 0;
  double until = 0;
  double step = 1;
};

// Adds what is worth keeping of a snapshot to a stream, as one row.
void write_row(const Snapshot& snapshot, StreamWriter& writer);

// Keeps snapshots in a Store, from a thread of its own, so that a slow or full disk holds up no
// sample. What cannot be saved waits in memory, and queries find it there. Any thread may query.
class History {
 public:
  static constexpr std::size_t kMostPoints = 500000;  // In one answer.

  explicit History(Store store);
  History(const History&) = delete;
  History& operator=(const History&) = delete;
  ~History();

  void add(std::shared_ptr<const Snapshot> sample);
  // Why the last save failed, or that it hangs. Empty if all is well.
  std::string trouble() const;

  Result<std::vector<TimeSeries>> series(const SeriesQuery& query) const;
  // How far back it reaches; empty until its first save.
  std::optional<double> earliest() const;
  Result<std::vector<JobSummary>> jobs(const JobQuery& query) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace strata
