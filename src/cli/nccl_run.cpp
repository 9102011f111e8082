#include <fmt/core.h>

#include <memory>

#include "base/number.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/nccl_input.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "collective/run.h"
#include "system/files.h"

namespace strata {
namespace {

struct NcclRunArguments {
  TestInput input;
  YardstickInput yardsticks;
  Output output;
  RunPlan plan;
  std::string rounds;
  std::string passes = "1";
  std::string timeout = "600";
  std::string queue_timeout = "1h";
};

Result<Report> run_and_judge(const NcclRunArguments& arguments, const Expectations& site) {
  RunPlan plan = arguments.plan;
  plan.passes = parse_integer(arguments.passes).value_or(0);
  if (plan.passes < 1 || plan.passes > 50)
    return failure("--passes takes a whole number from 1 to 50");
  plan.rounds = arguments.rounds.empty() ? plan.rounds + plan.passes - 1
                                         : parse_integer(arguments.rounds).value_or(0);
  if (plan.rounds < 2 || plan.rounds > 100)
    return failure("--rounds takes a whole number from 2 to 100");
  if (plan.shown_folder.empty())
    plan.shown_folder =
        "nccl-" + replace_all(to_iso(from_epoch(seconds_since_1970())).substr(0, 19), ":", "");
  double test_seconds = 0;
  double queue_seconds = 0;
  for (const auto& set :
       {set_seconds("--timeout", arguments.timeout, test_seconds, 1, kYearSeconds),
        set_seconds("--queue-timeout", arguments.queue_timeout, queue_seconds, 1, kYearSeconds)}) {
    if (!set) return pass_on(set);
  }
  const auto standards = arguments.yardsticks.standards(site, arguments.input.algorithm());
  auto settings = standards.and_then([&](auto&&) { return arguments.input.settings(site); });
  if (!settings) return pass_on(settings);
  const RunOptions options{absolute_path(plan.shown_folder), test_seconds, queue_seconds,
                           arguments.input.job().kube(settings->job),
                           [](std::string_view news) { print_notes({std::string(news)}); }};
  return run_tests(std::move(*settings), plan, options, *standards);
}

Result<int> run(const NcclRunArguments& arguments) {
  const auto site =
      arguments.output.check_targets().and_then([&] { return arguments.input.load_site(); });
  auto report =
      site.and_then([&](const Expectations& known) { return run_and_judge(arguments, known); });
  if (!report) return arguments.output.give_up("nccl run", report.error());
  apply_waivers(*report, *site);
  return arguments.output.deliver(*report);
}

}  // namespace

Command nccl_run_command() {
  const auto arguments = std::make_shared<NcclRunArguments>();
  Command command{
      .name = "nccl run",
      .summary = "Run an NCCL test and judge it, or search for the bad nodes",
      .examples =
          "  strata nccl run --profile gke-a4 --nodes 2\n"
          "  strata nccl run --for slurm --isolate -w 'gpu[001-064]' --tests ~/nccl-tests/build\n"
          "  strata nccl run --via ssh -w a,b --gpus-per-node 8 --nics 8x400",
      .options =
          {{"--isolate", "", "Find the bad nodes: each alone, in pairs, then against good ones",
            &arguments->plan.isolate},
           {"--passes", "N", "Pair tests that each node must pass; more find rarer faults (1)",
            &arguments->passes},
           {"--rounds", "N", "The most rounds of that search (5 more than --passes)",
            &arguments->rounds},
           {"-o,--output", "DIR", "For the logs; a search that was begun there goes on (nccl-TIME)",
            &arguments->plan.shown_folder},
           {"--timeout", "SECONDS", "How long a test may run before it counts as hung (600)",
            &arguments->timeout},
           {"--queue-timeout", "SECONDS", "How long it may wait to start (1h)",
            &arguments->queue_timeout},
           {"--dry-run", "", "Ask the scheduler, and start nothing", &arguments->plan.dry_run},
           arguments->output.strict_option()},
      .run = [arguments] { return run(*arguments); }};
  arguments->input.add_options(command.options);
  arguments->yardsticks.add_options(command.options);
  arguments->output.add_options(command.options);
  return command;
}

}  // namespace strata
