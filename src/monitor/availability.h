#pragma once
#include <array>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "history/time_series.h"

namespace strata {

// Counters, so that a thinned history and a slow scrape lose none of an outage's seconds.
constexpr std::string_view kWatchedSeconds = "strata_model_endpoint_watched_seconds_total";
constexpr std::string_view kDownSeconds = "strata_model_endpoint_down_seconds_total";
constexpr std::string_view kBootTime = "strata_node_boot_time_seconds";

struct OutageCause {
  std::string_view name;
  std::string_view layer;
  std::string_view words;
};
// Those that explain more come first. The last four are only what the probe met.
constexpr std::array<OutageCause, 12> kOutageCauses = {{
    {"gpu-lost", "node", "The driver lost a GPU"},
    {"gpu-xid", "node", "A GPU had a fatal Xid"},
    {"gpu-driver", "node", "The GPU driver did not answer"},
    {"out-of-memory", "node", "The kernel killed a process for lack of memory"},
    {"gpu-program", "ml", "A program faulted on a GPU (Xid)"},
    {"storage", "storage", "A file system did not answer"},
    {"network", "network", "A network port went down"},
    {"reboot", "node", "The node was restarted"},
    {"stalled", "ml", "The server held requests and made no token; the node showed no fault"},
    {"timeout", "ml", "The server did not answer in time; the node showed no fault"},
    {"refused", "ml", "The server was not running; the node showed no fault"},
    {"error", "ml",
     "The server answered with an error, as while it loads; the node showed no fault"},
}};
// Its place in that table, or the table's size.
std::size_t outage_rank(std::string_view cause);

struct Watching {
  double until = 0;
  double step = 0;       // Between the points of the series.
  double tolerance = 0;  // A shorter gap in them is not one.
};

// From one node's three series, an object for each endpoint. docs/gonka.md has its keys.
Value::Array availability_in(const std::vector<TimeSeries>& series, Watching watching);

}  // namespace strata
