#include "census/waits.h"

#include <algorithm>

#include "model/listing.h"

namespace strata {

std::optional<double> Waits::quantile(double share) const {
  if (std::exchange(sorted_, waits_.size()) != waits_.size()) std::ranges::sort(waits_);
  double wanted = 0;
  for (const auto& [seconds, count] : waits_) wanted += count;
  wanted *= share;
  for (const auto& [seconds, count] : waits_) {
    wanted -= count;
    if (wanted <= 1e-9) return seconds;
  }
  return std::nullopt;
}

Value Waits::to_value() const {
  return Value::Object{{"median_seconds", amount_value(quantile(0.5))},
                       {"p95_seconds", amount_value(quantile(0.95))},
                       {"oldest_seconds", amount_value(quantile(1))}};
}

}  // namespace strata
