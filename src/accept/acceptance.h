#pragma once
#include "accept/plan.h"

namespace strata {

// Runs each step as a command of its own, which has its own clean-up. The folder has a whole report
// after each. An interrupt is no error: the steps that it cost are not tested.
Result<AcceptanceRecord> run_acceptance(AcceptancePlan plan);

}  // namespace strata
