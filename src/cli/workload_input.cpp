#include "cli/workload_input.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

constexpr double kMostBytes = 1e15;

// "32k" is 32768, as it is to those who name contexts so.
Result<std::optional<double>> count_in(std::string_view option, const std::string& typed) {
  if (typed.empty()) return std::nullopt;
  std::string text = lower(typed);
  std::erase_if(text, [](char c) { return c == ',' || c == '_' || c == ' '; });
  std::string_view unit = text;
  const double count = consume_integer(unit).value_or(0);
  const double factor = unit == "k" ? 1024 : unit == "m" ? 1 << 20U : 1;
  if (is_one_of(unit, {"", "k", "m"}) && count >= 1 && count * factor <= 1 << 30U)
    return count * factor;
  return failure(
      fmt::format("{} takes a whole number from 1, such as 8 or 32k, not \"{}\"", option, typed));
}

Result<SizedModel> model_of_size(const std::string& typed) {
  const auto size = parse_size(typed);
  if (!size || size->bytes > kMostBytes)
    return failure(fmt::format("--vram takes a size such as 80GB or 80GiB, not \"{}\"", typed));
  return SizedModel{.name = size->is_binary ? format_bytes(size->bytes) : decimal_size(size->bytes),
                    .source = "--vram",
                    .vram = size};
}

}  // namespace

void WorkloadInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"MODEL", "", "A name of the catalogue, a config.json or a model's folder", &words_},
       {"--vram", "SIZE", "In place of MODEL, all the GPU memory that it needs", &vram_},
       {"--precision", "bf16|fp8|4bit", "Of the weights (as they are stored)", &precision_},
       {"--kv-cache", "bf16|fp8", "Of the KV cache (bf16; for Gonka's models fp8)", &kv_cache_},
       {"--context-length", "TOKENS", "Of each request or sequence (8192; 2048 in training)",
        &context_length_},
       {"--concurrency", "COUNT", "Requests of that length at once (1)", &concurrency_},
       {"--memory-share", "SHARE", "Of each GPU's memory that may be used (0.9)", &memory_share_},
       {"--train", "", "Size for training", &trains_},
       {"--strategy", "ddp|zero1|zero2|zero3|fsdp", "How training is shared (fsdp)", &strategy_},
       {"--micro-batch", "COUNT", "Sequences on each GPU in training (1)", &micro_batch_},
       {"--checkpointing", "", "Training recomputes its activations", &recomputes_}});
}

bool WorkloadInput::is_altered() const {
  return trains_ || recomputes_ ||
         !(precision_ + kv_cache_ + context_length_ + concurrency_ + memory_share_ + strategy_ +
           micro_batch_)
              .empty();
}

Result<SizedModel> WorkloadInput::model(const Catalog& catalog) const {
  if (!vram_.empty()) {
    // The unit of `--vram 80 GiB` comes as a word of its own.
    const std::string typed = words_.size() == 1 ? vram_ + " " + words_[0] : vram_;
    if (!words_.empty() && (words_.size() > 1 || !parse_size(typed)))
      return failure("give either MODEL or --vram");
    if (is_altered())
      return failure("--vram is all that is needed, so no option of the work counts");
    return model_of_size(typed);
  }
  const auto models = models_in(catalog);
  if (!models) return pass_on(models);
  const std::string name = join(words_, " ");
  const SizedModel* known = find_model(*models, name);
  const bool is_there = name == "-" || access(name.c_str(), F_OK) == 0;
  if (known != nullptr && (!is_there || name == known->name)) return *known;
  if (is_there || name.ends_with(".json")) return read_model_files(name);
  std::vector<std::string> names;
  for (const SizedModel& one : *models) names.push_back(one.name);
  return failure(fmt::format(
      "{}; give a config.json, a model's folder, --vram SIZE, or one of {}",
      name.empty() ? "name a model" : fmt::format("there is no model or file \"{}\"", name),
      join(names, ", ")));
}

Result<WorkAsked> WorkloadInput::work() const {
  const bool trains = trains_ || !strategy_.empty();
  if (trains && !(precision_ + kv_cache_ + concurrency_).empty())
    return failure(
        "training is in bf16 with --micro-batch, so it takes no --precision, --kv-cache "
        "or --concurrency");
  if (!trains && (recomputes_ || !micro_batch_.empty()))
    return failure("--micro-batch and --checkpointing go with --train");
  WorkAsked work{.precision = precision_named(precision_),
                 .kv_cache = precision_named(kv_cache_),
                 .memory_share = parse_number(memory_share_),
                 .recomputes = recomputes_};
  if (!precision_.empty() && !work.precision)
    return failure(fmt::format("--precision takes bf16, fp8 or 4bit, not \"{}\"", precision_));
  if (!kv_cache_.empty() && work.kv_cache.value_or(kFourBits).bytes < 1)
    return failure(fmt::format("--kv-cache takes bf16 or fp8, not \"{}\"", kv_cache_));
  if (!memory_share_.empty() && !(work.memory_share > 0 && work.memory_share <= 1))
    return failure(fmt::format("--memory-share takes a share up to 1, not \"{}\"", memory_share_));
  if (trains) work.strategy = strategy_.empty() ? "fsdp" : replace_all(lower(strategy_), "-", "");
  if (trains && std::ranges::count(kStrategies, work.strategy) == 0)
    return failure(
        fmt::format("--strategy takes ddp, zero1, zero2, zero3 or fsdp, not \"{}\"", strategy_));
  const auto context = count_in("--context-length", context_length_);
  if (!context) return pass_on(context);
  work.context_length = *context;
  return (trains ? count_in("--micro-batch", micro_batch_)
                 : count_in("--concurrency", concurrency_))
      .map([&](std::optional<double> count) {
        work.concurrency = count.value_or(1);
        return work;
      });
}

Result<ModelDemand> WorkloadInput::demand(const Catalog& catalog) const {
  const auto asked = work();
  if (!asked) return pass_on(asked);
  return model(catalog).and_then(
      [&](const SizedModel& one) { return ModelDemand::of(one, *asked); });
}

}  // namespace strata
