#include <memory>

#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "cli/site.h"
#include "gauge/network_run.h"

namespace strata {
namespace {

struct BenchNetworkArguments {
  ReachInput reach;
  Site site;
  Output output;
  NetworkBench bench;
  std::string duration = "2";
  std::string port = std::to_string(kMeetingPort);
};

Result<Report> measure(const BenchNetworkArguments& arguments) {
  NetworkBench bench = arguments.bench;
  double port = 0;
  const auto site =
      set_seconds("--duration", arguments.duration, bench.seconds, 0.01, 3600)
          .and_then([&] { return set_number("--port", arguments.port, port, 1024, 65534); })
          .and_then([&] { return arguments.output.check_targets(); })
          .and_then([&] { return arguments.site.load(); });
  if (!site) return pass_on(site);
  const auto reach = arguments.reach.reach();
  if (!reach) return pass_on(reach);
  bench.reach = *reach;
  bench.port = static_cast<std::uint16_t>(port);
  bench.choice.profile = site->profile ? &*site->profile : nullptr;
  bench.choice.tcp |= !bench.choice.interface.empty();
  return measure_network(bench).map([&](const NetworkTrial& trial) {
    Report report = judge_network(trial, site->catalog, bench.choice.profile);
    apply_waivers(report, *site);
    if (report.verdict != Verdict::fail && !report.skipped.empty())
      report.verdict = Verdict::unknown;
    return report;
  });
}

}  // namespace

Command bench_network_command() {
  const auto arguments = std::make_shared<BenchNetworkArguments>();
  NetworkBench& bench = arguments->bench;
  Command command{
      .name = "bench network",
      .summary = "Measure bandwidth and latency between nodes, on each rail",
      .examples =
          "  strata bench network -w 'gpu[001-016]'\n"
          "  strata bench network --via srun --profile gke-a4 --html network.html\n"
          "  strata bench network --selector pool=gpu --image IMAGE-WITH-PERFTEST",
      .options = {{"--duration", "SECONDS", "Of one measurement, rounded up to whole seconds (2)",
                   &arguments->duration},
                  {"--tcp", "", "Measure TCP even where there is RDMA", &bench.choice.tcp},
                  {"--interface", "NAME", "Measure TCP on this interface", &bench.choice.interface},
                  {"--port", "N", "Nodes talk on this TCP port and the next (19750)",
                   &arguments->port},
                  {"--root", "DIR", "Read /sys under DIR", &bench.root},
                  arguments->site.profile_option(),
                  arguments->output.strict_option()},
      .run = [arguments]() -> Result<int> {
        const auto report = measure(*arguments);
        return report ? arguments->output.deliver(*report)
                      : arguments->output.give_up("bench network", report.error());
      }};
  arguments->reach.add_options(command.options);
  arguments->output.add_options(command.options);
  arguments->site.add_options(command.options);
  return command;
}

}  // namespace strata
