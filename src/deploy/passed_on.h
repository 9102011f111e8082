#pragma once
#include <initializer_list>
#include <string_view>

#include "deploy/bundle.h"

namespace strata {

// Fails unless the words after "--" are options among `allowed`, with values that will work on a
// node. There a mistake would show late, and in a health check never.
Result<void> check_passed_on(const DeployRequest& request, const Catalog& catalog,
                             std::initializer_list<std::string_view> allowed);

}  // namespace strata
