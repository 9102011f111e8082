#include "sizing/fit_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "catalog/findings.h"
#include "sizing/cost_report.h"

namespace strata {
namespace {

constexpr double kUsualDisk = 3e9;  // One drive on PCIe 3, or a faster one under a loader.

Value whole(std::optional<double> number) {
  return number ? Value(to_integer(std::round(*number))) : Value();
}

std::string cards_of(const Fitting& fitting) {
  return name_of(fitting.pool.card, fitting.split.gpus());
}

std::string_view nvlink_of(const Card& card) {
  if (card.nvlinks > 0) return "yes";
  return card.nvlink_bridge ? "in part" : card.watts > 0 ? "no" : "unknown";
}

class FitWriter {
 public:
  FitWriter(const FitQuestion& question, const Catalog& catalog)
      : question_(question), demand_(question.demand), model_(demand_.model), catalog_(catalog) {
    for (const GpuPool& pool : question.pools) fittings_.push_back(fit_on(demand_, pool));
  }

  Report write() {
    const auto fitting =
        std::ranges::find_if(fittings_, [](const Fitting& one) { return one.fits != false; });
    const Fitting& first = fitting == fittings_.end() ? fittings_.front() : *fitting;
    judge(first);
    describe_model();
    add_result();
    if (is_sized()) {
      report_.tables.push_back(options());
      report_.result.add("prices", to_value(question_.prices));
    }
    if (is_sized() && !question_.is_brief) {
      report_.tables.push_back(arithmetic(first));
      describe_costs(fittings_, question_.prices, report_);
    }
    report_.skipped.insert(report_.skipped.begin(), model_.gaps.begin(), model_.gaps.end());
    return std::move(report_);
  }

 private:
  bool is_sized() const { return demand_.vram || !demand_.parts({}).empty(); }
  bool has_count(const Fitting& one) const {
    return is_sized() && (one.fits != false || one.pool.count);
  }
  double disk() const { return question_.disk_bytes_per_second.value_or(kUsualDisk); }

  // Each token needs all that is active read once, so memory bandwidth bounds the rate.
  std::optional<double> tokens_per_second(const Fitting& one, bool under_load) const {
    const double requests = under_load ? demand_.concurrency : 1;
    const auto bytes =
        demand_.bytes_per_step(one.split.tensor, requests, under_load ? demand_.context_length : 0);
    if (!bytes || one.fits == false || demand_.is_training() || one.pool.card.memory_gigabytes == 0)
      return std::nullopt;
    // Each stage of a pipeline can work on other requests.
    return std::min<double>(one.split.pipeline, requests) * requests * 1e9 *
           static_cast<double>(one.pool.card.memory_gigabytes) / *bytes;
  }

  // Each node reads its own share.
  std::optional<double> cold_start(const Fitting& one) const {
    if (!demand_.weight_bytes || one.fits == false) return std::nullopt;
    const double nodes = servers_for(one.split.gpus());
    return *demand_.weight_bytes / disk() / (demand_.is_training() ? 1 : nodes);
  }

  std::string layout_of(Split split) const {
    if (demand_.is_training()) return upper(demand_.strategy);
    return fmt::format("TP {}", split.tensor) +
           (split.pipeline > 1 ? fmt::format(" x PP {}", split.pipeline) : "");
  }

  void add_finding(std::string_view rule, std::string summary) {
    report_.findings.push_back(finding_of(catalog_.rule(rule), std::move(summary)));
  }

  void refuse(const Fitting& first) {
    const Card& card = first.pool.card;
    const Fitting enough = fit_on(demand_, {card});
    report_.headline = fmt::format(
        "{} does not fit on {}", model_.name,
        first.pool.count ? name_of(card, *first.pool.count) : "any number of " + card.name);
    if (fittings_.size() > 1) report_.headline += ", nor on the other cards";
    report_.headline +=
        enough.fits == false
            ? fmt::format(": each GPU needs {} and has {}", decimal_size(first.needed_bytes),
                          decimal_size(first.usable_bytes))
            : fmt::format(": it takes {}{}", enough.fits ? "" : "at least ", cards_of(enough));
    report_.headline += hint_of_checkpointing(first);
    add_finding("ml.fit.too-small", report_.headline);
    if (demand_.is_training()) {
      report_.findings.back().action =
          fmt::format("Take more or larger cards{}{}, or a shorter --context-length.",
                      is_one_of(demand_.strategy, {"fsdp", "zero3"}) ? "" : ", --strategy fsdp",
                      demand_.recomputes ? "" : ", --checkpointing");
    } else if (first.by_statement) {
      report_.findings.back().action = "Take more or larger cards.";
    }
  }

  // Activations are not shared out, so they can drive the count far up.
  std::string hint_of_checkpointing(const Fitting& first) const {
    if (!demand_.is_training() || demand_.recomputes) return "";
    ModelDemand lighter = demand_;
    lighter.recomputes = true;
    const Fitting fewer = fit_on(lighter, {first.pool.card});
    const Fitting usual = fit_on(demand_, {first.pool.card});
    if (fewer.fits != true || (usual.fits == true && fewer.split.gpus() >= usual.split.gpus()))
      return "";
    return fmt::format("; with --checkpointing it takes only {}", fewer.split.gpus());
  }

  void judge(const Fitting& first) {
    if (first.fits == false) refuse(first);
    if (!model_.doubt.empty()) add_finding("ml.fit.unknown-architecture", model_.doubt);
    for (Finding& finding : report_.findings) finding.evidence = {{model_.source, 0, ""}};
    report_.verdict = first.fits ? verdict_of(report_.findings) : Verdict::unknown;
    if (first.fits == true) {
      report_.headline =
          fmt::format(
              "{} {} on {}{}, with {} to spare on each", model_.name,
              model_.doubt.empty() ? "fits" : "would fit, as a usual transformer,", cards_of(first),
              first.pool.count > first.split.gpus() ? fmt::format(" of the {}", *first.pool.count)
                                                    : "",
              decimal_size(first.headroom_bytes())) +
          hint_of_checkpointing(first);
    } else if (!first.fits) {
      report_.headline = is_sized()
                             ? fmt::format("{} takes at least {}; what it needs besides is unknown",
                                           model_.name, cards_of(first))
                             : model_.name + " cannot be sized";
      report_.skipped.push_back(
          {demand_.is_training() ? "its activations" : "its KV cache",
           model_.vram  ? "there is no formula for its attention, and its stated size is for one "
                          "request, as the catalogue has it"
           : is_sized() ? "there is no formula for it; give what its makers state as --vram"
                        : "there is no formula for it; its folder of weights gives a least count"});
    }
  }

  void describe_model() {
    std::vector<std::string> words;
    if (model_.parameters) words.push_back(spoken_count(*model_.parameters) + " parameters");
    if (model_.active_parameters && model_.active_parameters < model_.parameters)
      words.push_back(spoken_count(*model_.active_parameters) + " of them active");
    if (model_.shape) words.push_back(model_.shape->summary());
    if (!words.empty()) report_.paragraphs.push_back({"Model", join(words, ", ")});
    if (demand_.weight_bytes) {
      report_.paragraphs.push_back(
          {"Weights",
           fmt::format("{}{}: {}", decimal_size(*demand_.weight_bytes),
                       demand_.precision ? fmt::format(" in {}", demand_.precision->name) : "",
                       demand_.weight_formula)});
    }
    if (demand_.vram && model_.context_length)
      report_.paragraphs.push_back({"Stated", fmt::format("{} a replica, for {} tokens. Source: {}",
                                                          decimal_size(demand_.vram->bytes),
                                                          *model_.context_length, model_.source)});
    if (!model_.shape) return;
    const auto count = static_cast<std::uint64_t>(demand_.concurrency);
    std::string work =
        demand_.is_training()
            ? fmt::format("Training with Adam in mixed precision, {} of {} tokens on each GPU{}",
                          counted(count, "sequence"), demand_.context_length,
                          demand_.recomputes ? ", with activation checkpointing" : "")
            : fmt::format("{} of {} tokens, at {} of {} KV cache a token",
                          counted(count, "request"), demand_.context_length,
                          decimal_size(demand_.kv_bytes_per_token().value_or(0)),
                          demand_.kv_cache.name);
    if (model_.longest_context && demand_.context_length > *model_.longest_context)
      work += fmt::format(". Its own limit is {} tokens", *model_.longest_context);
    report_.paragraphs.push_back({"Work", std::move(work)});
  }

  std::vector<std::string> row_of(const Fitting& one) const {
    const Card& card = one.pool.card;
    const auto rate = tokens_per_second(one, false);
    const auto start = cold_start(one);
    const std::string count = std::to_string(one.split.gpus());
    return {card.name,
            !one.fits   ? count + " or more"
            : *one.fits ? count
                        : (one.pool.count ? "too few" : "none"),
            has_count(one) ? layout_of(one.split) : "",
            one.fits ? decimal_size(one.headroom_bytes()) : "",
            card.fp8 ? (*card.fp8 ? "yes" : "no") : "unknown",
            card.nvlinks > 0 && one.split.gpus() > kGpusInNode ? "in each server"
                                                               : std::string(nvlink_of(card)),
            rate ? fmt::format("{:.0f}", *rate) : "",
            start ? format_duration(std::ceil(*start)) : ""};
  }

  Table options() const {
    Table table{
        "Cards",
        {"Card", "Count", "Layout", "Headroom", "FP8", "NVLink", "Most tokens/s", "Cold start"}};
    for (const Fitting& one : fittings_) table.rows.push_back(row_of(one));
    return table;
  }

  Table arithmetic(const Fitting& one) const {
    const Card& card = one.pool.card;
    Table table{"On each of " + cards_of(one), {"", "", ""}};
    const auto add = [&](std::string name, double bytes, std::string how) {
      table.rows.push_back({std::move(name), decimal_size(bytes), std::move(how)});
    };
    const double reported = static_cast<double>(card.memory_mib) * (1U << 20U);
    if (one.by_statement && demand_.vram) {
      add("Needed", one.needed_bytes,
          fmt::format("{} / {}", decimal_size(demand_.vram->bytes), one.split.gpus()));
      add("Usable", one.usable_bytes,
          (demand_.vram->is_binary ? format_bytes(reported) + ", as the driver reports"
                                   : "the card's nominal size") +
              std::string(demand_.memory_share < kStatedShare
                              ? ", less what --memory-share withholds"
                              : ""));
    } else {
      for (const MemoryPart& part : one.parts)
        add(part.name == "kv_cache" ? "KV cache" : capitalized(std::string(part.name)), part.bytes,
            part.formula);
      add("Needed", one.needed_bytes, demand_.is_whole() ? "their sum" : "at least");
      add("Usable", one.usable_bytes,
          fmt::format("{} x the {} that the driver reports", demand_.memory_share,
                      decimal_size(reported)));
    }
    add("Headroom", one.headroom_bytes(),
        one.fits ? "" : "at most, before the part that is unknown");
    if (const int gpus = one.split.gpus(); gpus > kGpusInNode)
      table.rows.push_back({"Servers", std::to_string(servers_for(gpus)),
                            "of eight GPUs, which need a fast network between them"});
    for (const bool under_load : {false, true}) {
      const auto rate = tokens_per_second(one, under_load);
      if (!rate) continue;
      table.rows.push_back(
          {under_load ? "Under load" : "Most tokens/s", fmt::format("{:.0f}", *rate),
           under_load
               ? "tokens/s at most, of all requests, once their contexts are full"
               : fmt::format("of one short request: {} GB/s / {} read for each token",
                             card.memory_gigabytes,
                             decimal_size(*demand_.bytes_per_step(one.split.tensor, 1, 0)))});
    }
    if (const auto start = cold_start(one)) {
      table.rows.push_back(
          {"Cold start", format_duration(std::ceil(*start)),
           fmt::format("only to read {} at {}/s{}", decimal_size(*start * disk()),
                       decimal_size(disk()),
                       question_.disk_bytes_per_second ? "" : " (assumed; see --disk-speed)")});
    }
    return table;
  }

  Value value_of(const Fitting& one) const {
    const Card& card = one.pool.card;
    const auto known = [&](Value value) { return has_count(one) ? std::move(value) : Value(); };
    const Fitting enough = one.fits == false ? fit_on(demand_, {card}) : one;
    const bool has_enough = is_sized() && enough.fits != false;
    Value parts = Value::Object{};
    for (const MemoryPart& part : one.parts)
      parts.add(std::string(part.name) + "_bytes", whole(part.bytes));
    return Value::Object{
        {"gpu", card.name},
        {"count", known(one.fits == false ? one.pool.count : one.split.gpus())},
        {"fits", one.fits},
        {"needed_count", has_enough ? Value(enough.split.gpus()) : Value()},
        {"available_count", one.pool.count},
        {"tensor_parallel", known(one.split.tensor)},
        {"pipeline_parallel", known(one.split.pipeline)},
        {"data_parallel", known(one.split.data)},
        {"basis", one.by_statement ? "stated" : "computed"},
        {"per_gpu", std::move(parts)},
        {"needed_bytes", one.fits ? whole(one.needed_bytes) : Value()},
        {"usable_bytes", whole(one.usable_bytes)},
        {"headroom_bytes", one.fits ? whole(one.headroom_bytes()) : Value()},
        {"fp8", card.fp8},
        {"nvlink", nvlink_of(card) == "unknown" ? Value() : Value(card.nvlinks > 0)},
        {"max_tokens_per_second", whole(tokens_per_second(one, false))},
        {"max_loaded_tokens_per_second", whole(tokens_per_second(one, true))},
        {"cold_start_seconds", cold_start(one)},
        {"cost",
         one.fits == true ? to_value(cost_of(card, one.split.gpus(), question_.prices)) : Value()}};
  }

  void add_result() {
    report_.result = Value::Object{
        {"model", model_.name},
        {"architecture", Value::or_null(model_.type)},
        {"parameters", whole(model_.parameters)},
        {"active_parameters", whole(model_.active_parameters)},
        {"precision", demand_.precision ? Value(demand_.precision->name) : Value()},
        {"weight_bytes", whole(demand_.weight_bytes)},
        {"kv_bytes_per_token", whole(demand_.kv_bytes_per_token())},
        {"kv_cache", demand_.kv_cache.name},
        {"vram_bytes", demand_.vram ? whole(demand_.vram->bytes) : Value()},
        {"context_length", whole(demand_.context_length)},
        {"concurrency", whole(demand_.concurrency)},
        {"strategy", Value::or_null(demand_.strategy)},
        {"options", Value::array_of(fittings_, [&](const Fitting& one) { return value_of(one); })}};
    Table& table = report_.main_table.emplace();
    for (const Value& option : report_.result["options"].items()) {
      table.columns.clear();
      auto& row = table.rows.emplace_back();
      for (const auto& [key, value] : option.members()) {
        if (is_one_of(key, {"per_gpu", "cost"})) continue;
        table.columns.push_back(key);
        const auto flag = value.flag();
        row.push_back(flag             ? fmt::format("{}", *flag)
                      : value.number() ? fmt::format("{}", *value.number())
                                       : std::string(value.text()));
      }
    }
  }

  const FitQuestion& question_;
  const ModelDemand& demand_;
  const SizedModel& model_;
  const Catalog& catalog_;
  std::vector<Fitting> fittings_;
  Report report_{.command = "fit"};
};

}  // namespace

Report report_fit(const FitQuestion& question, const Catalog& catalog) {
  return FitWriter(question, catalog).write();
}

}  // namespace strata
