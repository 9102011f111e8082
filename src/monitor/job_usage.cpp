#include "monitor/job_usage.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "system/process.h"

namespace strata {
namespace {

using Points = std::vector<TimeSeries::Point>;

// The counters of jobs near one time, by job and series.
class Edge {
 public:
  static Result<Edge> read(const History& history, double time,
                           const std::vector<JobSummary>& jobs) {
    Edge edge;
    edge.time_ = time;
    std::set<std::string> crossing;
    for (const JobSummary& one : jobs) {
      if (one.job.started < time && time < one.last_seen) crossing.insert(one.job.id);
    }
    if (crossing.empty()) return edge;
    const auto wanted = [&](std::string_view name, std::string_view labels) {
      return std::ranges::count(kUsageFigures, name, &UsageFigure::series) > 0 &&
             crossing.contains(label_in(labels, "job_id"));
    };
    // After two hours the history has a row a minute, and later one every 15 minutes.
    const double reach = seconds_since_1970() - time < 7000 ? 60 : 1000;
    const auto found = history.series({wanted, time - reach, time + reach, 0.001});
    if (!found) return pass_on(found);
    for (const TimeSeries& one : *found) {
      Points& points = edge.points_[{label_in(one.labels, "job_id"), one.name}];
      points.insert(points.end(), one.points.begin(), one.points.end());
    }
    return edge;
  }

  // Between the nearest rows, or where the history has lost them, the job's start and end.
  double count_of(const JobSummary& job, std::string_view series, double total) const {
    if (time_ >= job.last_seen) return total;
    if (time_ <= job.job.started) return 0;
    TimeSeries::Point before{job.job.started, 0};
    TimeSeries::Point after{job.last_seen, total};
    const auto found = points_.find({job.job.id, std::string(series)});
    for (const auto& point : found == points_.end() ? Points() : found->second) {
      if (point.time <= time_ && point.time > before.time) before = point;
      if (point.time > time_ && point.time < after.time) after = point;
    }
    return std::min(
        std::lerp(before.value, after.value, (time_ - before.time) / (after.time - before.time)),
        total);
  }

 private:
  double time_ = 0;
  std::map<std::pair<std::string, std::string>, Points> points_;
};

}  // namespace

Result<std::vector<JobSummary>> usage_in(const History& history, double since, double until,
                                         const std::string& user) {
  auto jobs =
      history.jobs({.user = user, .since = since, .most = 1e9, .until = until, .with_gpus = true});
  if (!jobs) return jobs;
  const auto first = Edge::read(history, since, *jobs);
  if (!first) return pass_on(first);
  const auto last = Edge::read(history, until, *jobs);
  if (!last) return pass_on(last);
  for (JobSummary& job : *jobs) {
    const auto totals = std::exchange(job.figures, {});
    for (const auto& [name, series] : kUsageFigures) {
      const auto total = totals.find(name);
      if (total == totals.end()) continue;
      job.figures[total->first] = std::max(
          last->count_of(job, series, total->second) - first->count_of(job, series, total->second),
          0.0);
    }
    job.gpus.clear();
  }
  return jobs;
}

std::shared_ptr<const Snapshot> EndedTotals::add_to(std::shared_ptr<const Snapshot> snapshot) {
  bool has_changed = std::erase_if(jobs_, [&](const JobSummary& one) {
                       return std::abs(snapshot->time - one.last_seen) > kSeconds ||
                              std::ranges::any_of(snapshot->jobs, [&](const JobSummary& back) {
                                return back.job.id == one.job.id;
                              });
                     }) > 0;
  for (const JobSummary& one : snapshot->ended) {
    if (one.gpus.empty()) continue;
    jobs_.push_back(one);
    if (jobs_.size() > kMostJobs) jobs_.pop_front();
    has_changed = true;
  }
  if (jobs_.empty()) return snapshot;
  if (has_changed) {
    auto totals = std::make_shared<Harvest>();
    for (const JobSummary& one : jobs_) {
      for (const auto& [name, series] : kUsageFigures)
        totals->add(series, one.job.labels, one.figure(name));
      add_fault_times(one, *totals);
    }
    totals_ = std::move(totals);
  }
  auto fuller = std::make_shared<Snapshot>(*snapshot);
  fuller->harvests.push_back(totals_);
  return fuller;
}

}  // namespace strata
