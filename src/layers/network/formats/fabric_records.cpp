#include "layers/network/formats/fabric_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

struct Generation {
  std::string_view name;
  int gigabits;
  double signalling;
};
// What a lane carries, and the rate at which it signals.
constexpr std::array<Generation, 9> kGenerations = {{{"SDR", 2, 2.5},
                                                     {"DDR", 4, 5},
                                                     {"QDR", 8, 10},
                                                     {"FDR10", 10, 0},
                                                     {"FDR", 14, 14.0625},
                                                     {"EDR", 25, 25.78125},
                                                     {"HDR", 50, 53.125},
                                                     {"NDR", 100, 106.25},
                                                     {"XDR", 200, 212.5}}};

}  // namespace

int lane_gigabits_of(std::string_view speed) {
  if (contains(speed, "FDR10")) speed = "FDR10";
  const auto signalling = consume_number(speed);
  for (const Generation& one : kGenerations) {
    if (signalling ? std::abs(*signalling - one.signalling) < 0.1 * one.signalling
                   : speed == one.name)
      return one.gigabits;
  }
  return 0;
}

std::string name_of(LinkRate rate) {
  const auto* found = std::ranges::find(kGenerations, rate.lane_gigabits, &Generation::gigabits);
  return fmt::format("{}X {}", rate.lanes, found == kGenerations.end() ? "?" : found->name);
}

FabricRecords& fabric_records_of(Recorder& out) {
  auto& records = out.records().fabric;
  if (!records) records = std::make_shared<FabricRecords>();
  return *records;
}

std::uint64_t consume_guid(std::string_view& text) {
  consume(text, "0x");
  std::uint64_t guid = 0;
  text = {std::from_chars(text.begin(), text.end(), guid, 16).ptr, text.end()};
  return guid;
}

std::string quoted_part(std::string_view text, char quote) {
  const std::size_t first = text.find(quote);
  const std::size_t last = text.rfind(quote);
  return first == last ? "" : clip(trim(text.substr(first + 1, last - first - 1)), 100);
}

Citation citation_of(const Line& line) {
  std::string text;
  std::string_view rest = line.text.substr(0, 400);
  for (auto word = consume_word(rest); !word.empty(); word = consume_word(rest))
    text.append(text.empty() ? "" : " ").append(word);
  return {.line = line.number, .text = std::move(text)};
}

}  // namespace strata
