#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "accept/acceptance.h"
#include "accept/acceptance_report.h"
#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "cli/site.h"
#include "system/files.h"

namespace strata {
namespace {

struct AcceptArguments {
  AcceptancePlan plan;
  ReachInput reach;
  Site site;
  Output output;
  std::string from;
  std::string time = "30m";
  std::string queue_timeout = "1h";
  std::string duration;
  std::string nodes;
  std::string tests;
  std::string partition;
  std::string account;
  std::vector<std::string> skip;
  bool flex_start = false;
};

// A bare number would be minutes to Slurm and seconds to the other options.
Result<void> set_time(double& seconds, const std::string& text) {
  seconds = parse_integer(text) ? 0 : static_cast<double>(parse_time_limit(text).value_or(0));
  if (seconds > 0) return {};
  return failure(fmt::format("--time takes a time such as 30m or 2h, not \"{}\"", text));
}

Result<void> set_skipped(const AcceptArguments& given, AcceptancePlan& plan) {
  for (const std::string& list : given.skip) {
    for (const std::string_view name : split(list, ',')) {
      if (!is_one_of(trim(name), {"audit", "fabric", "gpu", "network", "storage", "nccl"}))
        return failure(fmt::format(
            "--skip takes audit, fabric, gpu, network, storage or nccl, not \"{}\"", name));
      plan.skipped_steps.emplace_back(trim(name));
    }
  }
  return {};
}

Result<void> set_flex_start(const AcceptArguments& given, AcceptancePlan& plan) {
  if (!given.flex_start)
    return given.nodes.empty() ? Result<void>()
                               : failure("--nodes goes with --flex-start; name nodes with -w");
  if (plan.profile.kubernetes.flex_start_queue.empty())
    return failure("--flex-start needs a GKE profile, such as gke-a4");
  if (!plan.reach.hosts.empty() || !plan.reach.kube.selector.empty())
    return failure("--flex-start makes its own nodes; say how many with --nodes");
  plan.reach.via = "kubectl";
  plan.flex_start_nodes = given.nodes.empty() ? 2 : parse_integer(given.nodes).value_or(0);
  if (plan.flex_start_nodes < 1) return failure("--nodes takes a whole number from 1");
  return {};
}

// What would otherwise show only when its step is reached.
Result<void> check_early(const AcceptancePlan& plan) {
  if (plan.duration_seconds > plan.seconds / 2)
    return failure("--duration leaves no room in --time for the other steps");
  if (plan.reach.via.empty() && !plan.storage_folder.empty() && !is_folder(plan.storage_folder))
    return failure(fmt::format("--storage-dir: {} is no folder", plan.storage_folder));
  const Command nccl = nccl_run_command();
  for (const std::string& word : plan.nccl_arguments) {
    const auto is_it = [&](const Option& one) {
      return std::ranges::count(split(one.name, ','), before(word, "=")) > 0;
    };
    if (word.starts_with("--") && std::ranges::none_of(nccl.options, is_it))
      return failure(fmt::format("`nccl run` has no option {}", word));
  }
  return {};
}

// mpirun starts ssh itself. These are the variables of Open MPI 4 and 5, and of MPICH.
void pass_ssh_config(const std::string& path) {
  const std::string arguments = "-F " + absolute_path(path);
  for (const char* name :
       {"OMPI_MCA_plm_rsh_args", "PRTE_MCA_plm_ssh_args", "HYDRA_LAUNCHER_EXTRA_ARGS"})
    setenv(name, arguments.c_str(), 0);
  for (const char* name : {"OMPI_MCA_plm_rsh_no_tree_spawn", "PRTE_MCA_plm_ssh_no_tree_spawn"})
    setenv(name, "1", 0);
}

Result<AcceptancePlan> plan_of(const AcceptArguments& given) {
  const auto site = given.site.load();
  if (!site) return pass_on(site);
  if (!site->profile)
    return failure("say what was promised with --profile, such as hgx-h100 or a file of yours");
  auto reach = given.reach.reach();
  if (!reach) return pass_on(reach);
  AcceptancePlan plan = given.plan;
  plan.profile = *site->profile;
  plan.reach = std::move(*reach);
  plan.site_arguments = given.site.arguments();
  if (plan.folder.empty())
    plan.folder =
        "accept-" + replace_all(to_iso(from_epoch(seconds_since_1970())).substr(0, 19), ":", "");
  if (!given.tests.empty()) plan.nccl_arguments.push_back("--tests=" + given.tests);
  for (const auto& [option, variable, value] :
       {std::tuple("--partition=", "SLURM_PARTITION", given.partition),
        std::tuple("--account=", "SLURM_ACCOUNT", given.account)}) {
    if (value.empty()) continue;
    plan.nccl_arguments.push_back(option + value);
    setenv(variable, value.c_str(), 1);
  }
  for (const auto& set :
       {set_time(plan.seconds, given.time),
        set_seconds("--queue-timeout", given.queue_timeout, plan.queue_seconds, 1, kYearSeconds),
        given.duration.empty()
            ? Result<void>()
            : set_seconds("--duration", given.duration, plan.duration_seconds.emplace(), 0.1, 3600),
        set_skipped(given, plan), set_flex_start(given, plan)}) {
    if (!set) return pass_on(set);
  }
  if (!plan.reach.ssh_config.empty()) pass_ssh_config(plan.reach.ssh_config);
  return check_early(plan).map([&] { return plan; });
}

Result<AcceptanceRecord> record_of(const AcceptArguments& given, std::string& folder) {
  if (!given.from.empty()) {
    if (!given.site.arguments().empty() || !given.plan.folder.empty())
      return failure(
          "--from gives the report as it was judged, so it takes no profile or --output");
    folder = given.from;
    auto record = load_record(folder);
    // The folder may be someone else's.
    if (record) std::ignore = write_acceptance(folder, *record, true);
    return record;
  }
  auto plan = plan_of(given);
  if (!plan) return pass_on(plan);
  folder = plan->folder;
  return run_acceptance(std::move(*plan));
}

Result<int> run(const AcceptArguments& given) {
  const Output& output = given.output;
  std::string folder;
  const auto record = output.check_targets().and_then([&] { return record_of(given, folder); });
  if (!record && record.error().kind == Error::Kind::system)
    return output.deliver({.command = "accept", .headline = "Not run: " + record.error().message});
  if (!record) return output.give_up("accept", record.error());
  Report report = describe_acceptance(*record, output.wants_documents());
  const bool is_here = given.from.empty() && !given.flex_start && given.reach.reach()->via.empty();
  if (is_here && report.verdict == Verdict::fail)
    report.paragraphs.push_back({"Mind",
                                 "Only this machine was tested. Name other nodes with -w, or on "
                                 "Kubernetes with --selector."});
  report.paragraphs.push_back({"Report", folder + "/report.html"});
  report.result.add("folder", folder);
  return output.deliver(report);
}

}  // namespace

Command accept_command() {
  const auto given = std::make_shared<AcceptArguments>();
  AcceptancePlan& plan = given->plan;
  Command command{
      .name = "accept",
      .summary = "Test whether a cluster is what was promised, and write the report",
      .examples =
          "  strata accept --profile hgx-h100 -w 'gpu[001-032]' --storage-dir /scratch/me\n"
          "  strata accept --profile gke-a4 --selector cloud.google.com/gke-nodepool=a4 --image "
          "IMAGE --storage-dir pvc:data\n"
          "  strata accept --from accept-2026-12-01T080000",
      .options =
          {given->site.profile_option(),
           {"-o,--output", "DIR", "For the report and the raw data (accept-TIME)", &plan.folder},
           {"--from", "DIR", "Make the report of such a folder again", &given->from},
           {"--time", "TIME", "For all steps together (30m)", &given->time},
           {"--duration", "SECONDS", "Of each measurement (a share of --time)", &given->duration},
           {"--storage-dir", "DIR", "The folder to test; on Kubernetes also pvc:NAME",
            &plan.storage_folder},
           {"--size", "SIZE", "Of each node's files there (16G)", &plan.storage_size},
           {"--cublas", "PATH", "The library, if it is not found", &plan.cublas},
           {"--tests", "DIR", "The folder of nccl-tests' programs", &given->tests},
           {"--skip", "audit|fabric|gpu|network|storage|nccl", "Steps to leave out", &given->skip},
           {"--partition", "NAME", "Slurm's partition", &given->partition},
           {"--account", "NAME", "Slurm's account", &given->account},
           {"--flex-start", "", "Wait for GKE's flex-start nodes", &given->flex_start},
           {"--nodes", "N", "How many of those (2)", &given->nodes},
           {"--queue-timeout", "SECONDS", "How long to wait for them (1h)", &given->queue_timeout},
           {"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR", &plan.root},
           {"--", "", "", &plan.nccl_arguments},
           given->output.strict_option()},
      .run = [given] { return run(*given); }};
  given->reach.add_options(command.options);
  given->output.add_options(command.options);
  given->site.add_options(command.options);
  return command;
}

}  // namespace strata
