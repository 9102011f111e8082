#pragma once
#include <string_view>

#include "base/result.h"
#include "base/value.h"

// What `bench storage` does on each node.
namespace strata {

constexpr std::string_view kStorageNode = "--bench-storage-node";

// Without "bytes" in the order it describes the "folder"; with them, it measures there.
Result<Value> serve_storage_order(const Value& order);
// How long that may take, once the nodes have met.
double storage_work_seconds(double phase_seconds);

}  // namespace strata
