#include "gauge/figure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/hostlist.h"
#include "base/number.h"

#include "base/text.h"

namespace strata {
namespace {

std::string with_prefix(double value, std::string_view symbol) {
  constexpr std::array<std::string_view, 6> kPrefixes = {"", "k", "M", "G", "T", "P"};
  std::size_t power = 0;
  for (; std::abs(value) >= 999.5 && power + 1 < kPrefixes.size(); ++power) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, kPrefixes[power], symbol);
}

std::vector<std::string> summary_row(const std::vector<const Figure*>& alike) {
  const Figure& first = *alike.front();
  std::vector<double> measured;
  std::vector<const Figure*> held;
  std::set<std::string> missing_it;
  Verdict worst = Verdict::pass;
  bool is_judged = false;
  for (const Figure* one : alike) {
    if (one->measured) measured.push_back(*one->measured);
    if (one->expected) held.push_back(one);
    if (one->verdict == Verdict::unknown) continue;
    is_judged = true;
    worst = std::max(worst, one->verdict);
    if (one->verdict != Verdict::pass && !one->node.empty()) missing_it.insert(one->node);
  }
  const auto shown = [&](double value) { return format_figure(value, first.unit); };
  std::ranges::sort(held, {}, &Figure::expected);
  const Figure& usual = held.empty() ? first : *held[held.size() / 2];
  std::string range = "?";
  if (!measured.empty()) {
    const auto [least, most] = std::ranges::minmax(measured);
    range = shown(least) == shown(most) ? shown(least) : shown(least) + " to " + shown(most);
  }
  std::string verdict(is_judged ? name_of(worst) : "");
  if (!missing_it.empty()) verdict += " on " + clip(compress_hostlist(missing_it), 60);
  return {first.layer,
          replace_all(first.name, "_", " "),
          usual.expected ? shown(*usual.expected) : "",
          range,
          verdict,
          usual.basis};
}

}  // namespace

std::string format_figure(std::optional<double> value, std::string_view unit) {
  if (!value) return "?";
  if (unit == "bytes_per_second") return with_prefix(*value, "B/s");
  if (unit == "bits_per_second") return with_prefix(*value, "b/s");
  if (unit == "flops") return with_prefix(*value, "FLOPS");
  if (unit == "per_second") return with_prefix(*value, "/s");
  if (unit == "bytes") return format_bytes(*value);
  if (unit == "seconds" && *value < 0.9995e-3) return fmt::format("{:.3g} µs", *value * 1e6);
  if (unit == "seconds" && *value < 0.9995) return fmt::format("{:.3g} ms", *value * 1e3);
  if (unit == "seconds") return format_duration(*value);
  return unit == "ratio" ? fmt::format("{:.2f}", *value) : fmt::format("{:.0f}", *value);
}

void add_figures(const std::vector<Figure>& figures, Report& report) {
  Table table{.columns = {"layer", "node", "device", "figure", "unit", "measured", "expected",
                          "basis", "verdict"}};
  const auto cell = [](std::optional<double> value) {
    return value ? fmt::format("{:.6g}", *value) : "";
  };
  Value list = Value::Array{};
  for (const Figure& one : figures) {
    table.rows.push_back({one.layer, one.node, one.device, one.name, one.unit, cell(one.measured),
                          cell(one.expected), one.basis, std::string(name_of(one.verdict))});
    list.append(Value::Object{{"layer", one.layer},
                              {"node", Value::or_null(one.node)},
                              {"device", Value::or_null(one.device)},
                              {"name", one.name},
                              {"unit", one.unit},
                              {"measured", one.measured},
                              {"expected", one.expected},
                              {"basis", Value::or_null(one.basis)},
                              {"verdict", name_of(one.verdict)}});
  }
  report.main_table = std::move(table);
  report.result.add("figures", std::move(list));
}

std::vector<Figure> figures_in(const Value& result) {
  std::vector<Figure> figures;
  for (const Value& one : result["figures"].items()) {
    const auto text = [&](const char* key) { return std::string(one[key].text()); };
    figures.push_back({text("layer"), text("node"), text("device"), text("name"), text("unit"),
                       one["measured"].number(), one["expected"].number(), text("basis"),
                       verdict_named(one["verdict"].text())});
  }
  return figures;
}

Table summary_of(const std::vector<Figure>& figures, std::string title) {
  std::vector<std::vector<const Figure*>> groups;
  for (const Figure& one : figures) {
    const auto found = std::ranges::find_if(groups, [&](const auto& group) {
      return group[0]->name == one.name && group[0]->layer == one.layer;
    });
    (found == groups.end() ? groups.emplace_back() : *found).push_back(&one);
  }
  Table table{std::move(title), {"layer", "figure", "expected", "measured", "verdict", "basis"}};
  for (const auto& group : groups) table.rows.push_back(summary_row(group));
  return table;
}

}  // namespace strata
