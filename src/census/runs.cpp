#include "census/runs.h"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "base/text.h"

namespace strata {

namespace {

bool is_same_job(const JobRun& earlier, const JobRun& later) {
  if (earlier.id != later.id || earlier.kind->user != later.kind->user) return false;
  if (earlier.start == later.start) return earlier.kind->account == later.kind->account;
  return is_one_of(earlier.kind->state, {"requeued", "node_fail", "boot_fail", "preempted",
                                         "resizing", "running", "suspended", ""});
}

}  // namespace

std::string_view Runs::keep(std::string_view text) {
  if (text.empty()) return {};
  void* place = texts_.allocate(text.size(), 1);
  return {static_cast<const char*>(std::memcpy(place, text.data(), text.size())), text.size()};
}

void Runs::add(const ListedJob& job) {
  using Kind = ListedJob::Kind;
  if (job.kind == Kind::step) jobs_of_lone_steps_.insert(job.id.substr(0, job.id.find('.')));
  if (job.kind == Kind::whole) wholes_.push_back(job);
  if (job.kind != Kind::job) return;
  if (!job.whole.empty()) wholes_with_parts_.insert(job.whole);
  add_run(job);
}

void Runs::add_run(const ListedJob& job) {
  auto start = moment_of(job.started);
  auto end = moment_of(job.ended);
  if (!start && end && job.elapsed_seconds > 0) start = *end - *job.elapsed_seconds;
  // Slurm gives a job that was cancelled while it waited a start at its end.
  const bool took_no_time =
      job.elapsed_seconds ? *job.elapsed_seconds <= 0 : end && (!start || start == end);
  if (job.state == "pending" || (job.state == "cancelled" && took_no_time)) return;
  if (!start || (!end && !job.elapsed_seconds && !job.is_placed())) {
    ++undated;
    return;
  }
  // Where the clocks go back, an hour has the names of the one before.
  if (job.elapsed_seconds && (end ? *end + 60 < *start + *job.elapsed_seconds : !job.is_placed()))
    end = *start + *job.elapsed_seconds;
  key_.clear();
  for (const std::string* part :
       {&job.user, &job.account, &job.partition, &job.gpu_type, &job.state})
    key_.append(*part).append(1, '\0');
  auto kind = kinds_.find(key_);
  if (kind == kinds_.end())
    kind = kinds_
               .emplace(key_,
                        JobRun::Kind{job.user, job.account, job.partition, job.gpu_type, job.state})
               .first;
  const auto ready = moment_of(job.eligible.known() ? job.eligible : job.submitted);
  const std::string_view id = keep(job.id);
  runs_.push_back({.id = id,
                   .own_id = job.own_id == job.id ? id : keep(job.own_id),
                   .name = keep(std::string_view(job.name).substr(0, 64)),
                   .kind = &kind->second,
                   .start = *start,
                   .end = end ? std::max(*end, *start) : 0,
                   .gpus = job.whole_gpus ? *job.whole_gpus * static_cast<double>(job.tasks) : -1,
                   .elapsed = static_cast<float>(job.elapsed_seconds.value_or(-1)),
                   .wait = static_cast<float>(ready ? std::max(*start - *ready, 0.0) : -1),
                   .node_energy_joules = job.node_energy_joules.value_or(-1),
                   .read_bytes = job.read_bytes.value_or(-1),
                   .written_bytes = job.written_bytes.value_or(-1)});
  has_gpus_ = has_gpus_ || job.gpus > 0;
  if (!span_) span_ = {*start, *start};
  span_ = {std::min(span_->since, *start), std::max(span_->until, end.value_or(*start))};
}

void Runs::for_each_job(const std::function<void(std::span<const JobRun>)>& visit) {
  for (const ListedJob& whole : std::exchange(wholes_, {})) {
    if (!wholes_with_parts_.contains(whole.whole)) add_run(whole);
  }
  // Of two listings of one run, the later knows more: it has an end, or has counted further.
  const auto order = [](const JobRun& run) {
    return std::tuple(run.id.size(), run.id, std::string_view(run.kind->user), run.start, run.end,
                      run.elapsed, run.read_bytes);
  };
  std::ranges::sort(runs_, {}, order);
  std::vector<JobRun> job;
  for (const JobRun& run : runs_) {
    // Ids come round again, and two clusters have the same ones.
    const bool is_same = !job.empty() && is_same_job(job.back(), run);
    if (!job.empty() && !is_same) visit(std::exchange(job, {}));
    if (is_same && job.back().start == run.start) job.pop_back();
    job.push_back(run);
    if (!jobs_of_lone_steps_.empty())
      jobs_apart_from_steps += jobs_of_lone_steps_.erase(std::string(run.id));
  }
  if (!job.empty()) visit(job);
}

}  // namespace strata
