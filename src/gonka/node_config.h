#pragma once
#include <string>
#include <vector>

#include "gonka/network.h"
#include "model/report.h"

namespace strata {

struct NodeAddress {
  std::string id = "node1";
  std::string host = "inference";  // The ML node's name inside Gonka's Docker network.
};

// The entry of node-config.json that serves `model` on `pool`. `gpus` are the node's, if they are
// known. It is null, and `report` has the reason, if they cannot serve it.
Result<Value> node_entry(const SizedModel& model, const GpuPool& pool, const std::vector<Gpu>& gpus,
                         const NodeAddress& address, const Catalog& catalog, Report& report);

// If `model` is one of Gonka's, says which of these cards the network does not take, and of which
// one replica would make too small a node.
void note_refused_cards(const SizedModel& model, const std::vector<GpuPool>& pools,
                        const Catalog& catalog, Report& report);

}  // namespace strata
