#include "gonka/node_config.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "catalog/findings.h"

namespace strata {
namespace {

constexpr int kMostRequests = 500;

void add_finding(Report& report, const Catalog& catalog, std::string_view rule,
                 std::string summary) {
  Finding finding = finding_of(catalog.rule(rule), std::move(summary));
  if (finding.severity == Severity::fail && report.verdict != Verdict::fail)
    report.headline = finding.summary;
  report.findings.push_back(std::move(finding));
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  report.verdict = verdict_of(report.findings);
}

double least_node_gigabytes() { return gonka_knowledge()["vram_gb"].number().value_or(0); }

void add_if_small(const GpuPool& pool, const Replica& replica, std::vector<std::string>& names) {
  const int count = pool.count.value_or(replica.split.gpus());
  if (!pool.is_mixed && static_cast<double>(pool.card.memory_gb * count) < least_node_gigabytes())
    names.push_back(name_of(pool.card, count));
}

void note_small_nodes(const std::vector<std::string>& names, Report& report) {
  if (names.empty()) return;
  report.paragraphs.push_back(
      {"Gonka", fmt::format("It asks for {} GB: `check --profile gonka` fails a node with only {}.",
                            least_node_gigabytes(), join(names, " or "))});
}

Result<void> check_request(const SizedModel& model, const NodeAddress& address,
                           const Catalog& catalog) {
  std::vector<std::string> names;
  for (const SizedModel& one : gonka_models(catalog)) names.push_back(one.name);
  if (std::ranges::count(names, model.name) == 0)
    return failure(fmt::format("--gonka-config is for Gonka's models: {}", join(names, ", ")));
  const auto is_plain = [](const std::string& word) {
    return !word.empty() &&
           std::ranges::all_of(word, [](char c) { return is_host_char(c) || c == '_'; });
  };
  if (!is_plain(address.id))
    return failure("--node-id takes letters, digits, \".\", \"-\" and \"_\"");
  if (!is_plain(address.host))
    return failure("--node-host takes a name or an IPv4 address, without http:// or a port");
  if (is_one_of(address.host, {"localhost", "127.0.0.1"}))
    return failure(
        "in the api container, that host is the container itself; for an ML node on the same "
        "machine, leave --node-host out");
  return {};
}

}  // namespace

void note_refused_cards(const SizedModel& model, const std::vector<GpuPool>& pools,
                        const Catalog& catalog, Report& report) {
  if (std::ranges::count(gonka_models(catalog), model.name, &SizedModel::name) == 0) return;
  std::vector<std::string> refused;
  std::vector<std::string> small;
  for (const GpuPool& pool : pools) {
    if (!refusal_of({.name = pool.card.match}).empty()) {
      refused.push_back(pool.card.name);
    } else if (const auto replica = replica_of(model, pool)) {
      add_if_small(pool, *replica, small);
    }
  }
  if (!refused.empty())
    report.paragraphs.push_back({"Gonka", "It does not take " + join(refused, ", ") + "."});
  note_small_nodes(small, report);
}

Result<Value> node_entry(const SizedModel& model, const GpuPool& pool, const std::vector<Gpu>& gpus,
                         const NodeAddress& address, const Catalog& catalog, Report& report) {
  if (const auto checked = check_request(model, address, catalog); !checked)
    return pass_on(checked);
  if (const std::string fault =
          fault_of_cards(gpus.empty() ? std::vector<Gpu>{{.name = pool.card.match}} : gpus);
      !fault.empty()) {
    add_finding(report, catalog, "node.gonka.gpu-unsupported", fault);
    return Value();
  }
  const auto replica = replica_of(model, pool);
  if (!replica && report.verdict != Verdict::fail)
    add_finding(report, catalog, "ml.fit.too-small",
                fmt::format("Gonka deals out all of a node's GPUs alike, and the smallest are too "
                            "small for {}",
                            model.name));
  if (!replica) return Value();
  if (const std::string fault = fault_of_driver(gpus, model); !fault.empty()) {
    add_finding(report, catalog, "ml.gonka.driver", fault);
    return Value();
  }
  if (!replica->is_published)
    add_finding(report, catalog, "ml.gonka.untried",
                fmt::format("Gonka publishes no layout of {} for {}", model.name,
                            name_of(pool.card, replica->split.gpus())));
  report.paragraphs.push_back(
      {"Gonka",
       fmt::format(
           "The ML node will start {} of {}",
           counted(pool.count.value_or(replica->split.gpus()) / replica->split.gpus(), "replica"),
           counted(replica->split.gpus(), "GPU"))});
  std::vector<std::string> small;
  add_if_small(pool, *replica, small);
  note_small_nodes(small, report);
  // Its proxy listens on 5000, which Docker publishes as 5050.
  return Value::Object{
      {"id", address.id},
      {"host", address.host},
      {"inference_port", address.host == NodeAddress().host ? 5000 : 5050},
      {"poc_port", 8080},
      {"max_concurrent", kMostRequests},
      {"models", Value::Object{{model.repository,
                                Value::Object{{"args", Value::array_of(replica->arguments)}}}}}};
}

}  // namespace strata
