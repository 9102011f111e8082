#pragma once
#include <string>

#include "catalog/catalog.h"
#include "model/report.h"

namespace strata {

struct Registration {
  std::string url;  // Of the admin API.
  double seconds = 30;
  bool replaces = false;
  bool is_dry = false;
};

// Sends an entry of node-config.json, unless the API has it already, and tells `report` the
// outcome. Fails only for a URL that cannot be one.
Result<void> register_node(const Value& entry, const Registration& how, const Catalog& catalog,
                           Report& report);

}  // namespace strata
