#include "top/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "report/core_map.h"
#include "report/text_layout.h"

namespace strata {
namespace {

std::string percent(std::optional<double> ratio) {
  return ratio ? fmt::format("{:.0f}%", *ratio * 100) : "-";
}

std::string gauge(std::optional<double> ratio) {
  constexpr int kCells = 6;
  if (!ratio) return "-";
  std::string bar;
  for (int cell = 0; cell < kCells; ++cell) bar += (cell + 0.5) / kCells < *ratio ? "█" : "░";
  return fmt::format("{} {:>4}", bar, percent(ratio));
}

std::optional<double> memory_ratio(const GpuView& gpu) {
  if (!gpu.memory_used_bytes || !(gpu.memory_total_bytes > 0)) return std::nullopt;
  return *gpu.memory_used_bytes / gpu.memory_total_bytes.value_or(1);
}

// "1.5G".
std::string short_size(double bytes) {
  const std::string full = format_bytes(bytes);
  return fmt::format("{}{}", before(full, " "), after(full, " ").substr(0, 1));
}

// On a shared node, the GPUs of other people's jobs are left out.
std::vector<const GpuView*> shown_gpus(const NodeView& view) {
  const bool knows_own =
      view.granted_gpus == 0 || std::ranges::any_of(view.gpus, &GpuView::is_held);
  std::vector<const GpuView*> gpus;
  for (const GpuView& gpu : view.gpus) {
    if (gpu.is_held || !knows_own) gpus.push_back(&gpu);
  }
  return gpus;
}

std::string pair_of(const NodeView& view, const char* first, const char* second) {
  const auto one = view.figure(fmt::format("{}_bytes_per_second", first));
  const auto other = view.figure(fmt::format("{}_bytes_per_second", second));
  return one && other ? fmt::format("{}/{}", short_size(*one), short_size(*other)) : "-";
}

std::vector<std::string> node_row(const JudgedNode& node) {
  const std::string name = clip(node.state->place.name, 24);
  if (!node.unseen.empty()) return {name, "-", "-", "-", "-", "-", "not seen"};
  const NodeView& view = *node.view();
  double cores = 0;
  for (const RankView& rank : view.ranks) cores += rank.cores.value_or(0);
  std::optional<double> use;
  std::optional<double> memory;
  for (const GpuView* gpu : shown_gpus(view)) {
    if (const auto mean = node.state->window.mean_utilization(gpu->index))
      use = std::min(use.value_or(1), *mean);
    memory = std::max(memory, memory_ratio(*gpu));
  }
  std::string state = view.is_vacant() ? "no rank" : "ok";
  if (node.verdict != Verdict::pass)
    state = std::string(after(node.findings[0].rule, "placement.")) +
            (node.findings.size() > 1 ? " +" : "");
  return {name,
          std::to_string(view.ranks.size()),
          fmt::format("{:.1f}{}", view.figure("job_cpu_cores").value_or(cores),
                      view.is_scraped ? "" : fmt::format("/{}", view.capacity)),
          percent(use),
          percent(memory),
          pair_of(view, "network_received", "network_sent"),
          state};
}

std::map<int, char> marks_of(const NodeView& view) {
  std::map<int, char> pinned;
  std::map<int, char> busy;
  int place = 0;
  for (const RankView& rank : view.ranks) {
    const char letter = letter_of(place++);
    for (const int cpu : rank.running_on) busy[cpu] = busy.contains(cpu) ? '#' : letter;
    if (!view.is_pinned(rank)) continue;
    for (const int cpu : rank.cpus) pinned[cpu] = pinned.contains(cpu) ? '+' : letter;
  }
  busy.merge(pinned);
  for (const int cpu : view.allocated) busy.try_emplace(cpu, '.');
  return busy;
}

std::string mps_of(const GpuView& gpu, const NodeView& view) {
  std::set<std::optional<bool>> ways;
  for (const RankView& rank : view.ranks) {
    if (rank.gpus.contains(gpu.index)) ways.insert(rank.mps);
  }
  if (ways.empty() || ways.contains(std::nullopt)) return "-";
  return ways.size() > 1 ? "some" : ways.contains(true) ? "yes" : "no";
}

std::string processes_of(const GpuView& gpu, const NodeView& view) {
  Ranks ranks;
  for (const RankView& rank : view.ranks) {
    if (rank.gpus.contains(gpu.index)) ranks.push_back(&rank);
  }
  if (ranks.empty())
    return gpu.processes() == 0 ? "none" : fmt::format("{} unknown", gpu.processes());
  return clip(fmt::format("{}: {}", ranks.size(), name_of(ranks)), 20);
}

std::string numa_of(const RankView& rank) {
  double all = 0;
  for (const auto& [numa, bytes] : rank.numa_bytes) all += bytes;
  if (all <= 0) return short_size(rank.resident_bytes);
  const auto most =
      *std::ranges::max_element(rank.numa_bytes, {}, [](const auto& one) { return one.second; });
  return fmt::format("{} {}@{}", short_size(rank.resident_bytes), percent(most.second / all),
                     most.first);
}

std::string gpus_of(const RankView& rank, const NodeView& view) {
  std::vector<std::string> gpus;
  for (const GpuView& gpu : view.gpus) {
    if (rank.gpus.contains(gpu.index)) gpus.push_back(gpu.label);
  }
  if (gpus.empty()) return "-";
  return gpus.size() > 2 ? fmt::format("{}x", gpus.size()) : join(gpus, ",");
}

Table scraped_ranks_table(const NodeView& view) {
  Table table{"", {"Rank", "CPU", "Allowed CPUs", "GPU"}};
  for (const RankView& rank : view.ranks) {
    table.rows.push_back({std::to_string(rank.number.value_or(0)), percent(rank.cores),
                          rank.cpu_count ? std::to_string(*rank.cpu_count) : "-",
                          gpus_of(rank, view)});
  }
  return table;
}

std::string course_of(const Course& course, std::string text) {
  Plot::Line line = course.line;
  if (line.points.size() < 2) return text;
  // A loss moves little against its size, so the drawing starts near its lowest value.
  const auto [low, high] = std::ranges::minmax(line.points, {}, &Plot::Point::y);
  if (course.trend() != "steady") {
    for (Plot::Point& point : line.points) point.y -= low.y - ((high.y - low.y) / 8);
  }
  return std::string(trim(fmt::format("{} {} {}", text, sparkline(line, 10), course.trend())));
}

}  // namespace

std::string title_of(const Target& target) {
  if (target.scheduler.empty())
    return target.places.size() == 1 ? target.places[0].name
                                     : counted(target.places.size(), "machine");
  return fmt::format("{}{}{}", target.scheduler == "kubernetes" ? "" : "job ", target.id,
                     target.name.empty() ? "" : " (" + clip(target.name, 24) + ")");
}

std::string progress_of(const Board& board) {
  std::vector<std::string> parts;
  if (const auto step = board.course("step").latest)
    parts.push_back(fmt::format("step {:.0f}", *step));
  if (const Course& loss = board.course("loss"); loss.latest)
    parts.push_back(course_of(loss, "loss " + format_number(*loss.latest)));
  if (const Course& time = board.course("step_seconds"); time.latest)
    parts.push_back(course_of(time, format_duration(*time.latest) + " a step"));
  return join(parts, ", ");
}

Table nodes_table(const JudgedJob& judged) {
  Table table{"Nodes, the worst first",
              {"Node", "Ranks", "CPUs", "Idlest GPU", "GPU mem", "Net in/out", "State"}};
  for (const JudgedNode& node : judged.nodes) table.rows.push_back(node_row(node));
  return table;
}

Table cores_table(const JudgedNode& node, std::size_t columns) {
  constexpr std::size_t kLabelColumns = 12;
  if (node.view()->is_scraped) return {};
  const std::map<int, char> marks = marks_of(*node.view());
  std::vector<DrawnCore> cores;
  for (const NodeView::Core& core : node.view()->cores) {
    DrawnCore& drawn = cores.emplace_back(DrawnCore{core.socket});
    for (const int cpu : core.cpus) drawn.marks += marks.contains(cpu) ? marks.at(cpu) : '-';
  }
  const Table stacked = core_map(cores, true, std::max<std::size_t>(columns, 30) - kLabelColumns);
  Table table{.columns = {"", ""}, .is_drawing = true};
  for (const auto& row : stacked.rows) table.rows.push_back({row[0], row[2]});
  const std::size_t sockets = cores.empty() ? 1 : static_cast<std::size_t>(cores.back().socket) + 1;
  if (sockets * kLabelColumns + cores.size() + (2 * sockets) > columns ||
      table.rows.size() % sockets != 0)
    return table;
  const std::size_t height = table.rows.size() / sockets;
  for (std::size_t row = height; row < table.rows.size(); ++row)
    std::ranges::copy(table.rows[row], std::back_inserter(table.rows[row % height]));
  table.rows.resize(height);
  table.columns.resize(2 * sockets);
  return table;
}

Table gpus_table(const JudgedNode& node) {
  const NodeView& view = *node.view();
  Table table{"", {"GPU", "Sock", "Use", "Mean", "Memory", "Power", "MPS", "Processes"}};
  for (const GpuView* gpu : shown_gpus(view)) {
    std::string power = gpu->watts ? fmt::format("{:.0f}", *gpu->watts) : "-";
    if (gpu->watts) power += gpu->limit_watts ? fmt::format("/{:.0f}W", *gpu->limit_watts) : "W";
    table.rows.push_back(
        {gpu->label, gpu->socket ? std::to_string(*gpu->socket) : "-", gauge(gpu->utilization),
         percent(node.state->window.mean_utilization(gpu->index)), gauge(memory_ratio(*gpu)), power,
         mps_of(*gpu, view), processes_of(*gpu, view)});
  }
  return table;
}

Table ranks_table(const JudgedNode& node) {
  const NodeView& view = *node.view();
  if (view.is_scraped) return scraped_ranks_table(view);
  Table table{"", {"Rank", "PID", "Program", "Busy/thr", "CPU", "CPUs", "Mem@NUMA", "GPU"}};
  int place = 0;
  for (const RankView& rank : view.ranks) {
    table.rows.push_back({fmt::format("{} {}{}", letter_of(place++),
                                      rank.number ? std::to_string(*rank.number) : "-",
                                      node.faulty_pids.contains(rank.pid) ? "!" : ""),
                          std::to_string(rank.pid), rank.program,
                          fmt::format("{:.0f}/{}", rank.busy_threads, rank.threads),
                          percent(rank.cores), clip(compress_ranges(rank.cpus), 13), numa_of(rank),
                          gpus_of(rank, view)});
  }
  std::ranges::stable_partition(table.rows, [](const auto& row) { return row[0].ends_with('!'); });
  return table;
}

std::string rates_of(const NodeView& view) {
  return fmt::format("Per second: network in/out {}, storage r/w {}, job r/w {}",
                     pair_of(view, "network_received", "network_sent"),
                     pair_of(view, "storage_read", "storage_written"),
                     pair_of(view, "job_read", "job_written"));
}

}  // namespace strata
