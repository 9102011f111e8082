#include "collective/exec_test.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "layers/scheduler/formats/pods.h"

namespace strata {
namespace {

using Phase = JobStatus::Phase;

// The test runs detached, so that a dropped connection does not end it and many can run at once.
constexpr const char* kStart =
    R"(("$@" >/var/tmp/test.log 2>&1 </dev/null; echo $? >/var/tmp/test.status) >/dev/null 2>&1 </dev/null &)";

class ExecTest : public Scheduler {
 public:
  ExecTest(WrittenTest test, std::string name, const Catalog& catalog, Cluster cluster)
      : test_(std::move(test)),
        name_(std::move(name)),
        cluster_(std::move(cluster)),
        objects_(
            kubernetes_scheduler({"", test_.text}, catalog, cluster_.kube, cluster_.platform)) {}

  Result<Trial> try_out() override {
    auto trial = objects_->try_out();
    if (trial && cluster_.run({"auth", "can-i", "create", "pods", "--subresource=exec"})
                     .out.starts_with("no"))
      return failure(
          "you may not run `kubectl exec`, which starts this test; ask for a role that may create "
          "pods/exec");
    return trial;
  }
  Result<std::string> submit() override { return objects_->submit(); }
  void adopt(const std::string& id) override { objects_->adopt(id); }

  Result<JobStatus> status() override {
    const auto listed = cluster_.get({"pods", "--selector=app.kubernetes.io/name=" + name_}, "");
    if (!listed) return pass_on(listed);
    JobStatus status{Phase::running, "Running"};
    for (const std::string& name : test_.pods) {
      const auto pod = std::ranges::find((*listed)["items"].items(), name, [](const Value& one) {
        return one["metadata"]["name"].text();
      });
      if (pod == (*listed)["items"].items().end())
        return JobStatus{Phase::failed, "Deleted", "the pod " + name + " is gone"};
      if (is_one_of((*pod)["status"]["phase"].text(), {"Failed", "Succeeded"}) ||
          failure_code_of(*pod))
        return JobStatus{Phase::failed, "Failed", "a container of the pod " + name + " has ended"};
      if (!started_ && condition_of(*pod, "Ready") == nullptr)
        return JobStatus{Phase::pending, "Pending", hindrance_of(*pod)};
      status.nodes.emplace_back((*pod)["spec"]["nodeName"].text());
    }
    if (!started_) return start().map([&] { return status; });
    const TaskOutcome answer = exec({"cat", "/var/tmp/test.status"});
    status.exit_code = parse_integer(before(answer.out, "\n"));
    if (status.exit_code) status.phase = status.exit_code == 0 ? Phase::succeeded : Phase::failed;
    if (status.exit_code) status.state = status.exit_code == 0 ? "Complete" : "Failed";
    return status;
  }

  std::string fetch_log() override {
    return started_ ? exec({"cat", "/var/tmp/test.log"}).out : "";
  }
  void copy_log(const LogSink& /*sink*/) override {}
  std::vector<std::string> log_files() override { return {}; }
  std::vector<std::string> cancel_command() const override { return objects_->cancel_command(); }

 private:
  TaskOutcome exec(std::vector<std::string> command) const {
    command.insert(command.begin(), {"exec", test_.pods[0], "--container=main", "--"});
    return cluster_.run(command);
  }

  Result<void> start() {
    std::vector<std::string> command = {"sh", "-c", kStart, "sh"};
    command.insert(command.end(), test_.start.begin(), test_.start.end());
    const TaskOutcome answer = exec(command);
    started_ = answer.succeeded();
    return started_ ? Result<void>{} : failure("kubectl exec: " + answer.complaint());
  }

  WrittenTest test_;
  std::string name_;
  Cluster cluster_;
  std::unique_ptr<Scheduler> objects_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Scheduler> exec_scheduler(WrittenTest test, const std::string& name,
                                          const Catalog& catalog, Cluster cluster) {
  return std::make_unique<ExecTest>(std::move(test), name, catalog, std::move(cluster));
}

}  // namespace strata
