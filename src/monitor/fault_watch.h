#pragma once
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "monitor/snapshot.h"

namespace strata {

// Notices the faults that can end a job, so that its lost hours can be put down to a layer.
class FaultWatch {
 public:
  struct Fault {
    std::string_view layer;
    std::string gpu;  // Its UUID. Empty for a fault that reaches every job of the node.
    std::string_view series;
  };

  // Those that are new since the last call. The first finds none.
  std::vector<Fault> look(const Snapshot& snapshot);

 private:
  std::string_view layer_of(const Reading& reading);

  std::optional<std::map<std::string, double>> last_;  // Signs of faults, by series.
  std::set<std::string, std::less<>> ports_;           // Those that have been up.
  std::optional<Catalog> catalog_;
};

}  // namespace strata
