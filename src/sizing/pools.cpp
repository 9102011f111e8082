#include "sizing/pools.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

constexpr int kMostGpus = 100000;

// "nvidia-rtx4090" gives "rtx" and "4090", and "H100_80G" gives "h100" and "80gb".
std::vector<std::string> words_in(std::string_view typed) {
  std::string text = lower(typed);
  for (const auto& [joined, apart] : {std::pair{"rtx", "rtx "}, {"pro", "pro "}, {"sxm5", "sxm"}})
    text = replace_all(text, joined, apart);
  std::ranges::replace_if(text, [](char c) { return !is_alnum(c); }, ' ');
  std::vector<std::string> words;
  for (std::string_view word : split_words(text)) {
    const std::string_view number = consume_while(word, is_digit);
    if (is_one_of(word, {"g", "gb", "gib", "go"}) && (!number.empty() || !words.empty())) {
      (number.empty() ? words.back() : words.emplace_back(number)) += "gb";
    } else if (!is_one_of(word, {"nvidia", "amd", "tesla", "instinct"})) {
      words.push_back(fmt::format("{}{}", number, word));
    }
  }
  return words;
}

}  // namespace

std::vector<GpuPool> pools_in(const Catalog& catalog) {
  std::vector<GpuPool> pools;
  for (const Card& card : catalog.cards()) {
    if (card.memory_gb == 0) continue;
    const auto old = std::ranges::find_if(pools, [&](const GpuPool& one) {
      return one.card.name == card.name || one.card.match == card.match;
    });
    (old == pools.end() ? pools.emplace_back() : *old).card = card;
  }
  return pools;
}

Result<GpuPool> pool_named(const Catalog& catalog, std::string_view typed) {
  const std::string plain = replace_all(lower(typed), "\u00d7", "x");
  std::string_view name = trim(plain);
  auto count = consume_integer(name);
  name = trim(name);
  if (!count || !consume(name, "x")) std::tie(name, count) = std::pair(trim(plain), std::nullopt);
  if (count && (*count < 1 || *count > kMostGpus))
    return failure(fmt::format("\"{}\": the count must be from 1 to {}", typed, kMostGpus));
  const std::vector<std::string> words = words_in(name);
  std::vector<std::string> names;
  for (const GpuPool& pool : pools_in(catalog)) {
    const std::string all =
        fmt::format("{} {} {}gb", pool.card.name, pool.card.match, pool.card.memory_gb);
    if (!words.empty() &&
        std::ranges::all_of(words, [&](const std::string& word) { return has_words(all, word); }))
      return GpuPool{pool.card, count};
    names.push_back(pool.card.name);
  }
  // A driver's name may have further words, such as "Server Edition", but not another size.
  const Card* card = catalog.find_card(name);
  if (card != nullptr && card->memory_gb > 0 && !contains(join(words, " ") + " ", "gb "))
    return GpuPool{*card, count};
  return failure(fmt::format("there is no card \"{}\"; the cards are {}, and --catalog adds others",
                             typed, join(names, ", ")));
}

Card card_of(const Catalog& catalog, const Gpu& gpu) {
  const Card* known = catalog.find_card(gpu.name);
  Card card = known != nullptr && known->memory_gb > 0
                  ? *known
                  : Card{.name = gpu.name.empty() ? "unnamed GPU" : gpu.name, .match = gpu.name};
  if (!(gpu.memory_total_bytes > 0)) return card;
  const std::int64_t mebibytes = *gpu.memory_total_bytes >> 20U;
  // A virtual GPU, or a variant with other memory, is not of the nominal size.
  if (std::abs(mebibytes - card.memory_mib) * 8 > card.memory_mib)
    card.memory_gb = (mebibytes + 700) / 1024;
  card.memory_mib = mebibytes;
  return card;
}

bool is_usable(const Gpu& gpu) { return gpu.error.empty() && gpu.mig_enabled != true; }

std::vector<GpuPool> pools_of(const Catalog& catalog, const std::vector<Gpu>& gpus) {
  std::vector<GpuPool> pools;
  int all = 0;
  for (const Gpu& gpu : gpus) {
    const Card card = card_of(catalog, gpu);
    if (!is_usable(gpu) || card.memory_gb == 0) continue;
    const auto same = std::ranges::find_if(pools, [&](const GpuPool& one) {
      return one.card.name == card.name && one.card.memory_gb == card.memory_gb;
    });
    GpuPool& pool = same == pools.end() ? pools.emplace_back(GpuPool{card}) : *same;
    pool.count = pool.count.value_or(0) + 1;
    pool.card.memory_mib = std::min(pool.card.memory_mib, card.memory_mib);
    ++all;
  }
  std::ranges::stable_sort(pools, std::greater{},
                           [](const GpuPool& one) { return one.card.memory_mib; });
  if (pools.size() < 2) return pools;
  GpuPool mixed{pools.back().card, all, true};
  for (const GpuPool& pool : pools) {
    mixed.card.memory_gigabytes = std::min(mixed.card.memory_gigabytes, pool.card.memory_gigabytes);
    mixed.card.fp8 = std::min(mixed.card.fp8, pool.card.fp8);
  }
  mixed.card.name = "mixed cards";
  mixed.card.match = "";
  mixed.card.watts = mixed.card.nvlinks = 0;
  mixed.card.nvlink_bridge = false;
  pools.push_back(std::move(mixed));
  return pools;
}

std::string name_of(const Card& card, int count) {
  return fmt::format("{} x {}", count, card.name);
}

}  // namespace strata
