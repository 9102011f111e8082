#include "top/node_window.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

constexpr double kWarmUpSeconds = 120;
constexpr double kLongestRestSeconds = 60;  // Of one GPU, while others of the job work.
constexpr double kBusyRatio = 0.3;
// In a container, NVML may list no process at all. A driver keeps less than this for itself.
constexpr double kLoadedBytes = 1e9;

}  // namespace

void NodeWindow::add(NodeView view) {
  if (moments_.empty()) first_time_ = view.time;
  Moment moment{view.time, cpu_faults(view)};
  std::ranges::move(gpu_faults(view), std::back_inserter(moment.faults));
  if (auto fault = departure_from_plan(view)) moment.faults.push_back(std::move(*fault));
  const bool lists_processes =
      std::ranges::any_of(view.gpus, [](auto& gpu) { return gpu.processes() > 0; });
  for (const GpuView& gpu : view.gpus) {
    GpuPast& past = gpus_[gpu.index];
    past.had_process |=
        gpu.processes() > 0 || gpu.utilization > 0 || !gpu.memory_used_bytes ||
        (!lists_processes && gpu.vendor == "nvidia" && gpu.memory_used_bytes > kLoadedBytes);
    past.may_have_worked |= gpu.utilization != 0;
    past.was_busy |= gpu.is_held && gpu.utilization >= kBusyRatio;
    if (gpu.utilization) moment.utilization[gpu.index] = *gpu.utilization;
  }
  moment.is_vacant = view.is_vacant();
  moment.is_working = std::ranges::any_of(view.ranks, [](const RankView& rank) {
    return rank.busy_threads >= 0.5 || rank.number || !rank.gpus.empty();
  });
  moment.is_working |= view.is_scraped && !moment.is_vacant;
  latest_ = std::move(view);
  moments_.push_back(std::move(moment));
  while (moments_.size() > kFewestViews && moments_.back().time - moments_[1].time >= longest_)
    moments_.pop_front();
}

double NodeWindow::seconds() const {
  return moments_.empty() ? 0 : moments_.back().time - moments_.front().time;
}

std::optional<double> NodeWindow::mean_utilization(int gpu) const {
  double sum = 0;
  double count = 0;
  for (const Moment& moment : moments_) {
    if (!moment.utilization.contains(gpu)) continue;
    sum += moment.utilization.at(gpu);
    ++count;
  }
  return count > 0 ? std::optional(sum / count) : std::nullopt;
}

bool NodeWindow::has_seen_gpu_used() const {
  return latest_ && std::ranges::any_of(latest_->gpus, [&](const GpuView& gpu) {
           return gpu.is_held && gpus_.at(gpu.index).had_process;
         });
}

bool NodeWindow::is_vacant() const { return std::ranges::all_of(moments_, &Moment::is_vacant); }

bool NodeWindow::is_working() const { return std::ranges::all_of(moments_, &Moment::is_working); }

std::string NodeWindow::watched() const {
  const double seconds = moments_.back().time - first_time_;
  return format_duration(seconds < 1 ? std::round(seconds * 10) / 10 : std::round(seconds));
}

// It has a process and has run nothing, for long or while others were busy. JAX and TensorFlow take
// memory on all the GPUs that they see, which shows at once; a rank of its own may only be resting.
bool NodeWindow::is_parked(const GpuView& gpu) const {
  if (gpus_.at(gpu.index).may_have_worked) return false;
  const bool is_long = moments_.back().time - first_time_ >= kLongestRestSeconds;
  if (is_long && latest()->job_seconds >= kWarmUpSeconds &&
      std::ranges::none_of(latest()->ranks, &RankView::rests_gpus))
    return true;
  return std::ranges::any_of(gpus_, [&](const auto& other) {
    return other.second.was_busy &&
           (is_long || std::ranges::any_of(latest()->ranks, [&](const RankView& rank) {
              return rank.gpus.contains(gpu.index) && rank.gpus.contains(other.first);
            }));
  });
}

std::optional<Fault> NodeWindow::unused_gpus(bool job_uses_gpus) const {
  const NodeView& view = *latest();
  Fault fault{kUnusedGpu};
  std::vector<std::string> labels;
  std::ptrdiff_t used = 0;
  for (const GpuView& gpu : view.gpus) {
    const bool is_used = gpus_.at(gpu.index).had_process && !is_parked(gpu);
    // A process that no rank is known to be, as in a container, may be the job's.
    used += is_used && (gpu.is_held || !has_seen_gpu_used()) ? 1 : 0;
    if (is_used || !gpu.is_held) continue;
    labels.push_back(gpu.label);
    if (!fault.gpu) fault.gpu = gpu.index;
  }
  const auto granted =
      std::min<std::ptrdiff_t>(view.granted_gpus.value_or(0), std::ssize(view.gpus));
  const auto unused = std::max(std::ssize(labels), granted - used);
  if (unused <= 0 || (view.granted_gpus && granted <= used)) return std::nullopt;
  fault.summary =
      fmt::format("{} {} not used in the {} that were watched",
                  unused == std::ssize(labels)
                      ? fmt::format("GPU{} {}", unused == 1 ? "" : "s", join(labels, ", "))
                      : fmt::format("{} of the job's {} GPUs", unused, granted),
                  unused == 1 ? "was" : "were", watched());
  const bool rests = std::ranges::any_of(view.ranks, &RankView::rests_gpus);
  if (!job_uses_gpus && (rests || !(view.job_seconds >= kWarmUpSeconds))) {
    fault.severity = Severity::info;
    fault.summary +=
        rests ? "; RELION rests them in some phases" : "; the job has only just started";
  }
  return fault;
}

std::optional<Fault> NodeWindow::resting_gpus() const {
  const auto& gpus = latest()->gpus;
  const auto has_worked = [&](const GpuView& gpu) {
    return gpu.is_held && gpus_.at(gpu.index).may_have_worked;
  };
  if (std::ranges::none_of(gpus, &GpuView::is_held) || std::ranges::any_of(gpus, has_worked) ||
      latest()->granted_gpus == 0)
    return std::nullopt;
  return Fault{.rule = kUnusedGpu,
               .summary = fmt::format("no GPU ran anything in the {} that were watched", watched()),
               .severity = Severity::info};
}

std::vector<Fault> NodeWindow::faults(bool job_uses_gpus) const {
  if (!can_judge()) return {};
  std::map<std::string_view, std::pair<std::size_t, const Fault*>> seen;
  for (const Moment& moment : moments_) {
    for (const Fault& fault : moment.faults)
      seen[fault.rule] = {seen[fault.rule].first + 1, &fault};
  }
  std::vector<Fault> faults;
  for (const auto& [rule, tally] : seen) {
    if (3 * tally.first >= 2 * moments_.size()) faults.push_back(*tally.second);
  }
  auto unused = unused_gpus(job_uses_gpus);
  if (!unused) unused = resting_gpus();
  if (unused) faults.push_back(std::move(*unused));
  return faults;
}

}  // namespace strata
