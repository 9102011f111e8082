#include <fmt/core.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "base/yaml.h"
#include "base/yaml_writer.h"
#include "deploy/blanks.h"
#include "deploy/bundle.h"

// Turns data/deploy/dashboards.yaml into Grafana's classic JSON model.
namespace strata {
namespace embedded {
std::string_view dashboards_yaml();
}

namespace {

using Object = Value::Object;
using Array = Value::Array;
constexpr int kGridWidth = 24;
constexpr int kSchemaVersion = 39;

Value chosen_source() { return Object{{"type", "prometheus"}, {"uid", "${datasource}"}}; }

Value place_at(int x, int y, int width, int height) {
  return Object{{"x", x}, {"y", y}, {"w", width}, {"h", height}};
}

Value override_of(std::string_view column, const char* property, Value value) {
  const Value change = Object{{"id", property}, {"value", std::move(value)}};
  return Object{{"matcher", Object{{"id", "byName"}, {"options", column}}},
                {"properties", Array{change}}};
}

Array table_overrides(const Value& panel) {
  Array overrides;
  for (const auto& [column, unit] : panel["units"].members())
    overrides.push_back(override_of(column, "unit", unit.text()));
  for (const char* label : {"node", "job_id", "account"}) {
    const std::string_view name = before(label, "_");
    const Value link =
        Object{{"title", fmt::format("This {}", name)},
               {"url", fmt::format("/d/strata-{}?var-{}=${{__value.raw:percentencode}}"
                                   "&${{datasource:queryparam}}&${{__url_time_range}}",
                                   name, label)}};
    overrides.push_back(override_of(label, "links", Array{link}));
  }
  return overrides;
}

std::string query_id(std::size_t place) { return {static_cast<char>('A' + place)}; }

// Grafana numbers the value columns only where there are several.
Array table_transformations(const Object& columns) {
  Value names;
  for (std::size_t i = 0; i < columns.size(); ++i)
    names.add(columns.size() == 1 ? "Value" : "Value #" + query_id(i), columns[i].key);
  return {Object{{"id", "merge"}, {"options", Object{}}},
          Object{{"id", "organize"},
                 {"options", Object{{"excludeByName", Object{{"Time", true}}},
                                    {"renameByName", std::move(names)}}}}};
}

Value panel_of(const Value& panel, const Blanks& variables) {
  const auto& [kind, title] = panel.members().front();
  const bool is_graph = kind == "graph";
  const bool is_table = kind == "table";
  Array targets;
  for (const auto& [legend, query] : panel["show"].members()) {
    targets.emplace_back(Object{{"refId", query_id(targets.size())},
                                {"datasource", chosen_source()},
                                {"expr", fill_blanks(query.text(), variables)},
                                {"legendFormat", legend},
                                {"format", is_table ? "table" : "time_series"},
                                {"range", is_graph},
                                {"instant", !is_graph}});
  }
  // A table's unit would also be given to labels that look like numbers, such as a job's id.
  Value defaults = Object{};
  if (!is_table) defaults.add("unit", panel["unit"].is_null() ? "short" : panel["unit"].text());
  Value options = Object{};
  if (kind == "stat") options = Object{{"colorMode", "none"}, {"graphMode", "none"}};
  if (is_graph) options.add("tooltip", Object{{"mode", "multi"}, {"sort", "desc"}});
  return Object{
      {"type", is_graph ? "timeseries" : kind},
      {"title", title.text()},
      {"datasource", chosen_source()},
      {"targets", std::move(targets)},
      {"options", std::move(options)},
      {"fieldConfig", Object{{"defaults", std::move(defaults)},
                             {"overrides", is_table ? table_overrides(panel) : Array{}}}},
      {"transformations", is_table ? table_transformations(panel["show"].members()) : Array{}}};
}

Array panels_of(const Value& dashboard, const Blanks& variables) {
  Array panels;
  const auto add = [&](Value panel, Value place) {
    panel.add("id", panels.size() + 1);
    panel.add("gridPos", std::move(place));
    panels.push_back(std::move(panel));
  };
  int y = 0;
  for (const Value& row : dashboard["rows"].items()) {
    if (!row["title"].is_null()) {
      add(Object{{"type", "row"},
                 {"title", row["title"].text()},
                 {"collapsed", false},
                 {"panels", Array{}}},
          place_at(0, y++, kGridWidth, 1));
    }
    const Array& line = row["panels"].items();
    const int count = static_cast<int>(line.size());
    const int height = line.front()["stat"].is_null() ? 8 : 4;
    for (int i = 0; i < count; ++i) {
      const int x = kGridWidth * i / count;
      add(panel_of(line[static_cast<std::size_t>(i)], variables),
          place_at(x, y, (kGridWidth * (i + 1) / count) - x, height));
    }
    y += height;
  }
  return panels;
}

Value dashboard_of(const Value& dashboard) {
  Blanks variables;
  Array choices = {Value(Object{{"type", "datasource"},
                                {"name", "datasource"},
                                {"label", "Data source"},
                                {"query", "prometheus"},
                                {"hide", 0}})};
  for (const auto& [name, series] : dashboard["variables"].members()) {
    const bool hidden = std::ranges::count(dashboard["hidden"].texts(), name) > 0;
    choices.emplace_back(Object{
        {"type", "query"},
        {"name", name},
        {"datasource", chosen_source()},
        {"query", fmt::format("label_values({}, {})", fill_blanks(series.text(), variables), name)},
        // A job can choose its own account's name, and :doublequote escapes no backslash.
        {"regex", R"(/^([^\\]*)$/)"},
        {"refresh", 2},  // Whenever the period changes.
        {"sort", 1},
        {"hide", hidden ? 2 : 0}});
    variables[name] = fmt::format("${{{}:doublequote}}", name);
  }
  const Value others =
      Object{{"type", "dashboards"}, {"title", "strata"},   {"tags", Array{"strata"}},
             {"asDropdown", false},  {"includeVars", true}, {"keepTime", true},
             {"icon", "dashboard"},  {"tooltip", ""},       {"targetBlank", false}};
  return Object{{"uid", fmt::format("strata-{}", dashboard["name"].text())},
                {"title", fmt::format("strata: {}", dashboard["title"].text())},
                {"tags", Array{"strata"}},
                {"schemaVersion", kSchemaVersion},
                {"editable", true},
                {"graphTooltip", 1},
                {"time", Object{{"from", "now-3h"}, {"to", "now"}}},
                {"refresh", "1m"},
                {"links", Array{others}},
                {"templating", Object{{"list", std::move(choices)}}},
                {"panels", panels_of(dashboard, variables)}};
}

std::string provisioning(const char* list, Value entry) {
  return to_yaml(Object{{"#", "Written by `strata deploy grafana`."},
                        {"apiVersion", 1},
                        {list, Array{std::move(entry)}}});
}

// Grafana expands $NAME in these files, and reads $$ as $.
std::string unexpanded(std::string_view text) { return replace_all(text, "$", "$$"); }

}  // namespace

Result<Bundle> grafana_bundle(const DeployRequest& request, const Catalog& /*catalog*/) {
  const std::string& url = request.prometheus_url;
  if (!url.empty() && !starts_with_any(url, {"http://", "https://"}))
    return failure("--prometheus takes an address that starts with http:// or https://");
  const std::string folder =
      request.install_folder.empty() ? "/etc/grafana/dashboards/strata" : request.install_folder;
  Bundle bundle{.steps = {"Restart Grafana. Or import the dashboards by hand, without the rest."}};
  const Value table = parse_yaml(embedded::dashboards_yaml()).value();
  for (const Value& dashboard : table["dashboards"].items()) {
    bundle.files.push_back({fmt::format("strata-{}.json", dashboard["name"].text()), folder,
                            to_json(dashboard_of(dashboard))});
  }
  bundle.files.push_back(
      {"strata-dashboards.yaml", "/etc/grafana/provisioning/dashboards",
       provisioning("providers", Object{{"name", "strata"},
                                        {"folder", "strata"},
                                        {"type", "file"},
                                        {"options", Object{{"path", unexpanded(folder)}}}})});
  if (url.empty()) return bundle;
  // Grafana works out the window of a rate from the interval between scrapes.
  bundle.files.push_back(
      {"strata-datasource.yaml", "/etc/grafana/provisioning/datasources",
       provisioning("datasources", Object{{"name", "strata"},
                                          {"uid", "strata"},
                                          {"type", "prometheus"},
                                          {"access", "proxy"},
                                          {"url", unexpanded(url)},
                                          {"jsonData", Object{{"timeInterval", "30s"}}}})});
  return bundle;
}

}  // namespace strata
