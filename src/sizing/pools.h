#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "model/devices.h"

namespace strata {

// Cards of one kind to put a model on.
struct GpuPool {
  Card card;
  std::optional<int> count;  // Empty for as many as it takes.
  bool is_mixed = false;     // Of several kinds, each of which counts as the smallest.
};

// One for each card of the catalogue that has a size.
std::vector<GpuPool> pools_in(const Catalog& catalog);
// "h100", "A100 40GB", "4xH200", or the name that the driver gives.
Result<GpuPool> pool_named(const Catalog& catalog, std::string_view typed);

// The catalogue's entry with this GPU's own memory, or else what the GPU tells of itself. Its
// `memory_gb` is 0 if neither tells.
Card card_of(const Catalog& catalog, const Gpu& gpu);
// Not lost, and not divided by MIG.
bool is_usable(const Gpu& gpu);
// The usable ones by kind, the largest first, and last all together if they differ.
std::vector<GpuPool> pools_of(const Catalog& catalog, const std::vector<Gpu>& gpus);

// "8 x H100 SXM".
std::string name_of(const Card& card, int count);

}  // namespace strata
