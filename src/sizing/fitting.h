#pragma once
#include <optional>
#include <vector>

#include "sizing/demand.h"
#include "sizing/pools.h"

namespace strata {

constexpr int kGpusInNode = 8;
constexpr int servers_for(int gpus) { return (gpus + kGpusInNode - 1) / kGpusInNode; }

constexpr double kStatedShare = 0.85;  // The least with which Gonka runs a model of a stated size.

// A model on some cards of one kind.
struct Fitting {
  GpuPool pool;
  Split split;
  std::optional<bool> fits;  // Empty if what is known of the model fits, but more is unknown.
  std::vector<MemoryPart> parts;
  bool by_statement = false;  // The stated size decides, and not the sum of `parts`.
  double needed_bytes = 0;    // These two are of one GPU.
  double usable_bytes = 0;

  double headroom_bytes() const { return usable_bytes - needed_bytes; }
};

Fitting try_split(const ModelDemand& demand, const GpuPool& pool, Split split);
// On the fewest of the pool's cards. If none do, it gives the best that they allow, which does not
// fit.
Fitting fit_on(const ModelDemand& demand, const GpuPool& pool);

}  // namespace strata
