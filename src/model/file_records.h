#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/devices.h"
#include "model/event.h"
#include "model/flight_dump.h"
#include "model/io_counters.h"
#include "model/listing.h"
#include "model/machine.h"
#include "model/nccl_run.h"
#include "model/nccl_setup.h"
#include "model/node_signals.h"
#include "model/series.h"
#include "model/trace.h"

namespace strata {

// Where a job's processes ran, as far as a file tells.
struct Placement {
  std::set<std::string, std::less<>> hosts;
  std::map<int, std::string> rank_hosts;
  std::map<int, std::string> task_hosts;
  std::optional<int> ranks;
  bool tasks_are_ranks = true;  // Until the file shows a task that started ranks of its own.
};

struct Progress {
  Moment at;
  std::int64_t step = 0;
};

struct FabricRecords;

// All that one file holds.
struct FileRecords {
  std::string path;
  std::vector<std::string_view> formats;  // String literals. The first describes the file best.
  std::vector<Event> events;              // By line.
  std::vector<Series> series;
  std::vector<NcclRun> nccl_runs;
  std::vector<Gpu> gpus;
  std::vector<Port> ports;
  std::vector<IoCounters> storage;
  std::vector<Machine> machines;  // One for each host that the file describes.
  std::optional<NcclSetup> nccl;
  std::optional<FlightDump> flight_dump;
  std::optional<Trace> trace;
  std::optional<NodeSignals> signals;
  std::shared_ptr<FabricRecords> fabric;
  Listing listing;
  Placement placement;
  std::set<std::string> job_ids;

  std::uint64_t training_records = 0;
  bool has_reward = false;  // Reinforcement learning, whose loss need not fall.
  std::optional<Progress> first_progress;
  std::optional<Progress> last_progress;
  Timestamp first_time;  // These two leave out the kernel's lines, which are not the job's.
  Moment last_timed;
  Timestamp full_date;  // Of any line that states its year.

  std::vector<std::string> problems;  // Parts that could not be read, each "line N: cause".

  const Series* find_series(std::string_view name) const;
  bool has_format(std::string_view name) const;
};

Value to_value(const FileRecords& file);

}  // namespace strata
