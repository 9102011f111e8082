#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "collective/judge.h"

namespace strata {
namespace {

constexpr std::size_t kMostPlots = 8;

// The yardsticks' figures for one size, in GB/s.
struct Row {
  std::int64_t bytes = 0;
  double seconds = 0;
  double busbw = 0;
  std::optional<double> reference;
  std::optional<double> baseline;
  std::optional<double> ceiling;
};

std::vector<Row> rows_of(const Assessment& run) {
  std::vector<Row> rows;
  const Measurement& measured = run.measured;
  for (const auto& entry : measured.seconds) {
    const std::int64_t bytes = entry.first;
    const auto on = [&](const std::optional<Curve>& curve) {
      const auto time = curve ? time_on(curve->seconds, bytes) : std::nullopt;
      return time ? std::optional(measured.busbw(bytes, *time)) : std::nullopt;
    };
    const auto& ceiling = run.yardsticks.ceiling;
    rows.push_back({bytes, entry.second, measured.busbw(bytes, entry.second),
                    on(run.yardsticks.reference), on(run.yardsticks.baseline),
                    ceiling ? std::optional(ceiling->busbw) : std::nullopt});
  }
  return rows;
}

std::string figure(std::optional<double> value) {
  return value ? fmt::format("{:.2f}", *value) : "";
}
std::string percent(std::optional<double> share) {
  return share ? fmt::format("{:.0f}%", *share * 100) : "";
}

constexpr std::array<std::pair<const char*, std::optional<double> Row::*>, 3> kYardsticks = {
    {{"reference", &Row::reference}, {"baseline", &Row::baseline}, {"ceiling", &Row::ceiling}}};

Table size_table(const Assessment& run) {
  const std::vector<Row> rows = rows_of(run);
  Table table{fmt::format("{}, with bus bandwidth in GB/s", run.measured.label()),
              {"Size", "Time (us)", "Measured"}};
  for (const Row& row : rows)
    table.rows.push_back({format_bytes(static_cast<double>(row.bytes)),
                          fmt::format("{:.1f}", row.seconds * 1e6), figure(row.busbw)});
  for (const auto& [name, member] : kYardsticks) {
    if (std::ranges::none_of(rows, &std::optional<double>::has_value, member)) continue;
    table.columns.push_back(capitalized(name));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto expected = rows[i].*member;
      const std::string share = expected > 0 ? percent(rows[i].busbw / *expected) : "";
      table.rows[i].push_back(member == &Row::ceiling || !expected
                                  ? share
                                  : fmt::format("{:>4} of {}", share, figure(expected)));
    }
  }
  // Beside a verdict only so many rows are shown, and the large sizes matter most.
  if (table.rows.size() > 30) table.rows.erase(table.rows.begin(), table.rows.end() - 30);
  return table;
}

Plot plot_of(const Assessment& run) {
  Plot plot{run.measured.label() + ", GB/s", "Message size", true, {{"measured"}}, {}, true};
  const std::vector<Row> rows = rows_of(run);
  for (const Row& row : rows)
    plot.lines[0].points.push_back({static_cast<double>(row.bytes), row.busbw});
  for (const auto& [name, member] : kYardsticks) {
    Plot::Line line{name};
    for (const Row& row : rows) {
      if (row.*member) line.points.push_back({static_cast<double>(row.bytes), *(row.*member)});
    }
    if (!line.points.empty()) plot.lines.push_back(std::move(line));
  }
  return plot;
}

std::string fit_in_words(const Fit& fit, const Measurement& measured) {
  std::vector<std::string> parts;
  if (fit.latency_seconds)
    parts.push_back(fmt::format("latency {:.3g} us", *fit.latency_seconds * 1e6));
  if (fit.bytes_per_second)
    parts.push_back(fmt::format("bandwidth {:.4g} GB/s",
                                *fit.bytes_per_second / 1e9 * measured.bus_factor().value_or(1)));
  return join(parts, ", ");
}

void describe_run(const Assessment& run, bool alone, std::vector<Paragraph>& paragraphs) {
  const auto add = [&](const char* label, std::string text) {
    if (!text.empty() && std::ranges::count(paragraphs, text, &Paragraph::text) == 0 &&
        paragraphs.size() < 8)
      paragraphs.push_back({label, std::move(text)});
  };
  if (alone) add("Fit", fit_in_words(run.fit, run.measured));
  for (const auto& [label, curve] : {std::pair{"Reference", &run.yardsticks.reference},
                                     {"Baseline", &run.yardsticks.baseline}}) {
    if (*curve)
      add(label,
          fmt::format("{}: {} ({})", capitalized((*curve)->name),
                      fit_in_words(fit_of((*curve)->seconds), run.measured), (*curve)->origin));
  }
  if (const auto& ceiling = run.yardsticks.ceiling; ceiling && (alone || ceiling->judges))
    add("Ceiling", fmt::format("{} = {:.4g} GB/s", ceiling->arithmetic, ceiling->busbw));
}

// Nodes are in the order of their groups, so that those show as blocks.
std::vector<HeatMap> heat_maps(const Judgement& judged) {
  std::map<std::string, std::map<NodeSet, std::optional<double>>> by_collective;
  std::map<std::string, double> tops;
  for (const NodeTest& test : judged.tests) {
    if (test.nodes.size() != 2 || (!test.failed && !test.figure)) continue;
    const std::string collective(before(test.series, ","));
    NodeSet pair = test.nodes;
    std::ranges::sort(pair);
    const auto [cell, first] = by_collective[collective].try_emplace(pair, test.figure);
    cell->second = std::min(cell->second, test.figure);
    if (test.figure)
      tops[collective] = std::max(tops[collective], judged.blame.levels.contains(test.series)
                                                        ? judged.blame.levels.at(test.series)
                                                        : 0);
  }
  std::map<std::string, std::size_t> group_of;
  for (std::size_t i = 0; !judged.blame.groups.empty() && i < judged.blame.groups[0].members.size();
       ++i) {
    for (const std::string& node : judged.blame.groups[0].members[i]) group_of[node] = i + 1;
  }
  std::vector<HeatMap> maps;
  for (const auto& [collective, pairs] : by_collective) {
    if (pairs.size() < 2) continue;
    std::map<std::pair<std::size_t, std::string>, std::size_t> places;
    for (const auto& entry : pairs) {
      for (const std::string& node : entry.first) places[{group_of[node], node}];
    }
    HeatMap& map = maps.emplace_back(
        HeatMap{collective + " between pairs, by mean bus bandwidth", "GB/s", tops[collective]});
    for (auto& [node, place] : places) {
      place = map.labels.size();
      map.labels.push_back(node.second);
    }
    for (const auto& [pair, value] : pairs)
      map.cells.push_back({places.at({group_of[pair[0]], pair[0]}),
                           places.at({group_of[pair[1]], pair[1]}), value});
  }
  return maps;
}

Table all_rows(const Judgement& judged) {
  Table table{.columns = {"log", "collective", "ranks", "hosts", "size_bytes", "seconds", "busbw",
                          "reference_busbw", "baseline_busbw", "ceiling_busbw"}};
  for (const Assessment& run : judged.runs) {
    const NcclRun& sweep = run.measured.run;
    for (const Row& row : rows_of(run)) {
      table.rows.push_back(
          {run.measured.path, sweep.collective, sweep.ranks ? std::to_string(*sweep.ranks) : "",
           join(sweep.hosts, " "), std::to_string(row.bytes), fmt::format("{:.6g}", row.seconds),
           figure(row.busbw), figure(row.reference), figure(row.baseline), figure(row.ceiling)});
    }
  }
  return table;
}

Value run_value(const Assessment& run) {
  constexpr std::array kFaults = {"", "cut-off", "crashed", "wrong-values"};
  const Measurement& measured = run.measured;
  Value value = to_value(measured.run);
  value.add("path", measured.path);
  value.add("verdict", name_of(run.verdict));
  value.add("fault", Value::or_null(kFaults[static_cast<std::size_t>(measured.fault)]));
  value.add("latency_seconds", run.fit.latency_seconds);
  value.add("fitted_busbw", run.fit.bytes_per_second ? Value(*run.fit.bytes_per_second / 1e9 *
                                                             measured.bus_factor().value_or(1))
                                                     : Value());
  value.add("ceiling_busbw",
            run.yardsticks.ceiling ? Value(run.yardsticks.ceiling->busbw) : Value());
  value.add("yardstick", Value::or_null(run.measure));
  value.add("share", run.share);
  return value;
}

Value result_of(const Judgement& judged) {
  const Blame& blame = judged.blame;
  const auto suspect = [](const Suspect& one) {
    return Value(Value::Object{{"node", one.node},
                               {"bad_tests", one.bad.size()},
                               {"tests", one.occasions},
                               {"intermittent", !one.persistent},
                               {"confidence", one.sure ? "sure" : "likely"}});
  };
  const auto test = [&](const NodeTest& one) {
    return Value(
        Value::Object{{"nodes", Value::array_of(one.nodes)},
                      {"run", judged.run_of[static_cast<std::size_t>(&one - judged.tests.data())]},
                      {"mean_busbw", one.figure},
                      {"outcome", one.failed          ? "failed"
                                  : one.across_groups ? "across-groups"
                                  : one.slow          ? "slow"
                                                      : "good"}});
  };
  const auto groups =
      blame.groups.empty() ? std::vector<std::set<std::string>>{} : blame.groups[0].members;
  Value switches = Value::Array{};
  for (const SwitchSuspect& one : blame.switches) {
    for (const std::string& name : one.switches) switches.append(name);
  }
  return Value::Object{
      {"nccl_runs", Value::array_of(judged.runs, run_value)},
      {"suspects",
       Value::Object{
           {"nodes", Value::array_of(blame.suspects, [](const Suspect& one) { return one.node; })},
           {"ranks", Value::Array{}},
           {"gpus", Value::Array{}},
           {"switches", std::move(switches)}}},
      {"blame", Value::array_of(blame.suspects, suspect)},
      {"groups", Value::array_of(groups, [](const auto& group) { return Value::array_of(group); })},
      {"tests", Value::array_of(judged.tests, test)}};
}

}  // namespace

void display(const Judgement& judged, Report& report) {
  std::vector<const Assessment*> runs;
  runs.reserve(judged.runs.size());
  for (const Assessment& run : judged.runs) runs.push_back(&run);
  constexpr std::array kOrder = {2, 1, 0, 3};  // By verdict.
  std::map<const Assessment*, std::optional<double>> among_peers;
  for (std::size_t i = 0; i < judged.tests.size(); ++i)
    among_peers[&judged.runs[judged.run_of[i]]] = judged.tests[i].share;
  std::ranges::stable_sort(runs, {}, [&](const Assessment* run) {
    return std::tuple(kOrder[static_cast<std::size_t>(run->verdict)], run->share, among_peers[run]);
  });
  report.heat_maps = heat_maps(judged);
  Table listing{"Runs, the worst first",
                {"Run", "Verdict", "Peak GB/s", "Of its yardstick", "Log"}};
  std::set<std::pair<std::string, std::size_t>> plotted;
  for (const Assessment* run : runs) {
    const Measurement& measured = run->measured;
    describe_run(*run, runs.size() == 1, report.paragraphs);
    listing.rows.push_back({measured.label(), std::string(name_of(run->verdict)),
                            figure(measured.run.peak_busbw()), percent(run->share),
                            std::string(base_name(measured.path))});
    if (measured.seconds.size() > 1 && plotted.size() < kMostPlots &&
        plotted.emplace(measured.run.collective, measured.run.hosts.size()).second)
      report.plots.push_back(plot_of(*run));
  }
  if (runs.size() == 1) report.tables.push_back(size_table(*runs[0]));
  // The maps say of many pairs what the list would.
  if (runs.size() > 1 && (runs.size() <= 30 || report.heat_maps.empty()))
    report.tables.push_back(std::move(listing));
  report.main_table = all_rows(judged);
  report.result = result_of(judged);
}

}  // namespace strata
