#pragma once
#include <optional>
#include <utility>
#include <vector>

#include "base/value.h"

namespace strata {

// Waiting times, each of which may stand for the many tasks of an array.
class Waits {
 public:
  void add(double seconds, double count = 1) { waits_.emplace_back(seconds, count); }
  // The least that this share of them does not exceed. Empty if there are none.
  std::optional<double> quantile(double share) const;
  Value to_value() const;

 private:
  mutable std::vector<std::pair<double, double>> waits_;
  mutable std::size_t sorted_ = 0;
};

}  // namespace strata
