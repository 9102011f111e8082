#pragma once
#include <string_view>

#include "base/result.h"
#include "base/value.h"

// What `bench network` does on each node.
namespace strata {

constexpr std::string_view kNetworkNode = "--bench-network-node";
// A tool gets this long beyond the time that it measures for.
constexpr double kToolGraceSeconds = 20;

// Without "bouts" in the order it describes the node; with them, it measures with its partners.
Result<Value> serve_network_order(const Value& order);

// The RDMA ports and IP interfaces under `root`, and which of the tools are installed.
Value describe_network(const std::string& root);

}  // namespace strata
