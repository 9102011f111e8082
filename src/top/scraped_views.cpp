#include "top/scraped_views.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/number.h"
#include "base/text.h"
#include "history/scraped_rows.h"
#include "model/labels.h"

namespace strata {
namespace {

constexpr double kMostViews = 60;
constexpr double kViewsOfAllNodes = 4000;

std::vector<SeriesPull> pulls() {
  std::vector<SeriesPull> all = {
      {{"strata_gpu_info", "strata_gpu_memory_used_bytes", "strata_gpu_memory_total_bytes",
        "strata_gpu_power_watts", "strata_gpu_power_limit_watts", "strata_collector_success"}},
      {{"strata_job_start_time_seconds", "strata_job_processes", "strata_job_cpu_seconds_total",
        "strata_job_gpu_info", "strata_job_gpu_processes", "strata_rank_cpu_seconds_total",
        "strata_rank_cpus", "strata_rank_stopped", "strata_rank_gpu_info", "strata_model_loss",
        "strata_model_step", "strata_model_step_seconds", "strata_model_last_step_age_seconds"}},
      {{"strata_gpu_utilization_ratio", "strata_gpu_graphics_active_ratio"}, true}};
  for (const auto& [name, figure] : kRateFigures)
    all[is_series_of_job(name) ? 1 : 0].names.emplace_back(name);
  return all;
}

// One row of a part's series.
class ViewMaker {
 public:
  ViewMaker(const ScrapedRows& part, std::size_t row, std::size_t row_before)
      : part_(part), row_(row), before_(row_before) {}

  NodeView make() {
    view_ = {.name = part_.part->name, .time = part_.rows[row_].time, .is_scraped = true};
    each("strata_job_gpu_info", [&](const std::string& labels, double) { gpus_[key_of(labels)]; });
    int index = 0;
    for (auto& [key, gpu] : gpus_) gpu.index = index++;
    for (const auto& [key, column] : part_.columns) {
      if (const auto& value = column.values[row_]) take(key.first, key.second, *value, column);
    }
    for (auto& [key, gpu] : gpus_) view_.gpus.push_back(std::move(gpu));
    for (auto& [number, rank] : ranks_) view_.ranks.push_back(std::move(rank));
    view_.granted_gpus = static_cast<int>(view_.gpus.size());
    return std::move(view_);
  }

 private:
  using GpuKey = std::pair<int, int>;

  static GpuKey key_of(std::string_view labels) {
    return {parse_integer(label_in(labels, "gpu")).value_or(-1),
            parse_integer(label_in(labels, "mig_instance")).value_or(-1)};
  }

  template <typename Take>
  void each(const std::string& name, Take take) const {
    for (auto one = part_.columns.lower_bound({name, ""});
         one != part_.columns.end() && one->first.first == name; ++one) {
      if (const auto& value = one->second.values[row_]) take(one->first.second, *value);
    }
  }

  std::optional<double> rate_of(const ScrapedRows::Column& column, double value) const {
    const std::optional<double>& earlier = column.values[before_];
    if (!earlier || before_ == row_) return std::nullopt;
    return std::max(value - *earlier, 0.0) / (view_.time - part_.rows[before_].time);
  }

  void take(std::string_view name, const std::string& labels, double value,
            const ScrapedRows::Column& column) {
    const auto figure = std::ranges::find(kRateFigures, name, [](auto& one) { return one.first; });
    consume(name, "strata_");
    if (figure != kRateFigures.end()) {
      if (const auto rate = rate_of(column, value))
        view_.figures[std::string(figure->second)] += std::round(*rate);
    } else if (consume(name, "model_")) {
      view_.figures[std::string(name)] = value;
    } else if (consume(name, "rank_")) {
      take_rank(name, labels, value, column);
    } else if (contains(name, "gpu_")) {
      if (const auto gpu = gpus_.find(key_of(labels)); gpu != gpus_.end())
        take_gpu(gpu->second, name, labels, value);
    } else if (name == "job_start_time_seconds") {
      view_.job_seconds = std::round(view_.time - value);
    } else if (name == "job_processes") {
      view_.processes = count_of(value);
    } else if (name == "job_cpu_seconds_total") {
      if (const auto rate = rate_of(column, value)) view_.figures["job_cpu_cores"] = *rate;
    } else if (name == "collector_success" && value == 0) {
      view_.skipped.push_back({replace_all(label_in(labels, "collector"), "jobs", "processes"),
                               "the agent's collector failed"});
    }
  }

  static int count_of(double value) {
    return static_cast<int>(std::clamp<std::int64_t>(to_integer(value).value_or(0), 0, 1 << 22));
  }

  void take_rank(std::string_view name, const std::string& labels, double value,
                 const ScrapedRows::Column& column) {
    const auto number = parse_integer(label_in(labels, "rank"));
    if (!number) return;
    RankView& rank = ranks_[*number];
    rank.number = number;
    if (name == "cpu_seconds_total") rank.cores = rate_of(column, value);
    if (name == "cpus") rank.cpu_count = count_of(value);
    if (const auto gpu = gpus_.find(key_of(labels)); name == "gpu_info" && gpu != gpus_.end())
      rank.gpus = {gpu->second.index};
  }

  static void take_gpu(GpuView& gpu, std::string_view name, const std::string& labels,
                       double value) {
    const std::string instance = label_in(labels, "mig_instance");
    if (name == "job_gpu_info") {
      gpu.label = label_in(labels, "gpu") + (instance.empty() ? "" : "/" + instance);
      gpu.uuid = label_in(labels, "uuid");
      gpu.is_held = true;
    }
    if (name == "gpu_info") {
      gpu.name = label_in(labels, "name");
      gpu.vendor = label_in(labels, "vendor");
    }
    if (name == (instance.empty() ? "gpu_utilization_ratio" : "gpu_graphics_active_ratio"))
      gpu.utilization = value;
    if (name == "gpu_memory_used_bytes") gpu.memory_used_bytes = value;
    if (name == "gpu_memory_total_bytes") gpu.memory_total_bytes = value;
    if (name == "gpu_power_watts") gpu.watts = value;
    if (name == "gpu_power_limit_watts") gpu.limit_watts = value;
    if (name == "job_gpu_processes") gpu.unlisted_processes = count_of(value);
  }

  const ScrapedRows& part_;
  std::size_t row_;
  std::size_t before_;
  NodeView view_;
  std::map<GpuKey, GpuView> gpus_;
  std::map<int, RankView> ranks_;
};

}  // namespace

Result<std::map<std::string, std::vector<NodeView>>> scraped_views_of(const Prometheus& server,
                                                                      const ScrapedJob& job,
                                                                      double until,
                                                                      double seconds) {
  const double most =
      std::clamp(kViewsOfAllNodes / static_cast<double>(job.parts.size()), 6.0, kMostViews);
  const double step = std::max(std::ceil(seconds / job.interval / most), 1.0) * job.interval;
  const double to = until + (job.interval / 20);
  const double from = to - ((std::ceil(seconds / step) + 1) * step);
  const std::vector<RowSpan> spans = {{std::max(from, job.first), to, step}};
  std::map<std::string, std::vector<NodeView>> views;
  std::mutex mutex;
  const auto done = for_batches_of(job, [&](std::span<const ScrapedPart> parts) {
    RowFetcher fetcher(server, job, parts, spans);
    Result<void> read = fetcher.read_times("strata_node_info");
    for (const SeriesPull& pull : pulls()) read = read.and_then([&] { return fetcher.read(pull); });
    const std::scoped_lock lock(mutex);
    for (const ScrapedRows& part : fetcher.parts()) {
      const std::vector<std::size_t> rows = part.filled();
      for (std::size_t i = 0; i < rows.size(); ++i)
        views[part.part->name].push_back(ViewMaker(part, rows[i], rows[i > 0 ? i - 1 : 0]).make());
    }
    return read;
  });
  if (!done) return pass_on(done);
  return views;
}

}  // namespace strata
