#pragma once
#include <string>

#include "catalog/catalog.h"

namespace strata {

// Prometheus's rule files. Neither needs the other.
std::string recording_rules();
// Xid codes and remedies come from the catalogue, so a site's own entries count.
std::string alert_rules(const Catalog& catalog);

}  // namespace strata
