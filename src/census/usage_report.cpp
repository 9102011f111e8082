#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "census/cells.h"
#include "census/usage.h"

namespace strata {
namespace {

constexpr std::size_t kMostBars = 12;

using Amount = Spending::Amount;
using Figures = std::vector<std::pair<std::string, Amount>>;

std::string_view layer_name(std::size_t index) {
  return index < kLayers.size() ? kLayers[index] : "unknown";
}

// As JSON and CSV have them.
Figures figures_of(const UsageRow& row) {
  const Spending& its = row.spending;
  Figures figures = {{"jobs", its.jobs},
                     {"allocated_gpu_hours", its.allocated_hours},
                     {"used_gpu_hours", its.used_hours},
                     {"idle_gpu_hours", its.idle_hours},
                     {"unmeasured_gpu_hours", its.unmeasured_hours()},
                     {"lost_gpu_hours", its.lost_hours}};
  for (std::size_t i = 0; i < its.lost_by_layer.size(); ++i)
    figures.emplace_back(fmt::format("lost_{}_gpu_hours", layer_name(i)),
                         its.lost_hours ? Amount(its.lost_by_layer[i]) : std::nullopt);
  figures.insert(figures.end(), {{"gpu_energy_joules", its.gpu_energy_joules},
                                 {"node_energy_joules", its.node_energy_joules},
                                 {"read_bytes", its.read_bytes},
                                 {"written_bytes", its.written_bytes},
                                 {"wait_seconds", its.wait_seconds},
                                 {"wait_median_seconds", row.waits.quantile(0.5)},
                                 {"wait_p95_seconds", row.waits.quantile(0.95)},
                                 {"cost", its.cost},
                                 {"idle_cost", its.idle_cost},
                                 {"energy_cost", its.energy_cost}});
  return figures;
}

std::vector<std::pair<std::string, std::string>> names_of(const UsageRow& row,
                                                          const std::string& by) {
  if (by != "job") return {{by, row.key}};
  return {{"job_id", row.key},
          {"name", row.name},
          {"user", row.user},
          {"account", row.account},
          {"state", row.state}};
}

Value row_value(const UsageRow& row, const std::string& by) {
  Value object = Value::Object{};
  if (!by.empty()) {
    for (const auto& [key, text] : names_of(row, by)) object.add(key, Value::or_null(text));
  }
  for (const auto& [key, amount] : figures_of(row)) object.add(key, amount_value(amount));
  return object;
}

Table csv_of(const Usage& usage, const std::string& by) {
  Table table;
  for (const auto& [key, text] : names_of(usage.total, by)) table.columns.push_back(key);
  for (const auto& [key, amount] : figures_of(usage.total)) table.columns.push_back(key);
  for (const UsageRow& row : usage.rows) {
    auto& cells = table.rows.emplace_back();
    for (const auto& [key, text] : names_of(row, by)) cells.push_back(text);
    for (const auto& [key, amount] : figures_of(row)) cells.push_back(exact_cell(amount));
  }
  return table;
}

Amount kwh(Amount joules) { return joules ? Amount(*joules / 3.6e6) : joules; }

std::string money(Amount amount, std::string_view currency = "") {
  return amount ? std::string(trim(fmt::format("{:.2f} {}", *amount, currency))) : "?";
}

// A column that nothing is known of is left out, and the paragraphs say so.
Table table_of(const Usage& usage, const std::string& by) {
  struct Column {
    std::string_view title;
    std::string (*cell)(const UsageRow&);
  };
  const std::array<Column, 10> all = {{
      {"jobs", [](const UsageRow& row) { return count_cell(row.spending.jobs); }},
      {"allocated", [](const UsageRow& row) { return amount_cell(row.spending.allocated_hours); }},
      {"used", [](const UsageRow& row) { return amount_cell(row.spending.used_hours); }},
      {"idle", [](const UsageRow& row) { return amount_cell(row.spending.idle_hours); }},
      {"lost", [](const UsageRow& row) { return amount_cell(row.spending.lost_hours); }},
      {"kWh", [](const UsageRow& row) { return amount_cell(kwh(row.spending.gpu_energy_joules)); }},
      {"read", [](const UsageRow& row) { return bytes_cell(row.spending.read_bytes); }},
      {"written", [](const UsageRow& row) { return bytes_cell(row.spending.written_bytes); }},
      {"wait", [](const UsageRow& row) { return duration_cell(row.waits.quantile(0.5)); }},
      {"cost", [](const UsageRow& row) { return money(row.spending.cost); }},
  }};
  Table table{"GPU-hours by " + by, {by}};
  if (by == "job") table.columns.insert(table.columns.end(), {"user", "account"});
  for (const UsageRow& row : usage.rows) {
    auto& cells = table.rows.emplace_back(1, name_cell(row.key));
    if (by == "job") cells.insert(cells.end(), {name_cell(row.user), name_cell(row.account)});
  }
  for (const auto& [title, cell] : all) {
    if (cell(usage.total) == "?" || (by == "job" && title == "jobs")) continue;
    table.columns.emplace_back(title);
    for (std::size_t i = 0; i < usage.rows.size(); ++i)
      table.rows[i].push_back(cell(usage.rows[i]));
  }
  return table;
}

std::string headline_of(const Spending& total) {
  if (total.jobs == 0) return "No job had a GPU in this period";
  const std::string jobs = count_of(total.jobs, "job");
  if (!total.allocated_hours) return jobs + ", whose GPUs are unknown";
  const double measured = total.used_hours.value_or(0) + total.idle_hours.value_or(0);
  std::string text = fmt::format("{} GPU-hours in {}", amount_cell(total.allocated_hours), jobs);
  if (measured > 0) {
    text += fmt::format(", {:.0f}% {}idle", 100 * total.idle_hours.value_or(0) / measured,
                        total.unmeasured_hours() > 0.05 * measured ? "of those measured " : "");
  }
  return text;
}

std::string lost_words(const Spending& total) {
  if (!total.lost_hours) return "unknown";
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < total.lost_by_layer.size(); ++i) {
    if (total.lost_by_layer[i] > 0)
      parts.push_back(fmt::format("{} {}", i < kLayers.size() ? kLayers[i] : "layer unknown",
                                  amount_cell(total.lost_by_layer[i])));
  }
  return parts.empty() ? "none to failures"
                       : fmt::format("{} GPU-hours to failures: {}", amount_cell(total.lost_hours),
                                     join(parts, ", "));
}

void add_paragraphs(const Usage& usage, const UsageOptions& options, Report& report) {
  const Spending& total = usage.total.spending;
  // Of the parts, those that are known.
  const auto add = [&](const char* label,
                       std::initializer_list<std::pair<bool, std::string>> parts) {
    std::vector<std::string> said;
    for (const auto& [is_known, text] : parts) {
      if (is_known) said.push_back(text);
    }
    report.paragraphs.push_back({label, said.empty() ? "unknown" : join(said, ", ")});
  };
  add("Period",
      {{true, local_minute(options.period.since) + " to " + local_minute(options.period.until)}});
  if (total.jobs == 0) return;
  add("Use", {{total.used_hours >= 0,
               fmt::format("{} GPU-hours used, {} idle", amount_cell(total.used_hours),
                           amount_cell(total.idle_hours))},
              {total.used_hours && total.unmeasured_hours() > 0,
               amount_cell(total.unmeasured_hours()) + " not measured"}});
  add("Lost", {{true, lost_words(total)}});
  add("Energy", {{total.gpu_energy_joules >= 0,
                  amount_cell(kwh(total.gpu_energy_joules)) + " kWh by the GPUs"},
                 {total.node_energy_joules >= 0,
                  amount_cell(kwh(total.node_energy_joules)) + " kWh by whole nodes"}});
  add("Storage", {{total.read_bytes >= 0, bytes_cell(total.read_bytes) + " read"},
                  {total.written_bytes >= 0, bytes_cell(total.written_bytes) + " written"}});
  const Waits& waits = usage.total.waits;
  add("Waiting",
      {{total.wait_seconds >= 0,
        fmt::format("median {}, 95th percentile {}, longest {}", duration_cell(waits.quantile(0.5)),
                    duration_cell(waits.quantile(0.95)), duration_cell(waits.quantile(1)))}});
  const std::string& currency = options.prices.currency;
  add("Cost",
      {{total.cost >= 0, money(total.cost, currency)},
       {total.idle_cost >= 0, fmt::format("of which {} idle", money(total.idle_cost, currency))},
       {total.energy_cost >= 0, money(total.energy_cost, currency) + " for the GPUs' energy"}});
}

void add_wasteful(const Usage& usage, Report& report) {
  Table table{"Most wasteful jobs", {"job", "user", "account", "GPU-hours", "why"}};
  Value list = Value::Array{};
  for (const UsageRow& row : usage.wasteful) {
    table.rows.push_back({row.key, name_cell(row.user), name_cell(row.account),
                          amount_cell(row.wasted_hours), row.waste});
    Value object = row_value(row, "job");
    object.add("wasted_gpu_hours", row.wasted_hours);
    object.add("reason", row.waste);
    list.append(std::move(object));
  }
  report.tables.push_back(std::move(table));
  report.result.add("wasteful", std::move(list));
}

Bars bars_of(const Usage& usage, const std::string& by) {
  Bars bars{"GPU time by " + by, {"used", "idle", "not measured"}};
  for (const UsageRow& row : std::span(usage.rows).first(std::min(usage.rows.size(), kMostBars))) {
    const Spending& its = row.spending;
    bars.rows.push_back({name_cell(row.key),
                         {its.used_hours.value_or(0) * 3600, its.idle_hours.value_or(0) * 3600,
                          its.unmeasured_hours().value_or(0) * 3600}});
  }
  return bars;
}

}  // namespace

Report describe_usage(const Usage& usage, const UsageOptions& options, UsageOutputs wanted) {
  const Spending& total = usage.total.spending;
  Report report{.command = "usage",
                .verdict = Verdict::pass,
                .judges = false,
                .headline = headline_of(total)};
  report.result = Value::Object{{"since", utc_second(options.period.since)},
                                {"until", utc_second(options.period.until)},
                                {"by", options.by},
                                {"currency", Value::or_null(options.prices.currency)},
                                {"jobs_without_gpus", usage.jobs_without_gpus},
                                {"total", row_value(usage.total, "")}};
  if (wanted.json)
    report.result.add("groups", Value::array_of(usage.rows, [&](const UsageRow& row) {
                        return row_value(row, options.by);
                      }));
  if (wanted.csv) report.main_table = csv_of(usage, options.by);
  add_paragraphs(usage, options, report);
  add_wasteful(usage, report);
  report.tables.push_back(table_of(usage, options.by));
  if (total.allocated_hours > 0) report.bars.push_back(bars_of(usage, options.by));
  if (usage.unpriced_hours > 0) {
    report.skipped.push_back(
        total.cost
            ? Skipped{fmt::format("the cost of {} GPU-hours", amount_cell(usage.unpriced_hours)),
                      "no price fits their type or partition"}
            : Skipped{"cost", "give --price, or `prices` in the configuration"});
  }
  return report;
}

}  // namespace strata
