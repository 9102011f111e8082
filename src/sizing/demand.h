#pragma once
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sizing/model.h"

// What a model and its work ask of each GPU. docs/fit.md gives the formulas.
namespace strata {

constexpr std::array<std::string_view, 5> kStrategies = {"ddp", "zero1", "zero2", "zero3", "fsdp"};

// As the user states it.
struct WorkAsked {
  std::optional<Precision> precision;
  std::optional<Precision> kv_cache;
  std::optional<double> context_length;
  double concurrency = 1;  // Requests at once, or in training the sequences on each GPU.
  std::optional<double> memory_share;
  std::string strategy;  // Of training. Empty for inference.
  bool recomputes = false;
};

struct Split {
  int tensor = 1;
  int pipeline = 1;
  int data = 1;

  int gpus() const { return tensor * pipeline * data; }
};

struct MemoryPart {
  std::string_view name;  // "weights", "kv_cache", "overhead", "gradients", ...
  double bytes = 0;
  std::string formula;
};

class ModelDemand {
 public:
  // Fails for a precision that cannot be told, or a context that is longer than the model's.
  static Result<ModelDemand> of(SizedModel model, const WorkAsked& asked);

  // Of the fullest GPU. Without `is_whole`, they are only those that are known.
  std::vector<MemoryPart> parts(Split split) const;
  bool is_whole() const { return model.shape.has_value(); }
  bool is_training() const { return !strategy.empty(); }
  // Whether `tensor` GPUs can share the heads.
  bool divides(int tensor) const;

  // Of the whole model, and of a token that is still within every window.
  std::optional<double> kv_bytes_per_token() const;
  // What a GPU must read for one more token of `requests`, each of `context` tokens, summed over
  // the stages of a pipeline.
  std::optional<double> bytes_per_step(int tensor, double requests, double context) const;

  SizedModel model;
  std::optional<TypedSize> vram;  // The model's own, if it holds for this work.
  std::optional<Precision> precision;
  std::optional<double> weight_bytes;
  std::string weight_formula;
  Precision kv_cache = kBf16;
  double context_length = 0;
  double concurrency = 1;
  double memory_share = 0;
  std::string strategy;
  bool recomputes = false;

 private:
  void weigh(bool is_as_stored);
  std::vector<MemoryPart> inference_parts(Split split) const;
  std::vector<MemoryPart> training_parts(int gpus) const;
};

// "8.03 billion".
std::string spoken_count(double count);

}  // namespace strata
