#pragma once
#include <map>
#include <string>
#include <vector>

#include "accept/record.h"
#include "model/finding.h"

namespace strata {

// Of all steps, the gravest first.
std::vector<Finding> findings_of(const AcceptanceRecord& record);

// By node: the failures of its own hardware. Those that a setting or a reboot mends are not.
std::map<std::string, std::vector<Finding>> nodes_to_replace(const std::vector<Finding>& findings);

}  // namespace strata
