#pragma once
#include <string_view>

#include "lint/lint.h"
#include "lint/mistakes.h"

namespace strata {

// Whether this is meant for Gonka's node-config.json.
bool is_node_config(std::string_view path, std::string_view text);
Result<void> lint_node_config(const LintOptions& options, Mistakes& mistakes);

}  // namespace strata
