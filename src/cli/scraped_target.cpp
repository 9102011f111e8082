#include "cli/scraped_target.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "system/process.h"
#include "system/users.h"

namespace strata {
namespace {

Result<std::string> choose_id(const Prometheus& server, const TopRequest& request) {
  if (!request.job.empty()) return scraped_id_of(request.job, request.reach.kube);
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID"}) {
    if (const auto id = environment_variable(variable); !id.empty()) return std::string(id);
  }
  const auto ids = scraped_jobs_of(server, name_of_user(geteuid()), seconds_since_1970());
  if (!ids) return pass_on(ids);
  if (ids->empty()) return server.lacks("a running job of yours; name one with --job");
  std::vector<Target> jobs;
  for (const std::string& id : *ids)
    jobs.push_back({contains(id, "/") ? "kubernetes" : "slurm", id});
  return choose_among(std::move(jobs), request.may_ask).map([](const Target& job) {
    return job.id;
  });
}

std::vector<std::string> scheduled_nodes_of(const ScrapedJob& job) {
  Result<std::vector<Target>> jobs;
  if (job.scheduler == "slurm" && !find_program("squeue").empty()) jobs = find_slurm_jobs(job.id);
  if (job.scheduler == "pbs" && !find_program("qstat").empty()) jobs = find_pbs_jobs(job.id);
  std::vector<std::string> nodes;
  if (!jobs || jobs->size() != 1) return nodes;
  for (const Place& place : jobs->front().places) nodes.push_back(place.name);
  return nodes;
}

}  // namespace

std::string scraped_id_of(const std::string& typed, const KubeOptions& kube) {
  if (kube.name_space.empty()) return typed;
  return fmt::format("{}/{}", kube.name_space, base_name(typed));
}

Result<ScrapedWatch> choose_scraped_target(const Prometheus& server, const TopRequest& request) {
  if (request.job.starts_with('-')) return failure("--job takes a job's id");
  if (request.local || !(request.root + request.reach.via + request.reach.kube.selector).empty())
    return failure("--local, --root, --via and --selector do not go with --prometheus");
  const auto id = choose_id(server, request);
  auto job = id.and_then(
      [&](const std::string& one) { return find_scraped_job(server, one, seconds_since_1970()); });
  if (!job) return pass_on(job);
  if (job->parts.empty()) return no_series_of(server, *id);
  if (job->is_running) {
    const auto added = add_scheduled_nodes(server, *job, scheduled_nodes_of(*job));
    if (!added) return pass_on(added);
  }
  const std::vector<std::string>& hosts = request.reach.hosts;
  const auto is_left_out = [&](const std::string& name) {
    return !hosts.empty() &&
           std::ranges::none_of(hosts, [&](const auto& host) { return same_host(host, name); });
  };
  std::erase_if(job->parts, [&](const ScrapedPart& part) { return is_left_out(part.name); });
  std::erase_if(job->unscraped, is_left_out);
  if (job->parts.empty())
    return failure(fmt::format("--nodelist names no node of job {} that the server scrapes", *id));
  return ScrapedWatch{.server = server, .job = std::move(*job), .is_whole = hosts.empty()};
}

}  // namespace strata
