#include "accept/flex_start.h"

#include <fmt/core.h>

#include <random>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "system/descriptor.h"

namespace strata {
namespace {

using Object = Value::Object;
using Array = Value::Array;
constexpr double kKubectlSeconds = 60;

Value holding_job(const std::string& name, const Profile& profile, const std::string& image,
                  int nodes, double seconds) {
  const Platform& platform = profile.kubernetes;
  const std::string length = fmt::format("{:.0f}", seconds);
  const std::string resource =
      platform.gpu_resource.empty() ? "nvidia.com/gpu" : platform.gpu_resource;
  Value selector = platform.node_selector;
  selector.at("cloud.google.com/gke-flex-start") = "true";
  const Value container =
      Object{{"name", "hold"},
             {"image", image.empty() ? "busybox:stable" : image},
             {"command", Array{"sleep", length}},
             {"resources", Object{{"limits", Object{{resource, profile.gpus.value_or(1)}}}}}};
  const Value pod = Object{{"restartPolicy", "Never"},
                           {"terminationGracePeriodSeconds", 1},
                           {"nodeSelector", selector},
                           {"tolerations", Array{Value(Object{{"operator", "Exists"}})}},
                           {"containers", Array{container}}};
  return Object{
      {"apiVersion", "batch/v1"},
      {"kind", "Job"},
      {"metadata",
       Object{{"name", name},
              {"labels", Object{{"kueue.x-k8s.io/queue-name", platform.flex_start_queue}}},
              {"annotations", Object{{"provreq.kueue.x-k8s.io/maxRunDurationSeconds", length}}}}},
      {"spec", Object{{"parallelism", nodes},
                      {"completions", nodes},
                      {"backoffLimit", 0},
                      {"ttlSecondsAfterFinished", 60},
                      {"template", Object{{"spec", pod}}}}}};
}

}  // namespace

NodeHolder::NodeHolder(KubeOptions kube)
    : kube_(std::move(kube)), name_(fmt::format("strata-hold-{:08x}", std::random_device()())) {}

Result<std::vector<std::string>> NodeHolder::hold(const Profile& profile, int nodes,
                                                  double hold_seconds, double queue_seconds) {
  const std::string job = to_json(holding_job(name_, profile, kube_.image, nodes, hold_seconds));
  exists_ = true;
  TaskOutcome outcome =
      run_task({.command = kube_.command({"create", "-f", "-"}), .input = job}, kKubectlSeconds);
  const double deadline = steady_seconds() + queue_seconds;
  while (outcome.succeeded() && steady_seconds() < deadline) {
    sleep_for(1);
    outcome = run_task({.command = kube_.command({"get", "pods", "-l", "job-name=" + name_,
                                                  "--field-selector=status.phase=Running", "-o",
                                                  "jsonpath={.items[*].spec.nodeName}"})},
                       kKubectlSeconds);
    const auto names = split_words(outcome.out);
    if (std::ssize(names) >= nodes) return std::vector<std::string>(names.begin(), names.end());
  }
  if (InterruptGuard::was_interrupted()) return failure("interrupted", Error::Kind::system);
  return failure(outcome.succeeded() ? fmt::format("the queue {} gave no nodes within {}",
                                                   profile.kubernetes.flex_start_queue,
                                                   format_duration(queue_seconds))
                                     : "kubectl: " + outcome.complaint(),
                 Error::Kind::system);
}

void NodeHolder::release() {
  if (!std::exchange(exists_, false)) return;
  InterruptGuard::shielded([&] {
    const TaskOutcome outcome = run_task(
        {.command = kube_.command({"delete", "job", name_, "--ignore-not-found", "--wait=false"})},
        kKubectlSeconds);
    if (!outcome.succeeded())
      fmt::print(stderr, "strata: the Job {} may be left: {}\n", name_, outcome.complaint());
  });
}

}  // namespace strata
