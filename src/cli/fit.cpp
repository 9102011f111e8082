#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/gpu_input.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/site.h"
#include "cli/workload_input.h"
#include "gonka/node_config.h"
#include "gonka/registration.h"
#include "sizing/fit_report.h"

namespace strata {
namespace {

struct FitArguments {
  WorkloadInput work;
  GpuInput hardware;
  std::vector<std::string> cards;
  std::string count;
  std::string disk_speed;
  std::string prices;
  std::string purchase_price;
  std::string rental_price;
  std::string kwh_price;
  bool gonka_config = false;
  std::string target;
  NodeAddress address;
  Registration registration;
  std::string timeout = "30";
  Site site;
  Output output;

  bool is_for_gonka() const { return gonka_config || !registration.url.empty(); }
};

Result<void> check_usage(const FitArguments& given) {
  if (given.hardware.is_given() && (!given.cards.empty() || !given.count.empty()))
    return failure("--here and --from tell the cards, so they do not go with --gpu or --gpus");
  if (!given.is_for_gonka() && !given.target.empty())
    return failure("--output is for --gonka-config");
  if (given.registration.url.empty() && (given.registration.replaces || given.registration.is_dry))
    return failure("--replace and --dry-run go with --register");
  if (!given.is_for_gonka()) return {};
  if (!given.hardware.is_given() && (given.cards.size() != 1 || contains(given.cards[0], ",")))
    return failure("a node's configuration is for its cards: give --here, --from or one --gpu");
  if (given.work.is_altered())
    return failure(
        "a node's configuration has Gonka's own settings, so it takes no --precision, --kv-cache, "
        "--context-length, --concurrency, --memory-share or --train");
  return {};
}

Result<std::vector<GpuPool>> named_pools(const FitArguments& given, const Catalog& catalog) {
  std::vector<GpuPool> pools = given.cards.empty() ? pools_in(catalog) : std::vector<GpuPool>();
  for (const std::string& list : given.cards) {
    for (const std::string_view name : split(list, ',')) {
      auto pool = pool_named(catalog, name);
      if (!pool) return pass_on(pool);
      pools.push_back(std::move(*pool));
    }
  }
  if (pools.empty()) return failure("--gpu takes a card's name, such as h100");
  if (given.count.empty()) return pools;
  const auto count = parse_integer(given.count);
  if (!(count >= 1 && count <= 100000))
    return failure(fmt::format("--gpus takes a count from 1 to 100000, not \"{}\"", given.count));
  for (GpuPool& pool : pools) pool.count = pool.count.value_or(*count);
  return pools;
}

Result<PriceList> prices_of(const FitArguments& given, const std::vector<GpuPool>& pools,
                            const Expectations& site) {
  auto prices = load_prices(given.prices, site.catalog);
  if (!prices) return prices;
  const Prices& own = site.config.prices;
  if (own.kwh && given.prices.empty() && is_one_of(upper(own.currency), {"", prices->currency}))
    prices->kwh = {*own.kwh, *own.kwh};
  for (const auto& [option, typed, list] :
       {std::tuple{"--purchase-price", &given.purchase_price, &prices->purchase},
        {"--rental-price", &given.rental_price, &prices->rental_hour},
        {"--kwh-price", &given.kwh_price, nullptr}}) {
    if (typed->empty()) continue;
    const auto price =
        parse_price(*typed, list == &prices->purchase ? PriceKind::sum : PriceKind::rate);
    if (!price)
      return failure(
          fmt::format("{} takes a price such as 2.50 or 25000-35000, not \"{}\"", option, *typed));
    if (list != nullptr && pools.size() > 1)
      return failure(fmt::format("{} is of one card: add --gpu, or use --prices FILE", option));
    (list == nullptr ? prices->kwh.emplace() : (*list)[pools.at(0).card.name]) = *price;
  }
  return prices;
}

Result<std::optional<double>> disk_speed_of(const std::string& typed) {
  if (typed.empty()) return std::nullopt;
  const auto size = parse_size(before(lower(typed), "/s"));
  if (size && size->bytes >= 1e3) return size->bytes;
  return failure(fmt::format("--disk-speed takes a rate such as 7GB/s, not \"{}\"", typed));
}

Result<int> serve_gonka(const FitArguments& given, const FitQuestion& question,
                        const std::vector<Gpu>& gpus, const Catalog& catalog, Report report) {
  const auto entry = node_entry(question.demand.model, question.pools.back(), gpus, given.address,
                                catalog, report);
  if (!entry) return given.output.give_up("fit", entry.error());
  const Value file = entry->is_null() ? Value() : Value::Array{*entry};
  report.result.add("node_config", file);
  Registration how = given.registration;
  Result<void> done = set_seconds("--timeout", given.timeout, how.seconds, 0.1, 3600);
  if (entry->is_null())
    report.paragraphs.push_back({"Gonka", "No configuration was written or sent."});
  const bool writes = !entry->is_null() && (given.gonka_config || !given.target.empty());
  if (done && writes)
    done = given.output.save_product(how.is_dry ? "" : given.target, to_json(file));
  if (done && !entry->is_null() && !how.url.empty())
    done = register_node(*entry, how, catalog, report);
  if (!done) return given.output.give_up("fit", done.error());
  return given.output.deliver(report,
                              given.gonka_config ? Output::Stream::error : Output::Stream::output);
}

Result<int> run(const FitArguments& given) {
  const Output& output = given.output;
  const auto site =
      check_usage(given).and_then([&] { return output.check_targets(); }).and_then([&] {
        return given.site.load();
      });
  if (!site) return output.give_up("fit", site.error());
  auto demand = given.work.demand(site->catalog);
  if (!demand) return output.give_up("fit", demand.error());
  const auto gpus = given.hardware.is_given() ? given.hardware.gpus() : std::vector<Gpu>();
  if (!gpus) return output.give_up("fit", gpus.error());
  auto pools = given.hardware.is_given() ? pools_of(site->catalog, *gpus)
                                         : named_pools(given, site->catalog);
  if (!pools) return output.give_up("fit", pools.error());
  if (pools->empty()) {
    return output.deliver({.command = "fit",
                           .headline = "No whole GPU of a known size was found",
                           .skipped = {{"GPUs",
                                        "`strata inventory` shows what is there; --gpu "
                                        "names a card instead"}}});
  }
  auto prices = prices_of(given, *pools, *site);
  if (!prices) return output.give_up("fit", prices.error());
  const auto disk = disk_speed_of(given.disk_speed);
  if (!disk) return output.give_up("fit", disk.error());
  const FitQuestion question{std::move(*demand), std::move(*pools), *disk, std::move(*prices),
                             given.is_for_gonka()};
  Report report = report_fit(question, site->catalog);
  if (given.is_for_gonka())
    return serve_gonka(given, question, *gpus, site->catalog, std::move(report));
  note_refused_cards(question.demand.model, question.pools, site->catalog, report);
  if (const auto left = std::ranges::count_if(*gpus, std::not_fn(is_usable)); left > 0)
    report.skipped.push_back({counted(left, "GPU"), "lost, or divided by MIG"});
  return output.deliver(report);
}

}  // namespace

Command fit_command() {
  const auto given = std::make_shared<FitArguments>();
  Command command{
      .name = "fit",
      .summary = "Tell how many GPUs a model takes, and what they cost to own or rent",
      .examples =
          "  strata fit glm-5.3-flash\n"
          "  strata fit ./Llama-3-70B --gpu h100 --context-length 32k --concurrency 16\n"
          "  strata fit config.json --train --strategy fsdp --gpu h200 --rental-price 3.20\n"
          "  strata fit minimax-m2.7 --here --gonka-config --output node-config.json",
      .run = [given] { return run(*given); }};
  given->work.add_options(command.options);
  command.options.insert(
      command.options.end(),
      {{"--gpu", "NAME", "Only this card, such as h100, or 4xh100 for just four", &given->cards},
       {"--gpus", "COUNT", "At most so many of them", &given->count},
       {"--from", "PATH", "The GPUs of a capture or of nvidia-smi's output",
        &given->hardware.paths}});
  given->hardware.add_options(command.options);
  command.options.insert(
      command.options.end(),
      {{"--disk-speed", "RATE", "At which the weights are read (3GB/s)", &given->disk_speed},
       {"--prices", "FILE", "Your own prices", &given->prices},
       {"--purchase-price", "PRICE", "Of one card, or a range", &given->purchase_price},
       {"--rental-price", "PRICE", "Of one bare-metal GPU for an hour", &given->rental_price},
       {"--kwh-price", "PRICE", "Of electricity", &given->kwh_price},
       {"--gonka-config", "", "Print Gonka's node-config.json for these cards",
        &given->gonka_config},
       {"-o,--output", "FILE", "Write it there", &given->target},
       {"--node-id", "ID", "The ML node's id in it (node1)", &given->address.id},
       {"--node-host", "HOST", "Its address, if it is not beside the network node",
        &given->address.host},
       {"--register", "URL", "Send it to your admin API, such as http://localhost:9200",
        &given->registration.url},
       {"--replace", "", "Change a node that is registered with other settings",
        &given->registration.replaces},
       {"--dry-run", "", "With --register, only say what would be done",
        &given->registration.is_dry},
       {"--timeout", "SECONDS", "How long the admin API may take (30)", &given->timeout},
       given->output.strict_option()});
  given->output.add_options(command.options);
  given->site.add_options(command.options);
  return command;
}

}  // namespace strata
