#include "gonka/network.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/version.h"
#include "base/yaml.h"

namespace strata {
namespace embedded {
std::string_view gonka_yaml();
}
namespace {

const Value& published_layout(const SizedModel& model, const Card& card) {
  static const Value kNone;
  for (const auto& [words, layout] : gonka_knowledge()["models"][model.name]["cards"].members()) {
    if (has_words(card.name, words) && is_listed(card)) return layout;
  }
  return kNone;
}

}  // namespace

const Value& gonka_knowledge() {
  static const Value kKnowledge = parse_yaml(embedded::gonka_yaml()).value();
  return kKnowledge;
}

std::string refusal_of(const Gpu& gpu) {
  if (gpu.vendor == "amd" || has_words(gpu.name, "MI300X") || has_words(gpu.name, "AMD"))
    return "is AMD's, and Gonka runs only on NVIDIA's CUDA";
  // Early drivers call even an A100 a Tesla.
  if (is_listed({.name = gpu.name, .memory_gb = 1000})) return "";
  for (const std::string& words : gonka_knowledge()["refused"].texts()) {
    if (!has_words(gpu.name, words)) continue;
    return words == "GeForce" || is_digit(words[0])
               ? "is a GeForce card, which Gonka does not take"
               : "is too old: Gonka needs a card newer than the Tesla-branded ones";
  }
  return "";
}

bool is_listed(const Card& card) {
  return std::ranges::any_of(gonka_knowledge()["listed"].members(), [&](const auto& entry) {
    return has_words(card.name, entry.key) && card.memory_gb >= entry.value.integer();
  });
}

std::vector<SizedModel> gonka_models(const Catalog& catalog) {
  auto models = models_in(catalog).value_or(std::vector<SizedModel>());
  std::erase_if(models, [](const SizedModel& model) {
    return gonka_knowledge()["models"].find(model.name) == nullptr;
  });
  return models;
}

std::string cuda_for(const SizedModel& model) {
  const Value& own = gonka_knowledge()["models"][model.name]["cuda"];
  return std::string((own.is_null() ? gonka_knowledge()["cuda"] : own).text());
}

std::string cuda_of(const std::vector<Gpu>& gpus) {
  for (const Gpu& gpu : gpus) {
    if (gpu.vendor == "amd") continue;
    if (!version_numbers(gpu.cuda_version).empty()) return gpu.cuda_version;
    const auto driver = version_numbers(gpu.driver_version);
    // The first branch of each, from the toolkit's release notes.
    for (const auto& [branch, cuda] : {std::pair{580, "13.0"},
                                       {570, "12.8"},
                                       {560, "12.6"},
                                       {525, "12"},
                                       {450, "11"},
                                       {0, "10"}}) {
      if (!driver.empty() && driver[0] >= branch) return cuda;
    }
  }
  return "";
}

bool is_major_behind(const std::string& has, const std::string& wanted) {
  const auto own = version_numbers(has);
  return !own.empty() && own[0] < version_numbers(wanted).at(0);
}

std::string fault_of_cards(const std::vector<Gpu>& gpus) {
  for (const Gpu& gpu : gpus) {
    if (const std::string why = refusal_of(gpu); !why.empty())
      return fmt::format("The {} {}", gpu.name, why);
  }
  return "";
}

std::string fault_of_driver(const std::vector<Gpu>& gpus, const SizedModel& model) {
  const std::string cuda = cuda_of(gpus);
  if (!is_major_behind(cuda, cuda_for(model))) return "";
  return fmt::format("The driver has CUDA {}, and the container of {} needs {}", cuda, model.name,
                     cuda_for(model));
}

std::optional<Replica> replica_of(const SizedModel& model, const GpuPool& pool) {
  const auto demand = ModelDemand::of(model, {});
  if (!demand) return std::nullopt;
  const Fitting fitting = fit_on(*demand, pool);
  if (fitting.fits != true) return std::nullopt;
  const Value& layout = published_layout(model, pool.card);
  Replica replica{.split = fitting.split,
                  .is_published = layout["gpus"].integer() == fitting.split.gpus()};
  const std::string words = fmt::format(
      "--tensor-parallel-size {}{} --gpu-memory-utilization {} --max-model-len {} "
      "--kv-cache-dtype fp8 {} {}",
      fitting.split.tensor,
      fitting.split.pipeline > 1
          ? fmt::format(" --pipeline-parallel-size {}", fitting.split.pipeline)
          : "",
      replica.is_published ? layout["share"].text() : "0.92", demand->context_length,
      gonka_knowledge()["models"][model.name]["args"].text(), layout["args"].text());
  for (const std::string_view word : split_words(words)) replica.arguments.emplace_back(word);
  return replica;
}

}  // namespace strata
