#pragma once
#include "catalog/catalog.h"
#include "gauge/network_rails.h"
#include "model/report.h"

namespace strata {

struct NetworkBench {
  Reach reach;
  std::string root;
  RailChoice choice;
  double seconds = 2;  // Of one measurement.
  std::uint16_t port = kMeetingPort;
};

Result<NetworkTrial> measure_network(const NetworkBench& bench);
Report judge_network(const NetworkTrial& trial, const Catalog& catalog, const Profile* profile);

}  // namespace strata
