#include "launch/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "base/utf8.h"
#include "launch/relion.h"
#include "launch/writers.h"

namespace strata {
namespace {

constexpr int kMostMpsClients = 48;
constexpr int kMostRanks = 200000;

std::string default_name(const Description& said) {
  std::string_view word = before(before(base_name(said.image), ":"), "@");
  if (!said.command.empty()) word = base_name(said.command[0]);
  const auto script =
      std::ranges::find_if(said.command, [](auto& one) { return one.ends_with(".py"); });
  if (script != said.command.end()) word = base_name(*script);
  if (const auto module = std::ranges::find(said.command, "-m"); said.command.end() - module > 1)
    word = *(module + 1);
  if (said.preset == "relion") word = "relion";
  std::string name;
  for (const char c : before(word, ".").substr(0, 30)) {
    if (is_alpha(c) || (!name.empty() && (is_digit(c) || name.back() != '-')))
      name += is_alnum(c) ? to_lower(c) : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "job" : name;
}

bool is_valid_text(std::string_view text) {
  while (!text.empty() && text[0] != '\0' && first_character(text).bytes > 0)
    text.remove_prefix(first_character(text).bytes);
  return text.empty();
}

Result<void> settle_command(Description& said) {
  for (const auto* lines :
       {&said.command, &said.setup, &said.environment, &said.mounts, &said.grants}) {
    if (!std::ranges::all_of(*lines, is_valid_text) || !is_valid_text(said.image))
      return failure("the description holds a NUL, or bytes that are not UTF-8");
  }
  const bool image_runs = said.scheduler == "kubernetes" && said.preset == "plain" &&
                          said.setup.empty() && said.mps != true && !said.ranks_per_gpu &&
                          !said.ranks_per_node;
  if (said.command.empty()) {
    if (image_runs) return {};
    return failure(
        "there is no command; give it after --, as in `-- python train.py`, or as `command:`");
  }
  for (const std::string& word : said.command) {
    if (starts_with_any(word, {"\u2014", "\u2013"}) && word.size() > 3 && is_alpha(word[3]))
      return failure(
          fmt::format("\"{}\" starts with a typographic dash; type -- or - in its place", word));
  }
  const std::string program = said.command[0];
  if (said.preset == "relion") return {};
  const std::string_view name = base_name(program);
  if (is_one_of(name, {"srun", "mpirun", "mpiexec"}) &&
      (said.preset != "plain" || said.scheduler == "slurm"))
    return failure(
        fmt::format("strata adds the launcher itself; give the command without {} and its options, "
                    "and --preset mpi for an MPI program",
                    name));
  if (is_one_of(name, {"torchrun", "accelerate", "deepspeed"}) && said.preset != "plain")
    return failure(fmt::format("{} starts ranks, and so does --preset {}; leave one of them out",
                               name, said.preset));
  if (program.ends_with(".py") || (program == "-m" && said.preset != "plain")) {
    said.command.insert(said.command.begin(), "python3");
  } else if (program.empty() || program[0] == '-' || contains(program, "=") ||
             (contains(program, " ") && !contains(before(program, " "), "/"))) {
    return failure(fmt::format(
        "\"{}\" is not a program; give the command as separate words, and variables with --env",
        clip(program, 60)));
  }
  return {};
}

void settle_container(Description& said) {
  if (said.image.empty() || said.scheduler == "kubernetes") return;
  if (said.container.empty())
    said.container =
        said.image.ends_with(".sqsh") || contains(said.image, "#") ? "pyxis" : "apptainer";
  const bool registry = contains(said.image, ":") && !contains(said.image, "://") &&
                        !starts_with_any(said.image, {"/", "."});
  if (said.container == "apptainer" && registry) said.image.insert(0, "docker://");
}

Result<void> check_combination(const Job& job) {
  const Description& said = job.said;
  const bool batch = said.scheduler != "kubernetes";
  const int sharing =
      job.gpus() > 0 && job.plan.demand.gpu_for_each ? job.workers() / job.gpus() : 1;
  const std::initializer_list<std::pair<bool, std::string>> mistakes = {
      {job.has_mps() && (job.gpus() == 0 || said.vendor == "amd"), "--mps needs NVIDIA GPUs"},
      {job.has_mps() && sharing > kMostMpsClients,
       fmt::format("MPS serves at most {} ranks on a GPU, and these are {}", kMostMpsClients,
                   sharing)},
      {sharing > 1 && is_one_of(said.preset, {"torchrun", "jax"}),
       fmt::format("--preset {} takes one rank for each GPU, since NCCL refuses two on one",
                   said.preset)},
      {batch && said.image.empty() && (!said.container.empty() || !said.mounts.empty()),
       "--container and --mount need --image"},
      {std::ranges::any_of(said.directives,
                           [](const std::string& one) {
                             return starts_with_any(
                                 one, {"--nodes", "--ntasks=", "--ntasks-per-node", "--gpus",
                                       "--cpus-per-task", "--gres=gpu", "-N", "-l select"});
                           }),
       "the plan decides the nodes, ranks, GPUs and CPUs, so --directive cannot"},
      {said.image.starts_with('-'), "--image takes the name of an image"},
      {batch && said.container == "pyxis" && said.scheduler != "slurm",
       "Pyxis is part of Slurm; use --container apptainer"},
      {batch && said.container == "docker" && job.uses_mpi(),
       "MPI ranks in Docker cannot reach their launcher; use --container apptainer or pyxis"},
      {said.mebibytes && job.shape.mebibytes && said.mebibytes > job.shape.mebibytes,
       fmt::format("--mem is {}, but a node has {}, by {}",
                   memory_size(said.mebibytes.value_or(0), "G", "M"),
                   memory_size(job.shape.mebibytes.value_or(0), "G", "M"), job.shape.source)}};
  for (const auto& [made, message] : mistakes) {
    if (made) return failure(message);
  }
  return {};
}

Result<Demand> demand_of(const Description& said, const NodeShape& shape) {
  Demand demand{
      .nodes = said.nodes.value_or(1), .leader = said.preset == "relion", .threads = said.threads};
  demand.gpus = said.gpus_per_node.value_or(
      shape.described && shape.gpus ? std::max(static_cast<int>(shape.gpus->size()), 1) : 1);
  const bool counted_out = said.ranks_per_gpu || said.ranks_per_node;
  demand.gpu_for_each = counted_out || (said.preset != "plain" &&
                                        (said.preset != "jax" || said.scheduler != "kubernetes"));
  if (demand.gpus == 0) {
    if (said.ranks_per_gpu) return failure("--ranks-per-gpu needs GPUs; use --ranks-per-node");
    demand.workers = said.ranks_per_node.value_or(demand.leader ? 2 : 1);
    return demand;
  }
  demand.workers = said.ranks_per_node.value_or(
      demand.gpu_for_each ? demand.gpus * said.ranks_per_gpu.value_or(1) : 1);
  if (demand.workers == 1 && demand.gpus > 1 && !said.ranks_per_gpu && !demand.leader &&
      said.preset != "torchrun")
    demand.gpu_for_each = false;
  if (demand.gpu_for_each &&
      (demand.workers % demand.gpus != 0 ||
       (said.ranks_per_gpu && demand.workers != demand.gpus * *said.ranks_per_gpu))) {
    return failure(
        fmt::format("{} on a node do not make {} on each of {}", counted(demand.workers, "rank"),
                    said.ranks_per_gpu ? std::to_string(*said.ranks_per_gpu) : "the same number",
                    counted(demand.gpus, "GPU")));
  }
  if (!counted_out && demand.leader && demand.nodes * demand.workers % 2 == 1 &&
      splits_halves(said.command))
    demand.workers *= 2;
  return demand;
}

void note_left_out(Job& job) {
  const Description& said = job.said;
  const bool slurm = said.scheduler == "slurm";
  const bool pbs = said.scheduler == "pbs";
  const bool batch = said.scheduler != "kubernetes";
  const std::initializer_list<std::pair<const char*, bool>> keys = {
      {"account", !batch && !said.account.empty()},
      {"partition", !batch && !said.partition.empty()},
      {"queue", slurm && !said.queue.empty() && !said.partition.empty()},
      {"qos", pbs && !said.qos.empty()},
      {"constraint", !slurm && !said.constraint.empty() && !contains(said.constraint, "=")},
      {"exclude", pbs && !said.exclude.empty()},
      {"gpu-type", !slurm && !said.gpu_type.empty()},
      {"module", !batch && !said.modules.empty()},
      {"directive", !batch && !said.directives.empty()},
      {"container", !batch && !said.container.empty()},
      {"workload", batch && !said.workload.empty()},
      {"replicas", batch && said.replicas},
      {"namespace", batch && !said.name_space.empty()},
      {"flex-start", batch && said.flex_start == true},
      {"grant", batch && !said.grants.empty()}};
  for (const auto& [key, left_out] : keys) {
    if (left_out)
      job.notes.push_back(
          fmt::format("--{} means nothing for {}, and is left out", key, said.scheduler));
  }
  if (batch && !job.platform.credentials.empty())
    job.notes.push_back(
        fmt::format("{} is a Kubernetes platform, so only its node's shape is used", said.profile));
  if (std::ranges::any_of(said.command,
                          [](const std::string& word) { return word.starts_with("~/"); }) ||
      said.scratch.find_first_of("~$") != std::string::npos)
    job.notes.emplace_back(
        "no shell reads these paths, so ~ and variables in them stay as they are");
  if (said.preset != "relion" && !said.scratch.empty())
    job.notes.emplace_back("--scratch is for --preset relion, and is left out");
}

}  // namespace

std::string Job::summary() const {
  const std::string ranks = plan.leader
                                ? fmt::format("{} (a leader and {})", counted(plan.ranks(), "rank"),
                                              counted(plan.ranks() - 1, "worker"))
                                : counted(plan.ranks(), "rank");
  const int sharing = gpus() > 0 ? workers() / gpus() : 0;
  return fmt::format("{} of {} on {} {}{}", ranks, counted(plan.threads, "thread"),
                     counted(nodes(), "node"),
                     gpus() == 0 ? "without GPUs" : "of " + counted(gpus(), "GPU"),
                     sharing > 1 ? fmt::format(", {} on each GPU", sharing) : "");
}

Result<Job> plan_job(Description said, std::span<const NodeShape> shapes, Platform platform) {
  if (said.preset.empty()) said.preset = "plain";
  if (said.mpi.empty()) said.mpi = "openmpi";
  if (said.name.empty()) said.name = default_name(said);
  if (said.scheduler == "slurm" && said.partition.empty())
    said.partition = std::exchange(said.queue, "");
  if (const auto named =
          std::ssize(expand_hostlist(said.nodelist).value_or(std::vector<std::string>{}));
      named > 0) {
    if (said.nodes && said.nodes != named)
      return failure(fmt::format("--nodes is {}, but --nodelist names {}", *said.nodes, named));
    said.nodes = static_cast<int>(named);
  }
  settle_container(said);
  auto settled = settle_command(said);
  if (settled && said.preset == "relion") settled = settle_relion(said);
  if (!settled) return pass_on(settled);

  Job job{.said = std::move(said), .platform = std::move(platform)};
  Result<Plan> plan;
  for (std::size_t i = 0; i == 0 || (!plan && i < shapes.size()); ++i) {
    if (!shapes.empty()) job.shape = shapes[i];
    plan = demand_of(job.said, job.shape).and_then([&](const Demand& demand) {
      return make_plan(demand, job.shape);
    });
  }
  if (!plan) return pass_on(plan);
  job.plan = std::move(*plan);
  // The kubelet gives a container its cores.
  job.plan.pinned &= job.said.scheduler != "kubernetes";
  if (job.said.vendor.empty())
    job.said.vendor = job.shape.vendor.empty() ? "nvidia" : job.shape.vendor;
  note_left_out(job);
  if (std::int64_t{job.nodes()} * job.workers() > kMostRanks)
    return failure(fmt::format("{} x {} is past the limit of {} ranks",
                               counted(job.nodes(), "node"), counted(job.workers(), "rank"),
                               kMostRanks));
  return check_combination(job).and_then([&] { return check_relion_ranks(job); }).map([&] {
    return std::move(job);
  });
}

Result<std::string> write_job(const Job& job) {
  if (job.said.scheduler == "kubernetes") return write_manifests(job);
  if (job.said.scheduler == "ssh") return write_ssh_script(job);
  return job.said.scheduler == "slurm" ? write_slurm_script(job) : write_pbs_script(job);
}

void send_output_to(const std::string& path, Description& said) {
  std::erase_if(said.directives, [](const std::string& one) {
    return starts_with_any(one, {"--output", "-o", "--error", "-e"});
  });
  if (said.scheduler == "slurm")
    said.directives.push_back(fmt::format("--output=\"{}\"", replace_all(path, "%", "%%")));
  if (said.scheduler == "pbs") said.directives.push_back(fmt::format("-o \"{}\"", path));
}

}  // namespace strata
