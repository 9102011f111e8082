#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/value.h"
#include "model/finding.h"
#include "remote/remote.h"

// Has nodes work at the same time. A first launch learns how they can reach each other, and in the
// later ones they meet over TCP, so neither their names nor their clocks need agree.
namespace strata {

constexpr std::uint16_t kMeetingPort = 19750;

struct Attendee {
  std::string name;
  std::string id;  // What own_id() gives there.
  std::vector<std::string> addresses;
  Value facts;  // Its answer to the first launch.
};

struct Muster {
  Reach reach;
  std::string verb;  // The hidden command that the nodes run.
  std::vector<Attendee> nodes;
  std::vector<Skipped> absent;
  double patience_seconds = 0;  // For a node to wait for another's launch.
};

// An answer is JSON. One with the key "error" counts as none.
Result<Muster> muster(const Reach& reach, std::string_view verb, const Value& order);
// Launches on all of `hosts` at once. The order gains "password" and "patience".
Result<std::map<std::string, Result<Value>>> order_at_once(const Muster& muster,
                                                           const std::vector<std::string>& hosts,
                                                           Value order, double work_seconds);

// On a node: prints the answer to the order in `text`, and gives the exit status.
int answer_order(std::string_view text, Result<Value> (*answer)(const Value& order));
std::string own_id();

}  // namespace strata
