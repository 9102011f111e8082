#include "top/watcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "model/labels.h"
#include "monitor/attribution.h"
#include "monitor/sampler.h"
#include "system/process.h"
#include "top/cpu_layout.h"
#include "top/one_job.h"
#include "top/ranks.h"
#include "top/wire.h"

namespace strata {
namespace {

struct WatchOrder {
  std::string scheduler;
  std::string job;
  double interval_seconds = 1;
  std::string root;
  std::string name;  // By which `top` knows the node.
};

constexpr double kFirstSampleSeconds = 8;  // NVML takes seconds to start.

class Watcher {
 public:
  explicit Watcher(const WatchOrder& order)
      : order_(order),
        files_(order.root),
        cores_(read_cores(files_)),
        sampler_({.root = order.root, .node = node_name(order.root), .only_job = [this] {
                    return one_job_source(order_.root, order_.scheduler, order_.job, mailbox_);
                  }}) {}

  NodeView look(double seconds) {
    const auto snapshot = sampler_.sample(seconds);
    JobSighting sighting;
    if (const std::scoped_lock lock(mailbox_->mutex);
        !snapshot->errors.contains(labels_of({{"collector", "jobs"}})))
      sighting = mailbox_->latest;
    NodeView view{.name = order_.name,
                  .time = steady_seconds(),
                  .job_seconds = sighting.job_seconds,
                  .processes = static_cast<int>(sighting.processes.size()),
                  .cores = cores_,
                  .allocated = sighting.cpuset};
    for (const NodeView::Core& core : cores_) {
      if (sighting.cpuset.empty()) view.allocated.insert(core.cpus.begin(), core.cpus.end());
    }
    view.capacity = static_cast<int>(view.allocated.size());
    add_gpus(*snapshot, sighting.processes, view);
    view.ranks = ranks_of(sighting.processes, !order_.job.empty());
    add_figures(*snapshot, view);
    if (cores_.empty()) view.skipped.push_back({"cores", "/sys does not describe them"});
    for (const auto& [labels, error] : snapshot->errors)
      view.skipped.push_back(
          {replace_all(label_in(labels, "collector"), "jobs", "processes"), error});
    return view;
  }

 private:
  struct GpuUse {
    std::map<int, double> bytes;  // By index.
    std::optional<bool> mps;
  };

  GpuView view_of(const WatchedGpu& gpu, const Snapshot& snapshot, const NodeView& view) {
    const auto figure = [&](const char* name) { return snapshot.find(name, gpu.labels); };
    GpuView seen{
        .index = static_cast<int>(view.gpus.size()),
        .label = fmt::format("{}{}{}", gpu.index, gpu.instance.empty() ? "" : "/", gpu.instance),
        .uuid = gpu.uuid,
        .name = gpu.name,
        .vendor = gpu.vendor,
        .is_held = !order_.job.empty() && !snapshot.jobs.empty() &&
                   snapshot.jobs[0].gpus.contains(key_of(gpu)),
        .utilization = figure(gpu.instance.empty() ? "strata_gpu_utilization_ratio"
                                                   : "strata_gpu_graphics_active_ratio"),
        .memory_used_bytes = figure("strata_gpu_memory_used_bytes"),
        .memory_total_bytes = figure("strata_gpu_memory_total_bytes"),
        .watts = figure("strata_gpu_power_watts"),
        .limit_watts = figure("strata_gpu_power_limit_watts")};
    if (!sockets_.contains(gpu.pci))
      sockets_[gpu.pci] = view.sockets_of(cpus_near(files_, gpu.pci));
    if (sockets_[gpu.pci].size() == 1) seen.socket = *sockets_[gpu.pci].begin();
    for (const auto& [pid, bytes] : gpu.processes) seen.pids.push_back(pid);
    return seen;
  }

  // A driver that does not list MPS's clients shows their server among them.
  std::optional<bool> goes_through_mps(const WatchedGpu& gpu, int pid) {
    if (gpu.vendor != "nvidia") return std::nullopt;
    if (!gpu.mps_clients.empty()) return gpu.mps_clients.contains(pid);
    const bool has_server = std::ranges::any_of(gpu.processes, [&](const auto& one) {
      return contains(files_.read(fmt::format("/proc/{}/stat", one.first)).value_or(""),
                      "(nvidia-cuda-mps");
    });
    return has_server ? std::nullopt : std::optional(false);
  }

  void add_gpus(const Snapshot& snapshot, std::vector<SeenProcess>& processes, NodeView& view) {
    files_.begin_round();
    std::map<int, GpuUse> uses;
    for (const WatchedGpu& gpu : snapshot.gpus) {
      if (gpu.share == 0 || gpu.is_silent) continue;
      const int index = view.gpus.emplace_back(view_of(gpu, snapshot, view)).index;
      for (const auto& [pid, bytes] : gpu.processes) {
        uses[pid].bytes[index] = bytes.value_or(0);
        uses[pid].mps = goes_through_mps(gpu, pid);
      }
    }
    const std::map<int, GpuUse> earlier = std::exchange(uses_, {});
    for (SeenProcess& process : processes) {
      const int pid = process.own.pid;
      if (!uses.contains(pid) && !earlier.contains(pid)) continue;
      const GpuUse& use = uses_[pid] = uses.contains(pid) ? uses[pid] : earlier.at(pid);
      // Many programs leave a small context on GPU 0, on which they do no work.
      const double most = std::ranges::max_element(use.bytes, {}, [](const auto& one) {
                            return one.second;
                          })->second;
      for (const auto& [index, bytes] : use.bytes) {
        if (bytes >= most / 2) process.own.gpus.insert(index);
      }
      process.own.mps = use.mps;
    }
  }

  void add_figures(const Snapshot& snapshot, NodeView& view) {
    const double elapsed = view.time - std::exchange(counted_at_, view.time);
    const auto earlier = std::exchange(counts_, {});
    snapshot.for_each([&](const Reading& reading) {
      if (std::string_view name = reading.name;
          consume(name, "strata_model_") &&
          is_one_of(name, {"loss", "step", "step_seconds", "last_step_age_seconds"}))
        view.figures[std::string(name)] = reading.value;
      const auto rate =
          std::ranges::find(kRateFigures, reading.name, [](const auto& one) { return one.first; });
      if (rate == kRateFigures.end()) return;
      const std::string key = std::string(reading.name) + reading.labels;
      counts_[key] = reading.value;
      if (const auto before = earlier.find(key); before != earlier.end())
        view.figures[std::string(rate->second)] +=
            std::round(std::max(reading.value - before->second, 0.0) / elapsed);
    });
  }

  const WatchOrder& order_;
  KernelFiles files_;
  std::vector<NodeView::Core> cores_;
  std::shared_ptr<JobMailbox> mailbox_ = std::make_shared<JobMailbox>();
  Sampler sampler_;
  std::map<std::string, std::set<int>> sockets_;  // By PCI address.
  std::map<int, GpuUse> uses_;                    // By pid.
  std::map<std::string, double> counts_;
  double counted_at_ = 0;
};

// Returns whether standard input is still open. What comes there is meant for other nodes.
bool wait_until(double steady_deadline) {
  std::array<char, 65536> block;
  while (wait_for_input(STDIN_FILENO, steady_deadline - steady_seconds())) {
    if (read(STDIN_FILENO, block.data(), block.size()) <= 0) return false;
  }
  return true;
}

}  // namespace

int run_watcher(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) return write_all(STDOUT_FILENO, "strata " STRATA_VERSION "\n") ? 0 : 1;
  const WatchOrder order{arguments[0], arguments[1], parse_number(arguments[2]).value_or(1),
                         arguments[3], arguments[4]};
  prepare_to_watch();
  Watcher watcher(order);
  // Rates take two looks, so the first is not sent.
  watcher.look(kFirstSampleSeconds);
  bool is_wanted = wait_until(steady_seconds() + std::min(order.interval_seconds, 0.5));
  while (is_wanted) {
    const double next = steady_seconds() + order.interval_seconds;
    const Value view = to_value(watcher.look(std::max(order.interval_seconds, 2.0)));
    is_wanted = write_all(STDOUT_FILENO, frame(order.name, to_json_line(view))) && wait_until(next);
  }
  // A source may be stuck in a driver, and the helper of NVML ends with this process.
  _exit(0);
}

}  // namespace strata
