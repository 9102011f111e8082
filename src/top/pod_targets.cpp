#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "layers/scheduler/formats/pods.h"
#include "layers/scheduler/formats/workloads.h"
#include "submit/cluster.h"
#include "top/target.h"

namespace strata {
namespace {

// "KIND/NAME" of the outermost thing that the pod is a part of.
std::string workload_of(const Value& pod) {
  const Value& labels = pod["metadata"]["labels"];
  for (const auto& [label, kind] : {std::pair{"jobset.sigs.k8s.io/jobset-name", "jobset"},
                                    {"leaderworkerset.sigs.k8s.io/name", "leaderworkerset"},
                                    {"training.kubeflow.org/job-name", "training"},
                                    {"ray.io/cluster", "raycluster"}}) {
    if (!labels[label].is_null()) return fmt::format("{}/{}", kind, labels[label].text());
  }
  const auto& owners = pod["metadata"]["ownerReferences"].items();
  if (owners.empty()) return fmt::format("pod/{}", pod["metadata"]["name"].text());
  const std::string_view name = owners[0]["name"].text();
  if (owners[0]["kind"].text() == "ReplicaSet" && !labels["pod-template-hash"].is_null())
    return fmt::format("deployment/{}", name.substr(0, name.rfind('-')));
  return fmt::format("{}/{}", lower(owners[0]["kind"].text()), name);
}

Place place_of(const Value& pod) {
  const Value& container = main_container(pod);
  const std::string name(pod["metadata"]["name"].text());
  Place place{.name = name, .job = name, .container = std::string(container["name"].text())};
  std::string_view limit = container["resources"]["limits"]["cpu"].text();
  if (const auto cpus = consume_number(limit); cpus > 0 && cpus < 1e8)
    place.cpus = static_cast<int>(std::ceil(*cpus / (limit == "m" ? 1000 : 1)));
  // A claim of dynamic resource allocation does not say how many it got.
  if (container["resources"]["claims"].is_null())
    place.gpus = static_cast<int>(sum_of(container_gpus(container)));
  return place;
}

// Without a name, a namespace's web servers and daemons are nobody's job.
bool is_wanted(const Value& pod, const std::string& workload, const std::string& id) {
  const std::string_view name = pod["metadata"]["name"].text();
  if (id.empty())
    return place_of(pod).gpus != 0 ||
           starts_with_any(workload, {"job/", "jobset/", "training/", "raycluster/"});
  const std::string typed =
      contains(id, "/") ? fmt::format("{}/{}", lower(before(before(id, "/"), ".")), after(id, "/"))
                        : id;
  return is_one_of(typed, {workload, after(workload, "/"), name, fmt::format("pod/{}", name)});
}

}  // namespace

std::vector<Target> kubernetes_jobs_in(const Value& pods, const std::string& id) {
  std::vector<Target> jobs;
  for (const Value& pod : pods["items"].items()) {
    const std::string workload = workload_of(pod);
    const std::string_view phase = pod["status"]["phase"].text();
    if (!is_one_of(phase, {"Running", "Pending"}) || !is_wanted(pod, workload, id)) continue;
    auto job = std::ranges::find(jobs, workload, &Target::id);
    if (job == jobs.end()) job = jobs.insert(job, {"kubernetes", workload});
    if (phase == "Running") job->places.push_back(place_of(pod));
    job->waiting = job->places.empty() ? fmt::format("pending ({})", hindrance_of(pod)) : "";
  }
  return jobs;
}

Result<std::vector<Target>> find_kubernetes_jobs(const std::string& id, const KubeOptions& kube) {
  const auto pods =
      Cluster{kube}.get({"pods", "--selector=" + kube.selector, "--request-timeout=10s"}, "");
  if (!pods)
    return failure("the cluster does not list its pods: " + pods.error().message,
                   Error::Kind::system);
  return kubernetes_jobs_in(*pods, id);
}

}  // namespace strata
