#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/yaml.h"
#include "catalog/fields.h"
#include "sizing/model.h"

namespace strata {
namespace embedded {
std::string_view models_yaml();
}
namespace {

std::string plain(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return !is_alnum(c); });
  return letters;
}

Result<SizedModel> read_entry(const Value& entry) {
  Fields fields(entry,
                {"name", "repository", "config", "parameters", "active_parameters", "weights",
                 "precision", "heads", "vram", "context_length", "kv_cache", "runs_on", "source"});
  auto model = entry["config"].is_null() ? SizedModel{} : read_model_config(entry["config"]);
  if (!model) return model;
  const auto size = [&](std::string_view key) {
    const auto typed = parse_size(entry[key].text());
    if (!typed && !entry[key].is_null())
      fields.refuse(key, fmt::format("\"{}\" must be a size such as 80 GB", key));
    return typed;
  };
  for (const auto& [key, number] : {std::pair{"parameters", &model->parameters},
                                    {"active_parameters", &model->active_parameters},
                                    {"heads", &model->heads},
                                    {"context_length", &model->context_length}}) {
    if (entry[key].is_null()) continue;
    *number = entry[key].number();
    if (!(*number >= 1 && *number < 1e15))
      fields.refuse(key, fmt::format("\"{}\" must be a number from 1", key));
  }
  model->name = fields.text("name");
  model->repository = fields.optional_text("repository");
  model->source = fields.optional_text("source");
  model->vram = size("vram");
  if (const auto weights = size("weights")) {
    model->stored_bytes = weights->bytes;
    model->stored_by = "the catalogue";
  }
  for (const auto& [key, precision] :
       {std::pair{"precision", &model->precision}, {"kv_cache", &model->kv_cache}}) {
    if (entry[key].is_null()) continue;
    *precision = precision_named(entry[key].text());
    if (!*precision) fields.refuse(key, fmt::format("\"{}\" must be such as bf16 or fp8", key));
  }
  for (const auto& [card, count] : entry["runs_on"].members()) {
    if (!(count.integer() >= 1 && count.integer() <= 4096))
      fields.refuse("runs_on", "\"runs_on\" must give a count for each card, as in {H200: 2}");
    model->runs_on[card] = static_cast<int>(count.integer().value_or(1));
  }
  if (!model->shape && !model->vram) fields.refuse("name", R"(a model needs "config" or "vram")");
  return fields.outcome().map([&] { return *model; });
}

}  // namespace

const Value& model_knowledge() {
  static const Value kKnowledge = parse_yaml(embedded::models_yaml()).value();
  return kKnowledge;
}

Result<std::vector<SizedModel>> models_in(const Catalog& catalog) {
  std::vector<std::pair<std::string, Value>> entries;
  for (const Value& entry : model_knowledge()["models"].items())
    entries.emplace_back("data/models.yaml", entry);
  entries.insert(entries.end(), catalog.added_models().begin(), catalog.added_models().end());
  std::vector<SizedModel> models;
  for (const auto& [path, entry] : entries) {
    auto model = naming(path, read_entry(entry));
    if (!model) return pass_on(model);
    if (model->source.empty()) model->source = path;
    std::erase_if(models,
                  [&](const SizedModel& old) { return plain(old.name) == plain(model->name); });
    models.push_back(std::move(*model));
  }
  return models;
}

const SizedModel* find_model(const std::vector<SizedModel>& models, std::string_view name) {
  const std::string wanted = plain(name);
  const auto found = std::ranges::find_if(models, [&](const SizedModel& model) {
    return is_one_of(
        wanted, {plain(model.name), plain(model.repository), plain(base_name(model.repository))});
  });
  return found == models.end() || wanted.empty() ? nullptr : &*found;
}

}  // namespace strata
