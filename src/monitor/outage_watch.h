#pragma once
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "monitor/fault_watch.h"
#include "monitor/snapshot.h"

namespace strata {

// Counts the time in which each inference endpoint is down, by its cause.
class OutageWatch {
 public:
  // Adds its series to `snapshot`.
  void look(Snapshot& snapshot);

 private:
  struct Record {
    double watched_seconds = 0;
    std::map<std::string, double> down_seconds;  // By cause.
    std::string cause;                           // Of the outage that goes on, if one does.
  };
  std::string_view fault_of_node(const Snapshot& snapshot, double now);

  std::map<std::string, Record> records_;  // By labels.
  FaultWatch faults_;
  std::optional<double> looked_at_;
  std::optional<double> oom_kills_;
  std::map<std::string_view, double> met_at_;  // When each cause was last seen.
};

}  // namespace strata
