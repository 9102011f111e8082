#include "sizing/fitting.h"

#include <algorithm>

namespace strata {
namespace {

constexpr int kMostStages = 32;
constexpr int kMostTrainers = 4096;
constexpr double kMebibyte = 1 << 20U;

std::vector<Split> training_splits(const GpuPool& pool) {
  std::vector<Split> splits;
  const int most = pool.count.value_or(kMostTrainers);
  for (int gpus = 1; gpus < most; gpus += std::min(gpus, kGpusInNode))
    splits.push_back({.data = gpus});
  splits.push_back({.data = most});
  return splits;
}

// Tensor parallelism comes first, within a node, since a pipeline makes no request faster. Cards
// that are there anyway may also be used in any other way.
std::vector<Split> inference_splits(const ModelDemand& demand, const GpuPool& pool) {
  const int most = pool.count.value_or(kGpusInNode * kMostStages);
  const int stages = demand.model.shape
                         ? std::min(kMostStages, static_cast<int>(demand.model.shape->layers))
                         : kMostStages;
  std::vector<Split> splits;
  for (int tensor = 1; tensor <= std::min(most, kGpusInNode); tensor *= 2) {
    if (demand.divides(tensor)) splits.push_back({tensor});
  }
  const int widest = splits.back().tensor;
  for (int stage = 2; stage <= std::min(stages, most / widest); ++stage)
    splits.push_back({widest, stage});
  // A stated size says nothing of how evenly the layers part.
  if (!pool.count || demand.vram) return splits;
  for (int gpus = splits.back().gpus() + 1; gpus <= std::min(most, kGpusInNode * stages); ++gpus) {
    for (int tensor = kGpusInNode; tensor > 0; --tensor) {
      if (gpus % tensor == 0 && gpus / tensor <= stages && demand.divides(tensor))
        splits.push_back({tensor, gpus / tensor});
    }
  }
  return splits;
}

bool is_known_to_run(const ModelDemand& demand, const Card& card, int gpus) {
  return demand.vram && demand.concurrency == 1 &&
         demand.context_length == demand.model.context_length &&
         std::ranges::any_of(demand.model.runs_on, [&](const auto& layout) {
           return has_words(card.name, layout.first) && gpus >= layout.second;
         });
}

}  // namespace

Fitting try_split(const ModelDemand& demand, const GpuPool& pool, Split split) {
  const double reported = static_cast<double>(pool.card.memory_mib) * kMebibyte;
  Fitting fitting{.pool = pool,
                  .split = split,
                  .parts = demand.parts(split),
                  .usable_bytes = reported * demand.memory_share};
  for (const MemoryPart& part : fitting.parts) fitting.needed_bytes += part.bytes;
  const bool has_room = fitting.headroom_bytes() >= 0;
  if (demand.is_whole() || !has_room) fitting.fits = has_room;
  if (!demand.vram || (demand.is_whole() && !has_room)) return fitting;

  // Cards are sold by a nominal size, and sizes in GB are stated in the same terms.
  const double size =
      (demand.vram->is_binary ? reported : static_cast<double>(pool.card.memory_gb) * 1e9) *
      std::min(1.0, demand.memory_share / kStatedShare);
  const double share = demand.vram->bytes / split.gpus();
  const bool is_waived = is_known_to_run(demand, pool.card, split.gpus());
  if ((demand.is_whole() || !has_room) && (share <= size || is_waived)) return fitting;
  fitting.by_statement = true;
  fitting.needed_bytes = is_waived ? std::min(share, size) : share;
  fitting.usable_bytes = size;
  fitting.fits = has_room && fitting.headroom_bytes() >= 0;
  return fitting;
}

Fitting fit_on(const ModelDemand& demand, const GpuPool& pool) {
  std::optional<Fitting> best;
  for (const Split split :
       demand.is_training() ? training_splits(pool) : inference_splits(demand, pool)) {
    Fitting fitting = try_split(demand, pool, split);
    if (fitting.fits != false) return fitting;
    if (!best || fitting.headroom_bytes() > best->headroom_bytes()) best = std::move(fitting);
  }
  return best.value_or(Fitting());
}

}  // namespace strata
