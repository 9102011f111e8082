#pragma once
#include <string>
#include <vector>

#include "collective/blame.h"

namespace strata {

// The tests of round `number` of a search for bad nodes, counted from 1, given those of the rounds
// before. No node is in two of them. A node is good once it has passed `passes` tests with others.
// Given the fabric, nodes meet those of their own leaf first, and then each crosses the spine once.
// Empty when nothing is left to find out.
std::vector<NodeSet> next_round(const std::vector<std::string>& nodes, std::vector<NodeTest> done,
                                int number, int passes = 1, const Neighbourhoods& fabric = {});

// Neighbours in the list, two and two; an odd one is left out.
std::vector<NodeSet> in_pairs(const std::vector<std::string>& nodes);

}  // namespace strata
