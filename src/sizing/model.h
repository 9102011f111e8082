#pragma once
#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/quantities.h"
#include "catalog/catalog.h"
#include "sizing/shape.h"

namespace strata {

struct Precision {
  std::string_view name;
  double bytes = 0;  // Of a weight, with its share of the scales.
};
constexpr Precision kFp32 = {"fp32", 4};
constexpr Precision kBf16 = {"bf16", 2};
constexpr Precision kFp8 = {"fp8", 1};
constexpr Precision kFourBits = {"4-bit", 0.56};
// By any usual name: "float16", "int8", "awq", "nvfp4".
std::optional<Precision> precision_named(std::string_view name);

// What is known of a model. Any part may be missing.
struct SizedModel {
  std::string name;
  std::string repository;
  std::string source;  // Its file, or where the catalogue has its figures from.
  std::string type;    // Its `model_type`.
  std::string doubt;   // Why the architecture is not known, if it is not.
  std::optional<ModelShape> shape;
  std::optional<double> heads;
  std::optional<double> longest_context;

  std::optional<double> parameters;
  std::optional<double> active_parameters;
  std::optional<Precision> precision;  // As it is stored.
  bool only_experts_quantised = false;
  std::optional<double> stored_bytes;
  std::string stored_by;  // "the safetensors headers", ...
  std::vector<Skipped> gaps;

  // What a replica is said to need, and for what work.
  std::optional<TypedSize> vram;
  std::optional<double> context_length;
  std::optional<Precision> kv_cache;
  std::map<std::string, int> runs_on;  // Cards of which fewer are known to do.
};

// A config.json, or the same as YAML. Errors read "LINE: cause".
Result<SizedModel> read_model_config(const Value& config);

// The built-in ones, and those of the user's catalogues, which replace any of the same name.
Result<std::vector<SizedModel>> models_in(const Catalog& catalog);
// By its name or its repository's, in any case and with any punctuation.
const SizedModel* find_model(const std::vector<SizedModel>& models, std::string_view name);
// data/models.yaml.
const Value& model_knowledge();

// A config.json, a safetensors file, or a folder with either.
Result<SizedModel> read_model_files(const std::string& path);

}  // namespace strata
