#pragma once
#include <string>

#include "model/fabric_drawing.h"

namespace strata {

// An SVG element of the switches and what joins them, with its legend.
std::string fabric_tree_as_html(const FabricDrawing& drawing);
// A card for each leaf, with a mark for each of its cables.
std::string fabric_leaves_as_html(const FabricDrawing& drawing);

}  // namespace strata
