#include "census/usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/text.h"

namespace strata {
namespace {

constexpr double kHour = 3600;
constexpr double kJoulesInAKwh = 3.6e6;
// NCCL may wait half an hour for a rank that has died.
constexpr double kBlameSeconds = 35 * 60;
constexpr double kWastefulIdleShare = 0.25;
constexpr std::size_t kMostWasteful = 10;
constexpr std::size_t kNoLayer = kLayers.size();

std::optional<double> known(double amount, double share = 1) {
  return amount < 0 ? std::nullopt : std::optional(amount * share);
}

std::size_t layer_named(std::string_view name) {
  return static_cast<std::size_t>(std::ranges::find(kLayers, name) - kLayers.begin());
}

// Empty for a run that has not failed.
std::optional<std::size_t> layer_to_blame(const JobRun& run, const JobSummary* seen) {
  const std::string& state = run.kind->state;
  if (is_one_of(state, {"node_fail", "boot_fail"})) return layer_named("node");
  if (is_one_of(state, {"out_of_memory", "preempted", "deadline"})) return layer_named("scheduler");
  const bool was_stopped = is_one_of(state, {"timeout", "cancelled"});
  if (!was_stopped && !is_one_of(state, {"failed", "requeued"})) return std::nullopt;
  // Healthy jobs are stopped too, so there only a GPU that has died is blamed.
  for (std::size_t layer = 0; seen != nullptr && layer < (was_stopped ? 1 : kLayers.size());
       ++layer) {
    const auto fault = seen->faults.find(std::string(kLayers[layer]));
    if (fault != seen->faults.end() &&
        fault->second >= std::max(run.start, run.end - kBlameSeconds) &&
        fault->second <= run.end + 60)
      return layer;
  }
  if (state == "cancelled") return std::nullopt;
  return state == "failed" ? kNoLayer : layer_named("scheduler");
}

std::string failure_words(std::string_view state, std::size_t layer) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kWords = {
      {{"node_fail", "its node failed"},
       {"boot_fail", "its node did not boot"},
       {"out_of_memory", "it ran out of memory"},
       {"preempted", "it was preempted"},
       {"deadline", "it missed its deadline"},
       {"timeout", "it ran into its time limit"},
       {"requeued", "it was requeued"},
       {"cancelled", "it was cancelled"}}};
  const auto* const found =
      std::ranges::find(kWords, state, &std::pair<std::string_view, std::string_view>::first);
  const std::string words(found == kWords.end() ? "it failed" : found->second);
  const bool is_seen =
      layer != kNoLayer && kLayers[layer] != "scheduler" && !state.ends_with("_fail");
  return is_seen ? fmt::format("{} after a fault in layer {}", words, kLayers[layer]) : words;
}

// "70_1" for the task that the agent knows as "72".
std::string shown_id(const JobSummary& seen) {
  const auto& details = seen.job.details;
  if (details.contains("het_job_id") && details.contains("het_offset"))
    return details.at("het_job_id") + "+" + details.at("het_offset");
  return details.contains("array_job_id") && details.contains("array_task_id")
             ? details.at("array_job_id") + "_" + details.at("array_task_id")
             : seen.job.id;
}

bool is_larger(const UsageRow& a, const UsageRow& b) {
  return std::tie(b.spending.allocated_hours, b.spending.jobs, a.key) <
         std::tie(a.spending.allocated_hours, a.spending.jobs, b.key);
}

class Counter {
 public:
  Counter(const Catalog& catalog, const UsageOptions& options, double listed_at, bool only_gpu_jobs)
      : catalog_(catalog),
        options_(options),
        listed_at_(listed_at),
        only_gpu_jobs_(only_gpu_jobs) {}

  // Either may be missing.
  void count(std::span<const JobRun> runs, const JobSummary* seen) {
    UsageRow row{.spending = {.jobs = 1}};
    failure_.clear();
    waits_.clear();
    const JobRun* last = nullptr;
    const bool is_listed =
        std::ranges::any_of(runs, [](const JobRun& run) { return run.gpus > 0; });
    double seconds = 0;
    for (const JobRun& run : runs) {
      if (const auto inside = add_run(run, seen, is_listed, row.spending)) {
        seconds += *inside;
        last = &run;
      }
    }
    const bool is_only_seen = seen != nullptr && runs.empty() && seen->figure("gpu_seconds") > 0;
    if (last == nullptr && !is_only_seen) return;
    name_job(last, seen, row);
    if (!is_chosen(options_.accounts, row.account) || !is_chosen(options_.users, row.user)) return;
    if (!is_listed && seen == nullptr && only_gpu_jobs_) {
      ++usage_.jobs_without_gpus;
      return;
    }
    if (!is_listed) scale_to_gpus(seen, seconds, row.spending);
    if (seen != nullptr) add_measures(*seen, row.spending);
    if (last == nullptr) ++usage_.jobs_without_accounts;
    add_costs(last, seen, row.spending);
    judge_waste(seen, row);
    file(std::move(row));
  }

  Usage finish() {
    for (auto& [key, row] : groups_) usage_.rows.push_back(std::move(row));
    std::ranges::sort(usage_.rows, is_larger);
    return std::move(usage_);
  }

 private:
  static bool is_chosen(const std::vector<std::string>& names, const std::string& name) {
    return names.empty() || std::ranges::count(names, name) > 0;
  }

  // Gives its seconds in the period. Where its GPUs are not listed, it counts as if on one.
  std::optional<double> add_run(const JobRun& run, const JobSummary* seen, bool is_listed,
                                Spending& spending) {
    const auto [since, until] = options_.period;
    const double end = run.end > 0 ? run.end : std::max(listed_at_, run.start);
    const bool starts_inside = run.start >= since && run.start < until;
    const double overlap = std::min(end, until) - std::max(run.start, since);
    if (overlap <= 0 && !starts_inside) return std::nullopt;
    const double share = end > run.start ? overlap / (end - run.start) : 1;
    // The elapsed time leaves out suspensions.
    const double length =
        run.elapsed >= 0 ? std::min<double>(run.elapsed, end - run.start) : end - run.start;
    const double hours = (is_listed ? std::max(run.gpus, 0.0) : 1) * length * share / kHour;
    add_amount(spending.allocated_hours, hours);
    if (!run.kind->state.empty()) add_amount(spending.lost_hours, 0);
    if (const auto layer = layer_to_blame(run, seen)) {
      add_amount(spending.lost_hours, hours);
      spending.lost_by_layer[*layer] += hours;
      failure_ = failure_words(run.kind->state, *layer);
    }
    add_amount(spending.node_energy_joules, known(run.node_energy_joules, share));
    add_amount(spending.read_bytes, known(run.read_bytes, share));
    add_amount(spending.written_bytes, known(run.written_bytes, share));
    if (starts_inside && run.wait >= 0) {
      add_amount(spending.wait_seconds, run.wait);
      waits_.push_back(run.wait);
    }
    return length * share;
  }

  // For a job whose GPUs only the agents know, or nobody.
  static void scale_to_gpus(const JobSummary* seen, double seconds, Spending& spending) {
    const auto held = seen != nullptr ? seen->figure("gpu_seconds") : std::nullopt;
    const double gpus = held && seconds > 0 ? *held / seconds : 0;
    spending.allocated_hours = held ? std::optional(*held / kHour) : std::nullopt;
    spending.lost_hours =
        held && spending.lost_hours ? std::optional(*spending.lost_hours * gpus) : std::nullopt;
    for (double& hours : spending.lost_by_layer) hours *= gpus;
  }

  static void name_job(const JobRun* run, const JobSummary* seen, UsageRow& row) {
    if (seen != nullptr) {
      row.key = shown_id(*seen);
      row.user = seen->job.user;
      row.account = seen->job.account;
      if (seen->job.details.contains("name")) row.name = seen->job.details.at("name");
    }
    if (run == nullptr) return;
    row.key = run->id;
    row.state = run->kind->state;
    if (!run->name.empty()) row.name = run->name;
    if (!run->kind->user.empty()) row.user = run->kind->user;
    if (!run->kind->account.empty()) row.account = run->kind->account;
  }

  static void add_measures(const JobSummary& seen, Spending& spending) {
    const auto busy = seen.figure("gpu_busy_seconds");
    const auto idle = seen.figure("gpu_idle_seconds");
    if (busy && idle) {
      // The scheduler counts whole seconds and the agent samples, so they differ a little.
      const double hours = (*busy + *idle) / kHour;
      const double scale =
          hours > 0 ? std::min(spending.allocated_hours.value_or(hours) / hours, 1.0) : 1;
      spending.used_hours = *busy / kHour * scale;
      spending.idle_hours = *idle / kHour * scale;
    }
    spending.gpu_energy_joules = seen.figure("gpu_energy_joules");
    if (seen.figure("read_bytes")) spending.read_bytes = seen.figure("read_bytes");
    if (seen.figure("written_bytes")) spending.written_bytes = seen.figure("written_bytes");
  }

  void add_costs(const JobRun* run, const JobSummary* seen, Spending& spending) {
    const Prices& prices = options_.prices;
    std::string_view partition = run != nullptr ? std::string_view(run->kind->partition) : "";
    if (partition.empty() && seen != nullptr && seen->job.details.contains("partition"))
      partition = seen->job.details.at("partition");
    const auto price =
        prices.of_gpu_hour(run != nullptr ? std::string_view(run->kind->gpu_type) : "", partition);
    if (!price) usage_.unpriced_hours += spending.allocated_hours.value_or(0);
    if (price && spending.allocated_hours) spending.cost = *price * *spending.allocated_hours;
    if (price && spending.idle_hours) spending.idle_cost = *price * *spending.idle_hours;
    if (prices.kwh && spending.gpu_energy_joules)
      spending.energy_cost = *prices.kwh * *spending.gpu_energy_joules / kJoulesInAKwh;
  }

  // An hour that was both idle and lost counts once.
  void judge_waste(const JobSummary* seen, UsageRow& row) const {
    const Spending& spending = row.spending;
    const double idle = spending.idle_hours.value_or(0);
    const double lost = spending.lost_hours.value_or(0);
    const double idle_share = idle > 0 ? idle / (idle + spending.used_hours.value_or(0)) : 0;
    if (lost <= 0 && idle_share < kWastefulIdleShare) return;
    row.wasted_hours =
        lost + (idle * std::max(1 - (lost / spending.allocated_hours.value_or(lost + 1)), 0.0));
    std::vector<std::string> reasons;
    if (lost > 0) reasons.push_back(failure_);
    if (seen != nullptr && idle_share >= kWastefulIdleShare) {
      const double unused =
          seen->figure("gpu_unused_seconds").value_or(0) / seen->figure("gpu_seconds").value_or(1);
      if (unused > 0.99 && idle_share > 0.99) {
        reasons.emplace_back("it never used its GPUs");
      } else if (unused > idle_share / 2) {
        reasons.push_back(
            fmt::format("{:.0f}% of its GPU time had no process on the GPU", unused * 100));
      } else {
        reasons.push_back(fmt::format("its GPUs were idle {:.0f}% of the time", idle_share * 100));
      }
    }
    for (const std::string& id : seen != nullptr ? seen->findings : std::set<std::string>()) {
      const Rule* rule = catalog_.find_rule(id);
      if (rule != nullptr && reasons.size() < 4)
        reasons.push_back(fmt::format("{} ({})", rule->title, id));
    }
    row.waste = join(reasons, "; ");
  }

  void file(UsageRow row) {
    const auto add_to = [&](UsageRow& sum) {
      sum.spending.add(row.spending);
      for (const double wait : waits_) sum.waits.add(wait);
    };
    add_to(usage_.total);
    auto& worst = usage_.wasteful;
    if (row.wasted_hours > (worst.size() < kMostWasteful ? 0 : worst.back().wasted_hours)) {
      worst.insert(std::ranges::upper_bound(worst, row.wasted_hours, std::greater(),
                                            &UsageRow::wasted_hours),
                   row);
      if (worst.size() > kMostWasteful) worst.pop_back();
    }
    if (options_.by == "job") {
      for (const double wait : waits_) row.waits.add(wait);
      usage_.rows.push_back(std::move(row));
      return;
    }
    const std::string& key = options_.by == "user" ? row.user : row.account;
    UsageRow& group = groups_[key];
    group.key = key;
    add_to(group);
  }

  const Catalog& catalog_;
  const UsageOptions& options_;
  double listed_at_;
  bool only_gpu_jobs_;
  Usage usage_;
  std::unordered_map<std::string, UsageRow> groups_;
  std::string failure_;  // These two are of the job in hand.
  std::vector<double> waits_;
};

}  // namespace

void Spending::add(const Spending& more) {
  jobs += more.jobs;
  for (const auto amount :
       {&Spending::allocated_hours, &Spending::used_hours, &Spending::idle_hours,
        &Spending::lost_hours, &Spending::gpu_energy_joules, &Spending::node_energy_joules,
        &Spending::read_bytes, &Spending::written_bytes, &Spending::wait_seconds, &Spending::cost,
        &Spending::idle_cost, &Spending::energy_cost})
    add_amount(this->*amount, more.*amount);
  for (std::size_t i = 0; i < lost_by_layer.size(); ++i) lost_by_layer[i] += more.lost_by_layer[i];
}

Spending::Amount Spending::unmeasured_hours() const {
  if (!allocated_hours) return std::nullopt;
  const double rest = *allocated_hours - used_hours.value_or(0) - idle_hours.value_or(0);
  return rest > *allocated_hours * 1e-6 ? rest : 0;
}

Usage count_usage(Runs& runs, double listed_at, const Observed& observed, const Catalog& catalog,
                  const UsageOptions& options) {
  // Where nothing tells which jobs had GPUs, all count.
  Counter counter(catalog, options, listed_at, runs.has_gpus() || !observed.source.empty());
  std::unordered_map<std::string_view, const JobSummary*> unclaimed;
  std::unordered_map<std::string, std::string_view> own_ids;
  for (const auto& [id, seen] : observed.jobs) {
    unclaimed[id] = &seen;
    own_ids[shown_id(seen)] = id;
  }
  runs.for_each_job([&](std::span<const JobRun> job) {
    std::string_view id = job.back().own_id;
    if (id.empty() && own_ids.contains(std::string(job.back().id)))
      id = own_ids[std::string(job.back().id)];
    // The job that had the id before is not the one that the agents saw.
    const bool is_over = job.back().end > 0 && job.back().end < options.period.since - 60;
    if (is_over) return;
    const auto seen = unclaimed.find(id);
    counter.count(job, seen == unclaimed.end() ? nullptr : seen->second);
    unclaimed.erase(id);
  });
  for (const auto& [id, seen] : observed.jobs) {
    if (unclaimed.contains(id)) counter.count({}, &seen);
  }
  return counter.finish();
}

}  // namespace strata
