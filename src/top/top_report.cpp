#include "top/top_report.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "top/tables.h"

namespace strata {
namespace {

using Object = Value::Object;
constexpr std::size_t kNodesInFull = 4;

// What metrics do not tell is null, where the view has an empty list or a zero.
void mark_unknown(Value& node, const NodeView& view) {
  const auto clear = [](Value& object, std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) object.at(key) = Value();
  };
  clear(node, {"cores", "allowed_cpus", "allocated_cpu_count"});
  for (Value& gpu : *node.at("gpus").editable_items()) clear(gpu, {"pids"});
  auto rank = node.at("ranks").editable_items()->begin();
  for (const RankView& seen : view.ranks) {
    clear(*rank,
          {"pid", "program", "threads", "busy_threads", "cpus", "running_on", "resident_bytes"});
    (rank++)->add("cpu_count", seen.cpu_count);
  }
}

Value node_value(const JudgedNode& node) {
  Value object =
      node.view() != nullptr ? to_value(*node.view()) : Object{{"name", node.state->place.name}};
  // What only the two ends of a connection need.
  const auto drop = [](Value& from, std::initializer_list<std::string_view> keys) {
    std::erase_if(*from.editable_members(),
                  [&](const Value::Member& one) { return is_one_of(one.key, keys); });
  };
  drop(object, {"clock_seconds", "skipped"});
  object.add("verdict", name_of(node.verdict));
  if (node.view() == nullptr) return object;
  for (Value& rank : *object.at("ranks").editable_items()) drop(rank, {"rests_gpus", "plan"});
  auto gpu = object.at("gpus").editable_items()->begin();
  for (const GpuView& seen : node.view()->gpus) {
    gpu->add("mean_utilization_ratio", node.state->window.mean_utilization(seen.index));
    (gpu++)->add("rank_count", node.view()->ranks_on(seen));
  }
  if (node.view()->is_scraped) mark_unknown(object, *node.view());
  return object;
}

Table all_ranks(const JudgedJob& judged) {
  Table table{.columns = {"node", "rank", "pid", "program", "threads", "busy_threads", "cpu_cores",
                          "cpus", "resident_bytes", "gpus", "mps"}};
  for (const JudgedNode& node : judged.nodes) {
    if (node.view() == nullptr) continue;
    for (const RankView& rank : node.view()->ranks) {
      const auto known = [&](const std::string& text) {
        return node.view()->is_scraped ? "" : text;
      };
      table.rows.push_back(
          {node.state->place.name, rank.number ? std::to_string(*rank.number) : "",
           known(std::to_string(rank.pid)), rank.program, known(std::to_string(rank.threads)),
           known(format_number(rank.busy_threads)), rank.cores ? format_number(*rank.cores) : "",
           compress_ranges(rank.cpus), known(fmt::format("{:.0f}", rank.resident_bytes)),
           compress_ranges(rank.gpus), rank.mps ? fmt::format("{}", *rank.mps) : ""});
    }
  }
  return table;
}

void add_node(const JudgedNode& node, Report& report) {
  const std::string& name = node.state->place.name;
  const auto add = [&](Table table, std::string title) {
    table.title = std::move(title);
    report.tables.push_back(std::move(table));
  };
  if (!node.view()->is_scraped) add(cores_table(node, 80), "Cores of " + name);
  add(gpus_table(node), "GPUs of " + name);
  add(ranks_table(node), "Ranks of " + name);
  add({.columns = {""}, .rows = {{rates_of(*node.view())}}}, "Traffic of " + name);
}

void add_progress(const Board& board, Report& report) {
  Value progress = Object{{"step", board.course("step").latest}};
  for (const std::string series : {"loss", "step_seconds"}) {
    progress.add(series, board.course(series).latest);
    progress.add(series + "_trend", Value::or_null(board.course(series).trend()));
  }
  report.result.add("progress", progress);
  if (const std::string line = progress_of(board); !line.empty())
    report.paragraphs.push_back({"Progress", line});
}

}  // namespace

Report top_report(const Board& board, const JudgedJob& judged) {
  const Target& target = board.target();
  Report report{.command = "top",
                .verdict = judged.verdict,
                .headline = judged.headline,
                .findings = judged.findings,
                .main_table = all_ranks(judged),
                .skipped = judged.skipped};
  report.paragraphs = {
      {"Watched", fmt::format("{}, for {}", title_of(target), format_duration(judged.seconds))}};
  if (judged.seconds == 0) report.paragraphs.clear();
  report.result = Object{{"scheduler", Value::or_null(target.scheduler)},
                         {"job_id", Value::or_null(target.id)},
                         {"job_name", Value::or_null(target.name)},
                         {"window_seconds", judged.seconds}};
  add_progress(board, report);
  report.result.add("nodes", Value::array_of(judged.nodes, node_value));
  if (judged.nodes.size() > 1) report.tables.push_back(nodes_table(judged));
  std::size_t shown = 0;
  bool has_cores = false;
  for (const JudgedNode& node : judged.nodes) {
    if (node.view() != nullptr && shown++ < kNodesInFull) add_node(node, report);
    has_cores = has_cores || (node.view() != nullptr && !node.view()->is_scraped);
  }
  if (has_cores)
    report.paragraphs.push_back({"Cores", fmt::format("A column is a core; {}.", kMapKey)});
  if (shown > kNodesInFull)
    report.paragraphs.push_back(
        {"Nodes", fmt::format("The worst {} are shown in full; -w chooses others.", kNodesInFull)});
  return report;
}

}  // namespace strata
