#pragma once
#include <string>

#include "accept/record.h"
#include "model/report.h"

namespace strata {

// `in_full` adds the tables of every node, which are too wide for a terminal.
Report describe_acceptance(const AcceptanceRecord& record, bool in_full);

// report.html, report.json and replace.csv. With `only_missing`, none of them is replaced.
Result<void> write_acceptance(const std::string& folder, const AcceptanceRecord& record,
                              bool only_missing);

}  // namespace strata
