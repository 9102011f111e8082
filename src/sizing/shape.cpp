#include "sizing/shape.h"

#include <fmt/core.h>

#include <algorithm>

namespace strata {

double ModelShape::embedding_parameters() const { return (is_tied ? 1 : 2) * vocabulary * hidden; }

double ModelShape::attention_parameters() const {
  if (!is_latent()) return 2 * hidden * head_size * (heads + kv_heads);
  const double query = heads * (plain_size + rotary_size);
  return (q_rank > 0 ? q_rank * (hidden + query) : hidden * query) +
         (hidden * (kv_rank + rotary_size)) + (kv_rank * heads * (plain_size + value_size)) +
         (heads * value_size * hidden);
}

double ModelShape::dense_parameters() const { return (layers - expert_layers) * 3 * hidden * mlp; }

double ModelShape::routed_parameters() const {
  return expert_layers * experts * 3 * hidden * expert_mlp;
}

double ModelShape::shared_parameters() const {
  return expert_layers * hidden * ((3 * shared_mlp) + experts);
}

double ModelShape::parameters() const {
  return embedding_parameters() + (layers * attention_parameters()) + dense_parameters() +
         routed_parameters() + shared_parameters() + small_parameters;
}

double ModelShape::active_mlp() const {
  return std::max(expert_layers < layers ? mlp : 0, (chosen_experts * expert_mlp) + shared_mlp);
}

// A latent cache is copied to every GPU, and so is a head that several share.
double ModelShape::kv_elements(int tensor) const {
  return is_latent() ? kv_rank + rotary_size : 2 * head_size * std::max(1.0, kv_heads / tensor);
}

double ModelShape::kv_slots(double context) const {
  return ((layers - window_layers) * context) + (window_layers * std::min(context, window));
}

std::string ModelShape::summary() const {
  std::string text = fmt::format("{} layers, {} attention", layers,
                                 is_latent()        ? "latent"
                                 : kv_heads < heads ? "grouped-query"
                                                    : "multi-head");
  if (expert_layers > 0) text += fmt::format(", {} of {} experts", chosen_experts, experts);
  if (window_layers > 0)
    text += fmt::format(", a window of {} in {} layers", window, window_layers);
  return text;
}

}  // namespace strata
