#include <fmt/core.h>

#include <memory>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/prometheus_input.h"
#include "cli/sampling.h"
#include "cli/scraped_target.h"
#include "cli/site.h"
#include "cli/top_target.h"
#include "remote/payload.h"
#include "system/screen.h"
#include "system/terminal.h"
#include "top/session.h"

namespace strata {
namespace {

constexpr double kOnceSeconds = 5;

struct TopArguments {
  TopRequest request;
  std::vector<std::string> ids;
  std::vector<std::string> hostlists;
  bool once = false;
  std::string window;
  std::string interval;
  std::string timeout;
  PrometheusInput prometheus;
  Site site;
  Output output;
};

Result<TopRequest> request_of(const TopArguments& arguments) {
  TopRequest request = arguments.request;
  if (arguments.ids.size() + (request.job.empty() ? 0 : 1) > 1) return failure("give one job");
  if (!arguments.ids.empty()) request.job = arguments.ids[0];
  if (!is_one_of(request.reach.via, {"", "ssh", "srun", "kubectl"}))
    return failure(fmt::format("--via takes ssh, srun or kubectl, not \"{}\"", request.reach.via));
  if (!arguments.hostlists.empty()) {
    auto hosts = expand_hostlist(join(arguments.hostlists, ","));
    if (!hosts) return pass_on(hosts);
    request.reach.hosts = std::move(*hosts);
  }
  if (!request.reach.binary.empty()) {
    if (const auto binary = binary_to_bring(request.reach); !binary) return pass_on(binary);
  }
  if (!request.reach.hosts.empty()) return request;  // The root is then theirs.
  return checked_root(request.root).map([&](std::string root) {
    request.root = std::move(root);
    return request;
  });
}

Result<int> run_scraped(const TopArguments& arguments, const TopRequest& request,
                        const Catalog& catalog, const Board::Options& board, bool is_live) {
  bool is_shown = false;
  const auto report = arguments.prometheus.open()
                          .and_then([&](const Prometheus& server) {
                            return choose_scraped_target(server, request);
                          })
                          .and_then([&](ScrapedWatch watch) {
                            watch.board = board;
                            is_shown = is_live && watch.job.is_running;
                            return is_shown
                                       ? watch_scraped_live(watch, catalog, output_terminal().color)
                                       : watch_scraped_once(watch, catalog);
                          });
  if (!report && report.error().kind != Error::Kind::system) return pass_on(report);
  if (!report)
    return arguments.output.deliver({.command = "top", .headline = report.error().message});
  return is_shown && report->result["ended"].is_null() ? kExitPass
                                                       : arguments.output.deliver(*report);
}

Result<int> run(const TopArguments& arguments) {
  const Output& output = arguments.output;
  const bool is_live = !arguments.once && !output.wants_documents() && Screen::is_possible();
  SessionOptions options;
  if (!is_live && !arguments.prometheus.is_given()) options.board.window_seconds = kOnceSeconds;
  for (const auto& checked :
       {output.check_targets(),
        set_seconds("--window", arguments.window, options.board.window_seconds),
        set_seconds("--interval", arguments.interval, options.links.interval_seconds),
        set_seconds("--timeout", arguments.timeout, options.patience_seconds)}) {
    if (!checked) return pass_on(checked);
  }
  const auto site = arguments.site.load();
  auto request = site.and_then([&](auto&&) { return request_of(arguments); });
  if (!request) return pass_on(request);
  request->may_ask = !output.is_json() && Screen::is_possible();
  options.board.waive = [&](Finding& finding) { site->config.waive(finding, site->today); };
  if (arguments.prometheus.is_given())
    return run_scraped(arguments, *request, site->catalog, options.board, is_live);
  const auto target = choose_target(*request);
  if (!target && target.error().kind != Error::Kind::system) return pass_on(target);
  if (!target) return output.deliver({.command = "top", .headline = target.error().message});

  options.links.reach = request->reach;
  options.links.reach.limits.seconds = options.patience_seconds;
  options.links.path = request->root;
  options.board.silence_seconds += 3 * options.links.interval_seconds;
  if (!target->scheduler.empty() && !request->reach.via.empty())
    options.is_running = [&] { return is_still_running(*target, request->reach.kube); };
  if (!is_live) return output.deliver(watch_once(*target, site->catalog, options));
  const Report report = watch_live(*target, site->catalog, options, output_terminal().color);
  // Who quits has seen it all.
  return report.result["ended"].is_null() ? kExitPass : output.deliver(report);
}

}  // namespace

Command top_command() {
  const auto arguments = std::make_shared<TopArguments>();
  TopRequest& request = arguments->request;
  KubeOptions& kube = request.reach.kube;
  Command command{
      .name = "top",
      .summary = "Show where a running job's ranks sit on all its nodes, and judge that",
      .examples =
          "  strata top\n"
          "  strata top --job 4711 --once --window 60\n"
          "  strata top --job 4711 --prometheus http://prometheus:9090\n"
          "  strata top --job jobset/train --namespace team-a",
      .options = {{"ID", "", "The same as --job", &arguments->ids},
                  {"-j,--job", "ID",
                   "The job, or on Kubernetes its workload or pod (your running one)",
                   &request.job},
                  {"--once", "", "Watch for one window, print a report and end", &arguments->once},
                  {"--window", "SECONDS", "The time to judge over (60; with --once, 5)",
                   &arguments->window},
                  {"--interval", "SECONDS", "The time between looks (1)", &arguments->interval},
                  {"--local", "", "Ask no scheduler: this machine, or those of --nodelist",
                   &request.local},
                  {"-w,--nodelist", "HOSTLIST", "Only these nodes of the job",
                   &arguments->hostlists},
                  {"--via", "ssh|srun|kubectl", "How to reach them (as the scheduler does)",
                   &request.reach.via},
                  {"--timeout", "SECONDS", "How long a node may take to answer at first (30)",
                   &arguments->timeout},
                  {"--binary", "FILE", "The strata to bring to the nodes", &request.reach.binary},
                  {"--ssh-config", "FILE", "As ssh -F", &request.reach.ssh_config},
                  {"--selector", "LABELS", "Only these pods, as in kubectl", &kube.selector},
                  {"--namespace", "NAME", "As in kubectl", &kube.name_space},
                  {"--context", "NAME", "As in kubectl", &kube.context},
                  {"--kubeconfig", "FILE", "As in kubectl", &kube.kubeconfig},
                  {"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR", &request.root},
                  arguments->output.strict_option()},
      .run = [arguments] {
        return run(*arguments).or_else([&](const Error& error) -> Result<int> {
          return arguments->output.give_up("top", error);
        });
      }};
  arguments->prometheus.add_options(command.options);
  arguments->site.add_options(command.options);
  arguments->output.add_options(command.options);
  return command;
}

}  // namespace strata
