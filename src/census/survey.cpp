#include "census/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "census/questions.h"
#include "evidence/gather.h"

namespace strata {
namespace {

Result<Evidence> ask(const CensusOptions& options, std::optional<Period> period,
                     ReadOptions reading, Census& survey) {
  if (!options.paths.empty()) return gather(options.paths, std::move(reading));
  const std::string_view scheduler = scheduler_here(options);
  if (scheduler.empty()) {
    return failure("there is no Slurm, PBS or Kubernetes here; --from reads their saved output",
                   Error::Kind::system);
  }
  survey.listing = {.scheduler = scheduler, .lists_jobs = true};
  Collector collector(std::move(reading));
  const auto asked = ask_scheduler(scheduler, options.kube, period, collector);
  if (!asked) {
    return failure(
        fmt::format("{} could not be asked: {}", scheduler_title(scheduler), asked.error().message),
        Error::Kind::system);
  }
  survey.has_all_answers = *asked;
  survey.time = seconds_since_1970();
  return collector.take();
}

Result<Census> take_survey(const CensusOptions& options, std::optional<Period> period,
                           const std::function<void(ListedJob)>& on_job) {
  Census survey;
  auto evidence =
      ask(options, period, {.on_job = on_job, .records_kept = 10 * limits::kHosts}, survey);
  if (!evidence) {
    evidence.error().message =
        replace_all(evidence.error().message, kPatternHint, "; docs/input.md lists them");
    return pass_on(evidence);
  }
  survey.skipped = std::move(evidence->skipped);
  survey.is_partial = !survey.skipped.empty();
  Listing& all = survey.listing;
  std::map<std::string, ListedNode> nodes;
  for (const FileRecords& file : evidence->files) {
    const Listing& one = file.listing;
    if (one.scheduler.empty()) {
      survey.skipped.push_back({file.path, "it lists no scheduler's jobs or nodes"});
      continue;
    }
    if (one.lacks_header) {
      survey.skipped.push_back({file.path,
                                "it has no header, so users, accounts and partitions are unknown; "
                                "put the names of its columns on a first line"});
    }
    all.scheduler =
        all.scheduler.empty() || all.scheduler == one.scheduler ? one.scheduler : "several";
    all.lists_jobs = all.lists_jobs || one.lists_jobs;
    if (!options.paths.empty())
      survey.time = std::max(survey.time, moment_of(one.latest).value_or(0));
    for (const ListedNode& node : one.nodes) overlay(nodes[node.name], node);
    all.partitions.insert(all.partitions.end(), one.partitions.begin(), one.partitions.end());
  }
  if (all.scheduler.empty())
    return failure(fmt::format("{}: {}", survey.skipped.back().what, survey.skipped.back().why));
  for (auto& [name, node] : nodes) all.nodes.push_back(std::move(node));
  return survey;
}

// Kubernetes says what a node has, and only its pods say what is taken.
void allocate_pods(Listing& listing) {
  std::map<std::string_view, ListedNode*> nodes;
  for (ListedNode& node : listing.nodes) {
    node.gpus_allocated = node.cpus_allocated = node.memory_allocated_bytes = 0;
    nodes[node.name] = &node;
  }
  for (const ListedJob& pod : listing.jobs) {
    const auto found = nodes.find(pod.node_list);
    if (found == nodes.end()) continue;
    ListedNode& node = *found->second;
    add_amount(node.gpus_allocated, pod.gpus);
    add_amount(node.cpus_allocated, pod.cpus);
    add_amount(node.memory_allocated_bytes, pod.memory_bytes);
    // Every node has some pods, so only jobs make it busy.
    if (pod.kind == ListedJob::Kind::service) continue;
    if (node.takes_jobs())
      node.state = node.gpus > 0 && node.gpus_allocated >= node.gpus ? "allocated" : "mixed";
    if (node.state == "drained") node.state = "draining";
  }
}

// An array or Workload and its parts are the same work. The parts say more, unless Kueue holds them
// back.
void keep_wholes_or_parts(Listing& listing) {
  std::map<std::string, const ListedJob*> wholes;
  std::set<std::string> with_parts;
  for (const ListedJob& job : listing.jobs) {
    if (job.kind == ListedJob::Kind::whole) wholes[job.whole] = &job;
  }
  for (ListedJob& job : listing.jobs) {
    const auto whole = wholes.find(job.whole);
    if (job.kind == ListedJob::Kind::whole || whole == wholes.end()) continue;
    if (job.partition.empty()) job.partition = whole->second->partition;
    if (listing.scheduler == "kubernetes" && whole->second->state == "pending" &&
        !job.is_placed()) {
      job.kind = ListedJob::Kind::service;
    } else {
      with_parts.insert(job.whole);
    }
  }
  std::erase_if(listing.jobs, [&](const ListedJob& job) {
    return job.kind == ListedJob::Kind::service ||
           (job.kind == ListedJob::Kind::whole && with_parts.contains(job.whole));
  });
}

// The pods of one workload that are in one state are one job.
void join_pods(std::vector<ListedJob>& pods) {
  std::map<std::pair<std::string, std::string>, ListedJob> jobs;
  for (ListedJob& pod : pods) {
    const auto [found, is_new] = jobs.try_emplace({pod.whole, pod.state}, pod);
    found->second.id = pod.whole;
    if (!is_new) add_amount(found->second.gpus, pod.gpus);
    if (!is_new) add_amount(found->second.cpus, pod.cpus);
  }
  pods.clear();
  for (auto& [key, job] : jobs) pods.push_back(std::move(job));
}

}  // namespace

Result<Census> survey_queue(const CensusOptions& options) {
  std::vector<ListedJob> jobs;
  std::set<std::string> seen;
  std::set<std::pair<std::string, double>> over;
  std::size_t ended = 0;
  std::size_t listed = 0;
  bool has_pods = options.paths.empty();
  auto survey = take_survey(options, std::nullopt, [&](ListedJob job) {
    ++listed;
    // A log lists a run when it starts, and again when it has ended.
    if (job.has_ended() && seen.contains(job.id)) over.emplace(job.id, job.started.seconds);
    ended += job.has_ended() && job.kind == ListedJob::Kind::job ? 1 : 0;
    has_pods = has_pods || job.kind != ListedJob::Kind::whole;
    if (job.kind != ListedJob::Kind::step && !job.has_ended() &&
        seen.insert(job.kind == ListedJob::Kind::whole ? job.id + job.state : job.id).second)
      jobs.push_back(std::move(job));
  });
  if (!survey) return survey;
  Listing& listing = survey->listing;
  listing.jobs = std::move(jobs);
  std::erase_if(listing.jobs, [&](const ListedJob& job) {
    return job.is_placed() && over.contains({job.id, job.started.seconds});
  });
  // The accounts of past jobs do not show that the queue is empty.
  if (!options.paths.empty() && listed > 0 && listing.jobs.empty()) listing.lists_jobs = false;
  if (listing.scheduler == "kubernetes" && has_pods) allocate_pods(listing);
  keep_wholes_or_parts(listing);
  if (listing.scheduler == "kubernetes") join_pods(listing.jobs);
  if (ended > 0 && !options.paths.empty())
    survey->skipped.push_back(
        {fmt::format("{} that had ended", counted(ended, "job")), "`strata usage` counts those"});
  return survey;
}

Result<Census> survey_accounts(const CensusOptions& options, Period period,
                               const std::function<void(ListedJob)>& on_job) {
  return take_survey(options, period, on_job);
}

std::string_view scheduler_title(std::string_view scheduler) {
  if (scheduler == "slurm") return "Slurm";
  if (scheduler == "pbs") return "PBS";
  return scheduler == "kubernetes" ? "Kubernetes" : "The scheduler";
}

}  // namespace strata
