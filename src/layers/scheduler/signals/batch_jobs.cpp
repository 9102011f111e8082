#include "layers/scheduler/signals/batch_jobs.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/hostlist.h"
#include "base/text.h"
#include "layers/scheduler/formats/slurm_gres.h"
#include "layers/scheduler/probes/slurm_files.h"
#include "system/files.h"
#include "system/process.h"
#include "system/subprocess.h"
#include "system/users.h"

namespace strata {
namespace {

constexpr double kPatienceSeconds = 10;
constexpr int kMostQuestions = 4;
constexpr int kEnvironmentsPerSample = 16;
constexpr std::size_t kMostClaims = 256;
std::atomic<int> open_questions = 0;

std::optional<ControllerRecord> ask_slurm(const std::string& id, const std::string& node) {
  const auto listing = output_of(
      {"squeue", "--noheader", "--states=all", "--jobs=" + id, std::string(kControllerFormat)}, "",
      kPatienceSeconds);
  auto record = record_in_squeue(listing.value_or(""), id);
  if (!record) return std::nullopt;
  // The id of an array, or of a heterogeneous job, lists all its parts.
  const std::string all =
      "\n\n" + output_of({"scontrol", "-d", "show", "job", id}, "", kPatienceSeconds).value_or("");
  const std::string_view own = after(all, fmt::format("\n\nJobId={} ", id));
  record->gpus = gpus_in_job_details(before(own, "\n\nJobId="), node);
  return record;
}

std::optional<ControllerRecord> ask_pbs(const std::string& id) {
  return record_in_qstat(output_of({"qstat", "-f", id}, "", kPatienceSeconds).value_or(""));
}

// In the forms of monitor/attribution.cpp.
std::vector<std::string> slurm_gpu_names(const KernelFiles& files, const std::set<int>& numbers,
                                         const std::string& node) {
  const System system = System::unrecorded(files.root());
  const GresOrder order = order_in_gres_conf(SlurmFiles(system).lines_beside("gres.conf"), node);
  std::vector<std::string> names;
  for (const int number : numbers) {
    if (order.detected) {
      names.push_back(fmt::format("position:{}", number));
    } else if (number < std::ssize(order.minors)) {
      names.push_back(fmt::format("minor:{}", order.minors[static_cast<std::size_t>(number)]));
    } else {
      names.push_back(fmt::format("slurm:{}", number));
    }
  }
  return names;
}

void add_claim(RunningJob& job, std::string_view name) {
  if (job.claimed.size() < kMostClaims && std::ranges::count(job.claimed, name) == 0)
    job.claimed.emplace_back(name);
}

}  // namespace

void BatchIdentity::read_environment(std::string_view environment, RunningJob& job) {
  const auto variable = [&](const char* in_slurm, const char* in_pbs = "") {
    return clip(variable_in(environment, job.scheduler == "slurm" ? in_slurm : in_pbs), 200);
  };
  const auto note = [&](const char* detail, const std::string& value) {
    if (!value.empty()) job.details.try_emplace(detail, value);
  };
  note("name", variable("SLURM_JOB_NAME", "PBS_JOBNAME"));
  if (!job.verified) {
    if (claimed_account_.empty()) claimed_account_ = variable("SLURM_JOB_ACCOUNT", "PBS_ACCOUNT");
    note("partition", variable("SLURM_JOB_PARTITION", "PBS_QUEUE"));
    note("array_job_id", variable("SLURM_ARRAY_JOB_ID", "PBS_ARRAY_ID"));
    note("array_task_id", variable("SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX"));
  }
  if (knows_gpus_) return;
  // Numbers in this variable are the process's own, which begin again under a device cgroup.
  for (const std::string_view name : split(variable_in(environment, "CUDA_VISIBLE_DEVICES"), ',')) {
    if (starts_with_any(name, {"GPU-", "MIG-"})) add_claim(job, clip(name, 100));
  }
  claimed_numbers_.merge(expand_ranges(variable("SLURM_JOB_GPUS")));
  claimed_numbers_.merge(expand_ranges(variable("SLURM_STEP_GPUS")));
  claimed_numbers_.erase(claimed_numbers_.lower_bound(kMostClaims), claimed_numbers_.end());
}

void BatchIdentity::ask(const std::string& node, const RunningJob& job) {
  const bool slurm = job.scheduler == "slurm";
  if (node.empty() || job.id.starts_with('-') || find_program(slurm ? "squeue" : "qstat").empty()) {
    has_failed_ = true;
  } else if (open_questions >= kMostQuestions) {
    return;
  } else {
    std::packaged_task<std::optional<ControllerRecord>()> question([slurm, node, id = job.id] {
      auto record = slurm ? ask_slurm(id, node) : ask_pbs(id);
      --open_questions;
      return record;
    });
    answer_ = question.get_future();
    std::thread(std::move(question)).detach();
    ++open_questions;
  }
  ask_at_ = steady_seconds() + retry_seconds_;
  retry_seconds_ *= 2;
}

void BatchIdentity::await(double steady_deadline) const {
  if (answer_.valid())
    answer_.wait_for(std::chrono::duration<double>(steady_deadline - steady_seconds()));
}

void BatchIdentity::take_answer(KernelFiles& files, const std::string& node, RunningJob& job) {
  if (!answer_.valid() || answer_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  const auto record = answer_.get();
  // Processes of another user are not that job, whatever they are called.
  const bool same_user =
      record && (job.uid.value_or(0) == 0 ||
                 (record->user.empty() ? job.uid == record->uid : job.user == record->user));
  has_failed_ = !same_user;
  if (has_failed_) return;
  job.verified = true;
  job.account = record->account;
  if (record->user.empty()) job.uid = record->uid;
  job.user = record->user.empty() ? name_of_user(record->uid) : record->user;
  std::erase_if(job.details, [](const auto& detail) { return detail.first != "name"; });
  job.details.insert(record->details.begin(), record->details.end());
  knows_gpus_ = record->gpus.has_value();
  if (!knows_gpus_) return;
  job.granted = slurm_gpu_names(files, *record->gpus, node);
  job.claimed.clear();
  claimed_numbers_.clear();
}

void BatchIdentity::update(KernelFiles& files, const ProcessGroup& group, const std::string& node,
                           RunningJob& job) {
  std::optional<unsigned> uid = group.owner.uid;
  for (const JobProcess& process : group.processes) {
    // Slurm's own processes in a job are root's.
    if (!group.owner.uid && uid.value_or(0) == 0 && process.uid) uid = process.uid;
  }
  if (job.uid.value_or(0) == 0 && uid && uid != job.uid && (!job.verified || *uid != 0)) {
    job.uid = uid;
    job.user = name_of_user(*uid);
  }
  take_answer(files, node, job);
  if (!job.verified && !answer_.valid() && steady_seconds() >= ask_at_) ask(node, job);

  const std::size_t numbers = claimed_numbers_.size();
  int budget = kEnvironmentsPerSample;
  for (const JobProcess& process : group.processes) {
    if (process.is_young && process.uid == job.uid && process.stat.name != "slurmstepd" &&
        budget-- > 0)
      read_environment(files.read_once(fmt::format("/proc/{}/environ", process.pid)).value_or(""),
                       job);
  }
  if (claimed_numbers_.size() != numbers) {
    for (const std::string& name : slurm_gpu_names(files, claimed_numbers_, node))
      add_claim(job, name);
  }
  if (has_failed_ && !job.verified) job.account = claimed_account_;
}

}  // namespace strata
