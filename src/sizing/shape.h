#pragma once
#include <string>

// The arithmetic of a transformer. Sizes are doubles, which are exact far beyond any model.
namespace strata {

struct ModelShape {
  double hidden = 0;
  double layers = 0;
  double heads = 0;
  double kv_heads = 0;
  double head_size = 0;
  double vocabulary = 0;
  double mlp = 0;  // The width of a dense layer's.
  bool is_tied = false;

  // Latent attention, if `kv_rank` is above 0.
  double kv_rank = 0;
  double q_rank = 0;
  double plain_size = 0;
  double rotary_size = 0;
  double value_size = 0;

  double expert_layers = 0;
  double experts = 0;
  double chosen_experts = 0;  // For each token.
  double expert_mlp = 0;
  double shared_mlp = 0;  // The width of all shared experts together.

  double window_layers = 0;  // These keep only the last `window` tokens.
  double window = 0;

  double small_parameters = 0;  // Norms and biases, in all.

  bool is_latent() const { return kv_rank > 0; }
  double embedding_parameters() const;
  double attention_parameters() const;  // Of one layer.
  double dense_parameters() const;      // Of the MLPs that are no experts.
  double routed_parameters() const;     // Of all routed experts.
  double shared_parameters() const;     // Of the shared experts and the routers.
  double parameters() const;
  // Of the MLPs that one token passes in a layer, at most.
  double active_mlp() const;

  // What one token adds to one layer's cache, on each of `tensor` GPUs.
  double kv_elements(int tensor) const;
  // Tokens that a request of this length keeps, summed over the layers.
  double kv_slots(double context) const;

  // "32 layers, grouped-query attention".
  std::string summary() const;
};

}  // namespace strata
