#pragma once
#include <vector>

#include "accept/record.h"
#include "catalog/hardware.h"
#include "gauge/figure.h"

namespace strata {

// For AcceptanceRecord::promised.
Value promises_of(const Profile& profile);

// What each node has, and all that the steps measured.
std::vector<Figure> figures_of(const AcceptanceRecord& record);

}  // namespace strata
