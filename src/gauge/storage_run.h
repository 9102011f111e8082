#pragma once
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "gauge/muster.h"
#include "model/report.h"

namespace strata {

struct StorageBench {
  Reach reach;
  std::string folder;  // Or with kubectl "pvc:NAME".
  std::string root;
  std::optional<std::int64_t> bytes;  // For each node.
  std::int64_t streams = 16;
  double seconds = 10;         // Of each phase.
  std::optional<double> need;  // Bytes per second, for each node.
  std::string need_basis;
  std::uint16_t port = kMeetingPort;
};

struct StorageTrial {
  struct Node {
    std::string name;
    std::string file_system;
    Value measured;  // As run_load gives it, and "together".
    Value again;     // Without the others, if it lagged.

    bool is_local() const;
    bool was_together() const { return measured["together"].integer() == 1; }
  };
  std::vector<Node> nodes;
  std::vector<Skipped> skipped;
};

Result<StorageTrial> measure_storage(const StorageBench& bench);
Report judge_storage(const StorageTrial& trial, const StorageBench& bench, const Catalog& catalog);

// Whether a node read or wrote far more slowly than its peers.
bool lags(const StorageTrial& trial, const StorageTrial::Node& node);

// "2GB/s", "500M", "1.5GiB/s" or "10Gb/s", in bytes per second.
std::optional<double> parse_data_rate(std::string_view text);

}  // namespace strata
