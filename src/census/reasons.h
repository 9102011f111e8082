#pragma once
#include <string>
#include <string_view>

namespace strata {

// data/reasons.yaml explains the fields.
struct PendingReason {
  std::string name;
  std::string waits_for;
  std::string meaning;

  // Whether the job would start if there were room.
  bool is_ready() const { return waits_for != "owner" && waits_for != "change"; }
};

// Words that strata does not know are their own meaning.
PendingReason explain_reason(std::string_view words);

}  // namespace strata
