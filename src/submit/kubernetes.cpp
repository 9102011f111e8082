#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"
#include "layers/scheduler/formats/pods.h"
#include "layers/scheduler/formats/workloads.h"
#include "lint/lint.h"
#include "submit/cluster.h"
#include "system/files.h"

namespace strata {
namespace {

using Phase = JobStatus::Phase;
constexpr std::size_t kMostPodLogs = 32;

std::string selector_of(const Value& workload) {
  const std::string_view name = workload["metadata"]["name"].text();
  if (workload["kind"].text() == "Pod")
    return fmt::format("--field-selector=metadata.name={}", name);
  if (workload["kind"].text() == "JobSet")
    return fmt::format("--selector=jobset.sigs.k8s.io/jobset-name={}", name);
  return "--selector=" + join(label_terms(workload["spec"]["selector"]["matchLabels"]), ",");
}

// What the workload itself says, if it has ended. One that serves has succeeded once it is ready.
std::optional<JobStatus> ending_of(const Value& workload) {
  const Value& status = workload["status"];
  const auto replicas = workload["spec"]["replicas"].integer();
  const Value* stuck = condition_of(workload, "Progressing", "False");
  if (const Value* failed = condition_of(workload, "Failed"); failed != nullptr || stuck != nullptr)
    return JobStatus{Phase::failed, "Failed", words_of(failed != nullptr ? *failed : *stuck)};
  if (status["phase"].text() == "Failed")
    return JobStatus{Phase::failed, "Failed", words_of(status)};
  if (condition_of(workload, "Complete") != nullptr ||
      condition_of(workload, "Completed") != nullptr || status["phase"].text() == "Succeeded")
    return JobStatus{Phase::succeeded, "Complete", "", 0};
  if (replicas && status["readyReplicas"].integer().value_or(0) >= replicas)
    return JobStatus{Phase::succeeded, "Ready"};
  return std::nullopt;
}

class Kubernetes : public Scheduler {
 public:
  Kubernetes(const JobFile& file, const Catalog& catalog, Cluster cluster)
      : manifests_{.text = as_unix_text(file.text)},
        catalog_(catalog),
        cluster_(std::move(cluster)) {
    // Lint has read it, and the server would refuse what that could not.
    objects_ = parse_objects(manifests_.text).value_or(std::vector<Value>{});
  }

  Result<Trial> try_out() override {
    if (cluster_.kube.name_space.empty() && std::ranges::all_of(objects_, [](const Value& one) {
          return one["metadata"]["namespace"].is_null();
        }))
      cluster_.kube.name_space = cluster_.platform.name_space;
    return cluster_.sign_in().map([&] { return try_objects(cluster_, manifests_, catalog_); });
  }

  Result<std::string> submit() override {
    const TaskOutcome answer = cluster_.run(
        {"create", "--validate=strict", "--filename=-", "--output=name"}, manifests_.text);
    if (const auto own = objects_.back()["metadata"]["namespace"].text(); !own.empty())
      cluster_.kube.name_space = own;
    const std::string lines = replace_all(answer.out, "\n", " ");
    for (const std::string_view name : split_words(lines)) made_.emplace_back(name);
    if (!answer.succeeded() || made_.size() != objects_.size())
      return failure(fmt::format("kubectl create: {}{}", answer.complaint(),
                                 made_.empty() ? "" : "; it did make " + join(made_, ", ")));
    const auto workload = std::ranges::find_if(
        objects_, [](const Value& object) { return !pod_sets_of(object).empty(); });
    const auto index =
        workload == objects_.end() ? 0 : static_cast<std::size_t>(workload - objects_.begin());
    if (const auto own = objects_[index]["metadata"]["namespace"].text(); !own.empty())
      cluster_.kube.name_space = own;
    followed_ = is_one_of(objects_[index]["kind"].text(),
                          {"Pod", "Job", "JobSet", "Deployment", "StatefulSet"});
    return id_ = made_[index];
  }

  void adopt(const std::string& id) override {
    if (const auto own = objects_.back()["metadata"]["namespace"].text(); !own.empty())
      cluster_.kube.name_space = own;
    for (const Value& object : objects_)
      made_.push_back(fmt::format("{}/{}", kind_name(object), object["metadata"]["name"].text()));
    id_ = id;
    followed_ = true;
  }

  Result<JobStatus> status() override {
    if (!followed_)
      return failure(id_ + " is of a kind that strata cannot follow", Error::Kind::cut_off);
    const auto workload = cluster_.get({id_}, "");
    if (!workload && contains(workload.error().message, "(NotFound)"))
      return JobStatus{Phase::failed, "Deleted"};
    if (!workload) return pass_on(workload);
    serves_ = !(*workload)["spec"]["replicas"].is_null();
    pods_ = cluster_.get({"pods", selector_of(*workload)}, "").value_or(Value())["items"].items();
    std::ranges::sort(pods_, {}, [](const Value& pod) {
      return std::pair(
          pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"].integer(),
          pod["metadata"]["name"].text());
    });
    auto status = ending_of(*workload);
    if (!status) status = progress_of(*workload);
    for (const Value& pod : pods_) {
      const std::string node(pod["spec"]["nodeName"].text());
      if (!node.empty() && std::ranges::count(status->nodes, node) == 0)
        status->nodes.push_back(node);
      if (status->phase == Phase::failed && !status->exit_code)
        status->exit_code = failure_code_of(pod);
    }
    status->seconds = seconds_together(pods_);
    log_is_due_ = status->phase != Phase::pending;
    return *status;
  }

  // A new call starts from the top, as does one for the pod that replaces a failed one.
  void copy_log(const LogSink& sink) override {
    if (!std::exchange(log_is_due_, false)) return;
    for (const Value& pod : pods_) {
      const bool first = pod["metadata"]["annotations"]["batch.kubernetes.io/job-completion-index"]
                             .integer()
                             .value_or(0) == 0;
      if (serves_ || !first || is_one_of(pod["status"]["phase"].text(), {"Pending", ""})) continue;
      std::uint64_t& copied = copied_[std::string(pod["metadata"]["name"].text())];
      std::uint64_t seen = 0;
      const auto pass_new = [&](std::string_view text) {
        seen += text.size();
        if (seen > copied)
          sink(text.substr(text.size() - std::min<std::uint64_t>(text.size(), seen - copied)));
        copied = std::max(copied, seen);
      };
      run_task({.command = cluster_.kube.command(logs_of(pod, "--follow")), .on_output = pass_new},
               std::numeric_limits<double>::infinity());
    }
  }

  // Pods do not last, so their logs are saved in the folder NAME-logs.
  std::vector<std::string> log_files() override {
    const std::string folder = fmt::format("{}-logs", base_name(id_));
    std::ranges::stable_partition(
        pods_, [](const Value& pod) { return failure_code_of(pod).has_value(); });
    std::vector<std::string> paths;
    for (const Value& pod : std::span(pods_).first(std::min(pods_.size(), kMostPodLogs))) {
      const std::string stem = fmt::format("{}/{}", folder, pod["metadata"]["name"].text());
      for (const auto& [path, text] :
           {std::pair{stem + ".log", cluster_.run(logs_of(pod, "--tail=50000")).out},
            {stem + ".status.json", to_json(pod["status"])}}) {
        if (!text.empty() && !holds_data(path) && make_folder(folder) && write_file(path, text))
          paths.push_back(path);
      }
    }
    return paths;
  }

  std::string fetch_log() override {
    return pods_.empty() ? "" : cluster_.run(logs_of(pods_[0], "--tail=-1")).out;
  }

  std::vector<std::string> cancel_command() const override {
    if (made_.empty()) return {};
    std::vector<std::string> arguments = {"delete", "--cascade=foreground", "--ignore-not-found"};
    std::ranges::copy_if(made_, std::back_inserter(arguments), [&](const std::string& name) {
      return name == id_ ||
             !starts_with_any(name, {"rolebinding", "namespace", "persistentvolume"});
    });
    return cluster_.kube.command(arguments);
  }

 private:
  static std::vector<std::string> logs_of(const Value& pod, const char* option) {
    return {"logs", std::string(pod["metadata"]["name"].text()),
            fmt::format("--container={}", main_container(pod)["name"].text()), option};
  }

  JobStatus progress_of(const Value& workload) const {
    if (to_json(workload["spec"]["suspend"]) == "true\n")
      return {Phase::pending, "Suspended", "its queue has not admitted it yet"};
    if (pods_.empty()) return {Phase::pending, "Pending", last_warning(workload)};
    for (const Value& pod : pods_) {
      const std::string hindrance = hindrance_of(pod);
      if (starts_with_any(hindrance, {"CrashLoopBackOff", "InvalidImageName"}) && serves_)
        return {Phase::failed, "Failed", hindrance};
      if (!hindrance.empty() || pod["status"]["phase"].text() == "Pending")
        return {Phase::pending, "Pending", hindrance};
    }
    return {Phase::running, "Running"};
  }

  // Why no pod was made, as for a quota.
  std::string last_warning(const Value& workload) const {
    const Value events =
        cluster_.get({"events", "--field-selector=type=Warning"}, "").value_or(Value());
    std::string warning;
    for (const Value& event : events["items"].items()) {
      if (event["involvedObject"]["name"].text().starts_with(workload["metadata"]["name"].text()) &&
          event["reason"].text() == "FailedCreate")
        warning = clip(after(event["message"].text(), "forbidden: "), 400);
    }
    return warning;
  }

  KubeObjects manifests_;
  const Catalog& catalog_;
  Cluster cluster_;
  std::vector<Value>& objects_ = manifests_.objects;
  std::vector<std::string> made_;
  std::string id_;
  bool followed_ = false;
  bool serves_ = false;
  bool log_is_due_ = false;
  std::vector<Value> pods_;
  std::map<std::string, std::uint64_t> copied_;  // Of each pod's log.
};

}  // namespace

std::unique_ptr<Scheduler> kubernetes_scheduler(const JobFile& file, const Catalog& catalog,
                                                KubeOptions kube, Platform platform) {
  return std::make_unique<Kubernetes>(file, catalog, Cluster{std::move(kube), std::move(platform)});
}

}  // namespace strata
