#pragma once
#include <functional>

#include "remote/remote.h"

namespace strata {

// With kubectl, brings the program into the cluster once, for every run_on_nodes of `work` and of
// the children that it starts.
Result<void> with_shared_program(const Reach& reach, const std::function<Result<void>()>& work);

}  // namespace strata
