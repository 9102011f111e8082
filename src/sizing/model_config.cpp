#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "sizing/model.h"

namespace strata {
namespace {

// Far above any real model, and low enough that no product overflows.
constexpr double kMostWidth = 1 << 20U;
constexpr double kMostCount = 1 << 13U;
constexpr double kMostExperts = 1 << 16U;
constexpr double kMostTokens = 1 << 30U;
constexpr std::string_view kMissing = "is missing";

std::string shown(const Value& value) { return clip(before(to_json_line(value), "\n"), 40); }

// Reads the fields of a configuration, and remembers the first mistake.
class ShapeReader {
 public:
  ShapeReader(const Value& config, const Value& traits) : config_(config), traits_(traits) {}

  Result<ModelShape> read() {
    shape_.hidden = needed("hidden_size", kMostWidth);
    shape_.layers = needed("num_hidden_layers", kMostCount);
    shape_.heads = needed("num_attention_heads", kMostCount);
    shape_.vocabulary = needed("vocab_size", 16 * kMostWidth);
    if (error_) return tl::unexpected(*error_);
    shape_.is_tied = flag("tie_word_embeddings").value_or(traits_["tied"].text() == "true");
    const double norms = traits_["norms"].number().value_or(2);
    shape_.small_parameters = ((norms * shape_.layers) + 1) * shape_.hidden;
    is_of_deepseek() || has("kv_lora_rank") ? read_latent_attention() : read_attention();
    read_experts();
    if (shape_.expert_layers < shape_.layers) shape_.mlp = needed("intermediate_size", kMostWidth);
    if (flag("mlp_bias") == true)
      shape_.small_parameters += shape_.layers * ((2 * shape_.mlp) + shape_.hidden);
    read_window();
    longest_context = given("max_position_embeddings", kMostTokens);
    if (error_) return tl::unexpected(*error_);
    return shape_;
  }

  std::optional<double> longest_context;

 private:
  bool has(std::string_view key) const { return !config_[key].is_null(); }
  bool is_of_deepseek() const {
    return starts_with_any(config_["model_type"].text(), {"deepseek_v", "kimi_k2"});
  }

  void refuse(std::string_view key, std::string_view cause) {
    if (error_) return;
    error_ = {.message = fmt::format("{}: \"{}\" {}",
                                     std::max({config_[key].line, config_.line, std::uint64_t{1}}),
                                     key, cause)};
  }

  std::optional<double> given(std::string_view key, double most, double least = 1) {
    if (!has(key)) return std::nullopt;
    const auto value = config_[key].number();
    if (value >= least && value <= most && std::floor(*value) == *value) return value;
    refuse(key, fmt::format("must be a whole number from {} to {}, not {}", least, most,
                            shown(config_[key])));
    return 1;
  }

  double needed(std::string_view key, double most, double least = 1) {
    if (!has(key)) refuse(key, kMissing);
    return given(key, most, least).value_or(1);
  }

  std::optional<bool> flag(std::string_view key) {
    if (!has(key)) return std::nullopt;
    const std::string word = replace_all(lower(shown(config_[key])), "\"", "");
    if (!is_one_of(word, {"true", "false", "1", "0"}))
      refuse(key, "must be true or false, not " + shown(config_[key]));
    return is_one_of(word, {"true", "1"});
  }

  void read_attention() {
    shape_.kv_heads = given("num_key_value_heads", kMostCount).value_or(shape_.heads);
    if (std::fmod(shape_.heads, shape_.kv_heads) != 0)
      refuse("num_key_value_heads",
             fmt::format("must divide the {} of \"num_attention_heads\"", shape_.heads));
    if (!has("head_dim") && std::fmod(shape_.hidden, shape_.heads) != 0)
      refuse("num_attention_heads",
             fmt::format(R"(must divide the {} of "hidden_size", or "head_dim" be given)",
                         shape_.hidden));
    shape_.head_size = given("head_dim", kMostCount).value_or(shape_.hidden / shape_.heads);
    const double query = shape_.heads * shape_.head_size;
    const double key = shape_.kv_heads * shape_.head_size;
    const std::string_view biases = traits_["biases"].text();
    const bool has_sinks = !traits_["expert_bias"].is_null();
    double small = has_sinks ? shape_.heads : 0;
    if (biases == "qkv" || flag("attention_bias").value_or(has_sinks))
      small += query + (2 * key) + (biases.empty() ? shape_.hidden : 0);
    if (const Value& norm = traits_["qk_norm"]; !norm.is_null() && flag("use_qk_norm") != false)
      small += norm.text() == "head" ? 2 * shape_.head_size : query + key;
    shape_.small_parameters += shape_.layers * small;
  }

  void read_latent_attention() {
    shape_.kv_heads = shape_.heads;
    shape_.kv_rank = needed("kv_lora_rank", kMostWidth);
    shape_.q_rank = given("q_lora_rank", kMostWidth, 0).value_or(0);
    shape_.plain_size = needed("qk_nope_head_dim", kMostCount);
    shape_.rotary_size = needed("qk_rope_head_dim", kMostCount, 0);
    shape_.value_size = needed("v_head_dim", kMostCount);
    shape_.head_size = shape_.plain_size + shape_.rotary_size;
    shape_.small_parameters += shape_.layers * (shape_.kv_rank + shape_.q_rank);
  }

  double count_expert_layers() {
    const double dense = given("first_k_dense_replace", shape_.layers, 0).value_or(0);
    const auto step = given("decoder_sparse_step", kMostCount);
    const auto frequency = given("moe_layer_freq", kMostCount);
    double count = 0;
    for (int layer = static_cast<int>(dense); layer < shape_.layers; ++layer) {
      const bool is_dense =
          std::fmod(layer + 1, step.value_or(1)) != 0 ||
          std::fmod(layer, frequency.value_or(1)) != 0 ||
          std::ranges::count(config_["mlp_only_layers"].items(), layer, &Value::integer) > 0;
      count += is_dense ? 0 : 1;
    }
    return count;
  }

  void read_experts() {
    std::string_view key = is_of_deepseek()                                   ? "n_routed_experts"
                           : config_["model_type"].text().starts_with("qwen") ? "num_experts"
                                                                              : "num_local_experts";
    for (const char* other : {"num_experts", "num_local_experts", "n_routed_experts"}) {
      if (has(other)) key = other;
    }
    if (!has(key) && !has("num_experts_per_tok") &&
        !contains_any(config_["model_type"].text(), {"moe", "mixtral", "minimax", "deepseek_v3"}))
      return;
    shape_.experts = needed(key, kMostExperts, 0);
    if (shape_.experts == 0) return;
    shape_.expert_layers = count_expert_layers();
    shape_.chosen_experts = needed("num_experts_per_tok", shape_.experts);
    // Where dense layers stand beside them, experts have a width of their own.
    const bool has_own_width = has("moe_intermediate_size") || is_of_deepseek() ||
                               config_["model_type"].text().ends_with("_moe");
    shape_.expert_mlp =
        needed(has_own_width ? "moe_intermediate_size" : "intermediate_size", kMostWidth);
    shape_.shared_mlp = (given("n_shared_experts", kMostCount, 0).value_or(0) * shape_.expert_mlp) +
                        given("shared_expert_intermediate_size", kMostWidth, 0).value_or(0);
    if (!traits_["shared_gate"].is_null())
      shape_.small_parameters += shape_.expert_layers * shape_.hidden;
    if (!traits_["expert_bias"].is_null())
      shape_.small_parameters +=
          shape_.expert_layers * shape_.experts * ((2 * shape_.expert_mlp) + shape_.hidden + 1);
  }

  void read_window() {
    shape_.window = given("sliding_window", kMostTokens, 0).value_or(0);
    if (shape_.window == 0 || flag("use_sliding_window") == false) return;
    const auto period = has("sliding_window_pattern") && !traits_["window"].is_null()
                            ? given("sliding_window_pattern", kMostCount)
                            : traits_["window"].number();
    if (has("layer_types")) {
      shape_.window_layers =
          std::min(shape_.layers, static_cast<double>(std::ranges::count(
                                      config_["layer_types"].texts(), "sliding_attention")));
    } else if (!traits_["window"].is_null()) {
      shape_.window_layers = shape_.layers - (period ? std::floor(shape_.layers / *period) : 0);
    }
  }

  const Value& config_;
  const Value& traits_;
  ModelShape shape_;
  std::optional<Error> error_;
};

// What shows that a model is no usual transformer. Empty if nothing does.
std::string sign_of_another_kind(const Value& config, bool is_known) {
  for (const std::string& kind : config["layer_types"].texts()) {
    if (!is_one_of(kind, {"full_attention", "sliding_attention"}))
      return fmt::format("it has layers of \"{}\"", clip(kind, 40));
  }
  if (is_known) return "";
  for (const auto& [key, value] : config.members()) {
    if (contains_any(key, {"linear_", "mamba", "ssm_", "state_size", "conv_", "index_", "attn_type",
                           "hybrid", "compress_", "encoder_", "attention_chunk", "kv_shared"}))
      return fmt::format("it has \"{}\"", clip(key, 40));
    // Experts that are counted under another name would be missed.
    if (key.ends_with("experts") && value.number() > 1 &&
        !is_one_of(key,
                   {"num_experts", "num_local_experts", "n_routed_experts", "n_shared_experts"}))
      return fmt::format("it has \"{}\"", clip(key, 40));
  }
  return "";
}

Value with_defaults(Value config, const Value& defaults) {
  for (const auto& [key, value] : defaults.members()) {
    if (config.find(key) == nullptr) config.at(key) = value.number();
  }
  return config;
}

Result<void> read_precision(const Value& config, const Value& text, SizedModel& model) {
  model.precision = kBf16;
  for (const Value* part : {&config, &text}) {
    for (const char* key : {"torch_dtype", "dtype"}) {
      const Value& type = (*part)[key];
      if (type.is_null() || type.text() == "auto") continue;
      model.precision = precision_named(type.text());
      if (!model.precision)
        return failure(fmt::format(R"({}: "{}" must be a type such as "bfloat16", not {})",
                                   type.line, key, shown(type)));
    }
  }
  const Value& owner = text["quantization_config"].is_null() ? config : text;
  const Value& packing =
      owner[owner["quantization_config"].is_null() ? "quantization" : "quantization_config"];
  if (packing.is_null()) return {};
  std::optional<double> bits = packing["bits"].number();
  for (const auto& group : packing["config_groups"].members())
    bits = std::max(bits, group.value["weights"]["num_bits"].number());
  if (shown(packing["load_in_4bit"]) == "true") bits = 4;
  if (shown(packing["load_in_8bit"]) == "true") bits = 8;
  model.only_experts_quantised = packing["quant_method"].text() == "mxfp4";
  model.precision = precision_named(bits ? format_number(*bits)
                                         : std::string(packing["quant_algo"].is_null()
                                                           ? packing["quant_method"].text()
                                                           : packing["quant_algo"].text()));
  return {};
}

}  // namespace

std::optional<Precision> precision_named(std::string_view name) {
  std::string word = replace_all(replace_all(lower(trim(name)), "torch.", ""), "-", "");
  word = replace_all(replace_all(replace_all(word, " ", ""), "bits", ""), "bit", "");
  if (is_one_of(word, {"fp32", "float32", "f32", "32"})) return kFp32;
  if (is_one_of(word, {"bf16", "bfloat16", "fp16", "float16", "f16", "half", "16"})) return kBf16;
  if (is_one_of(word, {"int8", "8"})) return Precision{"8-bit", 1};
  if (starts_with_any(word, {"fp8", "float8", "fbgemm_fp8"})) return kFp8;
  if (is_one_of(word, {"4", "int4", "fp4", "nf4", "nvfp4", "mxfp4", "awq", "gptq"}))
    return kFourBits;
  return std::nullopt;
}

Result<SizedModel> read_model_config(const Value& config) {
  if (config.members().empty())
    return failure(fmt::format("{}: expected an object with fields such as \"hidden_size\"",
                               std::max<std::uint64_t>(config.line, 1)));
  const bool is_nested = !config["text_config"].members().empty();
  const Value& text = is_nested ? config["text_config"] : config;
  SizedModel model{
      .type = std::string((text["model_type"].is_null() ? config : text)["model_type"].text())};
  if (const auto read = read_precision(config, text, model); !read) return pass_on(read);
  const Value::Member* known = model_knowledge()["architectures"].find(model.type);
  const Value traits = known != nullptr ? known->value : Value();
  const Value whole = with_defaults(text, traits["defaults"]);
  ShapeReader reader(whole, traits);
  const auto shape = reader.read();
  std::string sign = sign_of_another_kind(text, known != nullptr);
  // Only of an unknown type may a field be missing with good reason.
  if (sign.empty() && !shape && known == nullptr && !model.type.empty() &&
      shape.error().message.ends_with(kMissing))
    sign = after(shape.error().message, ": ");
  if (known == nullptr || !sign.empty()) {
    model.doubt = model.type.empty() ? std::string("The file names no \"model_type\"")
                                     : fmt::format("The architecture \"{}\" is unknown to strata",
                                                   clip(model.type, 60));
    model.doubt += sign.empty() ? ", so it is sized as a usual transformer"
                                : ", and no formula here suits it: " + sign;
  }
  if (!sign.empty()) {
    const auto heads = text["num_attention_heads"].number();
    if (heads >= 1 && heads <= kMostCount) model.heads = heads;
    return model;
  }
  if (!shape) return failure(shape.error().message + (is_nested ? " (in \"text_config\")" : ""));
  model.shape = *shape;
  if (is_nested && text["tie_word_embeddings"].is_null() &&
      !config["tie_word_embeddings"].is_null())
    model.shape->is_tied = shown(config["tie_word_embeddings"]) == "true";
  model.heads = shape->heads;
  model.longest_context = reader.longest_context;
  model.parameters = model.shape->parameters();
  model.active_parameters =
      *model.parameters -
      (shape->routed_parameters() * (1 - (shape->chosen_experts / std::max(shape->experts, 1.0))));
  if (is_nested)
    model.gaps.push_back({"its vision or audio parts", "only \"text_config\" has a formula"});
  return model;
}

}  // namespace strata
