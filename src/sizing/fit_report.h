#pragma once
#include <string>
#include <vector>

#include "model/report.h"
#include "sizing/cost.h"
#include "sizing/fitting.h"

namespace strata {

struct FitQuestion {
  ModelDemand demand;
  std::vector<GpuPool> pools;
  std::optional<double> disk_bytes_per_second;  // Empty for that of a usual NVMe drive.
  PriceList prices;
  bool is_brief = false;  // The text leaves out the arithmetic and the costs.
};

// The arithmetic is shown for the first pool that fits, or else for the first.
Report report_fit(const FitQuestion& question, const Catalog& catalog);

}  // namespace strata
