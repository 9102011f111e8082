#pragma once
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "parse/recorder.h"

namespace strata {

// 0 where it is not known.
struct LinkRate {
  int lanes = 0;
  int lane_gigabits = 0;

  double bits_per_second() const { return 1e9 * lanes * lane_gigabits; }
  auto operator<=>(const LinkRate&) const = default;
};
// From "HDR", or from a signalling rate such as "53.125 Gbps".
int lane_gigabits_of(std::string_view speed);
// "4X HDR".
std::string name_of(LinkRate rate);

// A port, as far as a tool names it.
struct ListedEnd {
  std::uint64_t guid = 0;  // Of a switch, or of an adapter's port.
  std::string name;
  int lid = 0;
  int port = 0;
  std::optional<bool> is_switch;
};

// A port and what it leads to. A whole listing has each cable twice.
struct ListedLink {
  ListedEnd near;
  std::optional<ListedEnd> far;
  LinkRate rate;
  LinkRate allowed;   // By both ends.
  std::string state;  // "active", "initialize" or "armed".
  Citation where;
};

struct LinkListing {
  std::string_view format;
  std::vector<ListedLink> links;
};

struct ListedCounters {
  ListedEnd end;
  Counters counts;
  bool wide = false;  // Of 64 bits, which do not saturate.
  Citation where;
};

// One run of ibqueryerrors, or one block of perfquery.
struct CounterReading {
  std::vector<ListedCounters> ports;
  int nodes_checked = 0;  // 0 without ibqueryerrors' summary.
  bool omits_only_zeros = false;
  int failures = 0;
  std::set<int> silent_lids;  // Those of the failures, if standard error was saved too.
};

// What one file says of an InfiniBand fabric.
struct FabricRecords {
  std::vector<LinkListing> listings;
  std::vector<CounterReading> readings;
  std::optional<bool> has_manager;
  Citation manager_said;

  // From the notes of `strata fabric --output`.
  int version = 0;
  std::optional<double> time;  // Seconds since 1970.
  std::string absent;          // Why there is no fabric.
  std::vector<Skipped> failed;
  std::vector<Skipped> left_out;  // On purpose.
};

// Those of the file, which are made at the first call.
FabricRecords& fabric_records_of(Recorder& out);

// Removes "0x1f", or "1f", from the front of `text`; 0 if there is none.
std::uint64_t consume_guid(std::string_view& text);
// What lies between the first and the last `quote`.
std::string quoted_part(std::string_view text, char quote = '"');
Citation citation_of(const Line& line);

// Eight times what the addresses of one subnet allow.
constexpr std::size_t kMostListedPorts = 400000;

}  // namespace strata
