#pragma once
#include <vector>

#include "model/report.h"
#include "sizing/cost.h"
#include "sizing/fitting.h"

namespace strata {

Value to_value(const CardCost& cost);
Value to_value(const PriceList& prices);

// Adds the costs of those that fit, and for the first of them with a price, a plot over time.
void describe_costs(const std::vector<Fitting>& fittings, const PriceList& prices, Report& report);

}  // namespace strata
