#include "diagnose/diagnose.h"

#include <fmt/core.h>

#include <memory>
#include <utility>

#include "base/number.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/prometheus_input.h"
#include "cli/scraped_target.h"
#include "cli/site.h"
#include "cli/top_target.h"
#include "inquest/dossier.h"
#include "inquest/scraped_inquest.h"
#include "system/files.h"

namespace strata {
namespace {

struct DiagnoseArguments {
  Input input;
  std::vector<std::string> others;
  std::string job;
  std::string bundle;
  std::string window;
  std::string timeout;
  InquestOptions inquest;
  PrometheusInput prometheus;
  Site site;
  Output output;
};

Result<void> check_options(DiagnoseArguments& arguments) {
  InquestOptions& inquest = arguments.inquest;
  inquest.reach.limits.seconds = 60;
  if (arguments.job.starts_with('-')) return failure("--job takes a job's id");
  if (!is_one_of(inquest.reach.via, {"", "ssh", "srun", "kubectl"}))
    return failure(fmt::format("--via takes ssh, srun or kubectl, not \"{}\"", inquest.reach.via));
  if (arguments.job.empty() && !(arguments.bundle + arguments.window + inquest.reach.via).empty())
    return failure("--save, --window and --via go with --job");
  if (arguments.job.empty() && arguments.prometheus.is_given())
    return failure("--prometheus goes with --job");
  if (const auto& paths = arguments.input.paths(); arguments.job.empty()) {
    if (paths.empty())
      return failure(
          "give --job ID for a job of Slurm, PBS or Kubernetes, or name a file, a folder or an "
          "archive, or - for standard input");
    if (paths.size() == 1 && parse_integer(paths[0]) && !find_files(paths[0]))
      return failure(fmt::format("there is no file {0}; for the job, give --job {0}", paths[0]));
  }
  if (holds_data(arguments.bundle) && !arguments.output.is_forced())
    return failure(arguments.bundle + " exists; --force replaces it");
  return set_seconds("--window", arguments.window, inquest.look_seconds)
      .and_then(
          [&] { return set_seconds("--timeout", arguments.timeout, inquest.reach.limits.seconds); })
      .and_then([&] { return arguments.output.check_targets(); });
}

// A batch job's id starts with a digit.
Result<JobRecord> find_job(DiagnoseArguments& arguments, const Catalog& catalog) {
  Reach& reach = arguments.inquest.reach;
  if (is_digit(arguments.job[0]) && reach.via != "kubectl")
    return find_job_record(arguments.job, catalog);
  TopRequest request{.job = arguments.job, .reach = reach};
  return choose_target(request).map([&](Target target) {
    reach = request.reach;
    return record_of_pods(std::move(target), reach.kube);
  });
}

Result<Report> diagnose_dossier(DiagnoseArguments& arguments, const JobRecord& job, Dossier dossier,
                                const Catalog& catalog, DiagnosisOptions options) {
  const std::vector<std::string>& named = arguments.input.paths();
  dossier.paths.insert(dossier.paths.end(), named.begin(), named.end());
  auto evidence = arguments.input.read(options_for_diagnosis(), dossier.paths, dossier.fetched);
  if (!evidence) return pass_on(evidence);
  add_job_to_evidence(*evidence, job, dossier);
  options.is_running = !job.status.ended();
  Report report = diagnose(std::move(*evidence), catalog, std::move(options));
  if (arguments.bundle.empty()) return report;
  const std::string folder = "job-" + replace_all(arguments.job, "/", "-");
  const auto saved = write_file(arguments.bundle, bundle_of(dossier, folder, report.skipped));
  if (!saved) return failure(fmt::format("{}: {}", arguments.bundle, saved.error().message));
  report.paragraphs.push_back({"Saved", arguments.bundle});
  return report;
}

Result<Report> no_verdict_for(const Error& error) {
  if (error.kind != Error::Kind::system) return tl::unexpected(error);
  return Report{.command = "diagnose", .headline = error.message};
}

Result<Report> diagnose_job(DiagnoseArguments& arguments, const Catalog& catalog,
                            DiagnosisOptions options) {
  const auto job = find_job(arguments, catalog);
  if (!job) return no_verdict_for(job.error());
  Result<Report> report =
      Report{.command = "diagnose",
             .headline = fmt::format(
                 "Job {} has not started{}; `strata queue` tells why jobs wait", arguments.job,
                 job->status.reason.empty() ? "" : " (" + job->status.reason + ")")};
  if (job->status.phase != JobStatus::Phase::pending) {
    report = diagnose_dossier(arguments, *job, collect_dossier(*job, arguments.inquest), catalog,
                              std::move(options));
  }
  if (report) add_job_record(*report, *job);
  return report;
}

Result<Report> diagnose_scraped_job(DiagnoseArguments& arguments, const Catalog& catalog,
                                    DiagnosisOptions options) {
  const auto server = arguments.prometheus.open();
  if (!server) return pass_on(server);
  std::optional<JobRecord> record;
  if (is_digit(arguments.job[0])) {
    auto found = find_job_record(arguments.job, catalog);
    if (found && found->status.phase != JobStatus::Phase::pending) record = std::move(*found);
  }
  auto inquest = ask_server(*server, scraped_id_of(arguments.job, arguments.inquest.reach.kube),
                            std::move(record));
  if (!inquest) return no_verdict_for(inquest.error());
  auto report =
      diagnose_dossier(arguments, inquest->record, collect_dossier(*inquest, arguments.inquest),
                       catalog, std::move(options));
  if (report) add_scraped_job(*report, *inquest);
  return report;
}

Result<Report> answer(DiagnoseArguments& arguments) {
  const auto site = check_options(arguments).and_then([&] { return arguments.site.load(); });
  if (!site) return pass_on(site);
  DiagnosisOptions options{[&](Finding& warning) { site->config.waive(warning, site->today); }};
  if (!arguments.others.empty()) {
    auto other = arguments.input.read(options_for_diagnosis(), arguments.others);
    if (!other) return pass_on(other);
    options.other = std::move(*other);
  }
  if (arguments.prometheus.is_given())
    return diagnose_scraped_job(arguments, site->catalog, std::move(options));
  if (!arguments.job.empty()) return diagnose_job(arguments, site->catalog, std::move(options));
  return arguments.input.read(options_for_diagnosis()).map([&](Evidence evidence) {
    return diagnose(std::move(evidence), site->catalog, std::move(options));
  });
}

Result<int> run(DiagnoseArguments& arguments) {
  const auto report = answer(arguments);
  if (!report) return arguments.output.give_up("diagnose", report.error());
  return arguments.output.deliver(*report);
}

}  // namespace

Command diagnose_command() {
  const auto arguments = std::make_shared<DiagnoseArguments>();
  Reach& reach = arguments->inquest.reach;
  Command command{.name = "diagnose",
                  .summary = "Say what broke, hangs or slows a job, in which layer, and what to do",
                  .examples =
                      "  strata diagnose --job 4711 --save ticket.tar.gz\n"
                      "  strata diagnose --job 4711 --prometheus http://prometheus:9090\n"
                      "  strata diagnose logs/ gpu017.dmesg --html report.html\n"
                      "  strata diagnose strata-4711 --compare strata-4650",
                  .run = [arguments] { return run(*arguments); }};
  arguments->input.add_options(command.options);
  command.options.insert(
      command.options.end(),
      {{"--compare", "PATH", "The files of a quicker run, to say why this one is slower",
        &arguments->others},
       {"-j,--job", "ID", "Gather the evidence of this job, from its scheduler and nodes",
        &arguments->job},
       {"--save", "FILE", "Also put that evidence in a .tar.gz", &arguments->bundle},
       {"--window", "SECONDS", "How long to watch a running job (5)", &arguments->window},
       {"--via", "ssh|srun|kubectl", "How to reach its nodes (as the scheduler does)", &reach.via},
       {"--timeout", "SECONDS", "How long a node may take beyond the window (60)",
        &arguments->timeout},
       {"--agent-socket", "PATH", "Of the agents there (/var/lib/strata/agent.sock)",
        &arguments->inquest.agent_socket},
       {"--binary", "FILE", "The strata to bring to the nodes", &reach.binary},
       {"--ssh-config", "FILE", "As ssh -F", &reach.ssh_config},
       {"--namespace", "NAME", "As in kubectl", &reach.kube.name_space},
       {"--context", "NAME", "As in kubectl", &reach.kube.context},
       {"--kubeconfig", "FILE", "As in kubectl", &reach.kube.kubeconfig}});
  arguments->prometheus.add_options(command.options);
  arguments->output.add_options(command.options);
  command.options.push_back(arguments->output.strict_option());
  arguments->site.add_options(command.options);
  return command;
}

}  // namespace strata
