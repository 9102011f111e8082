#include <memory>

#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "cli/sampling.h"
#include "cli/site.h"
#include "gauge/gpu_judge.h"
#include "gauge/gpu_node.h"
#include "system/files.h"

namespace strata {
namespace {

struct BenchGpuArguments {
  ReachInput reach;
  Site site;
  Output output;
  GpuBenchOptions given;
  std::string duration = "10";
  std::string timeout = "120";
  std::vector<std::string> references;
};

// Paths can be checked only where they are this machine's.
Result<GpuBenchOptions> options_of(const BenchGpuArguments& arguments, bool is_local) {
  GpuBenchOptions options = arguments.given;
  const auto set =
      set_seconds("--duration", arguments.duration, options.duration_seconds, 0.1, 86400)
          .and_then([&] {
            return set_seconds("--timeout", arguments.timeout, options.timeout_seconds, 1, 3600);
          });
  if (!set) return pass_on(set);
  if (options.root == "/") options.root.clear();
  if (!is_local) return options;
  if (!options.cublas.empty()) {
    if (!is_folder(options.cublas) && !holds_data(options.cublas))
      return failure("--cublas " + options.cublas + ": there is no such file or folder");
    options.cublas = absolute_path(options.cublas);
  }
  return checked_root(options.root).map([&](std::string root) {
    options.root = std::move(root);
    return options;
  });
}

Result<Report> bench(const BenchGpuArguments& arguments) {
  const auto site =
      arguments.output.check_targets().and_then([&] { return arguments.site.load(); });
  if (!site) return pass_on(site);
  const auto speeds = load_card_speeds(arguments.references);
  if (!speeds) return pass_on(speeds);
  const auto reach = arguments.reach.reach();
  if (!reach) return pass_on(reach);
  return options_of(arguments, reach->via.empty())
      .and_then([&](const GpuBenchOptions& options) { return bench_gpus(options, *reach); })
      .map([&](const std::vector<Value>& nodes) { return judge_gpu_bench(nodes, *site, *speeds); });
}

}  // namespace

Command bench_gpu_command() {
  const auto arguments = std::make_shared<BenchGpuArguments>();
  Command command{
      .name = "bench gpu",
      .summary = "Measure GPUs' memory, copies and matrix products, and check their results",
      .examples =
          "  strata bench gpu\n"
          "  strata bench gpu --duration 600 -w 'gpu[001-128]' --html gpus.html\n"
          "  strata bench gpu --selector pool=a3 --image IMAGE-WITH-CUBLAS",
      .options = {{"--duration", "SECONDS", "How long to hold the matrix products (10)",
                   &arguments->duration},
                  {"--cublas", "PATH", "The library, or a folder or environment that has it",
                   &arguments->given.cublas},
                  {"--reference", "FILE", "Add or replace what cards achieve",
                   &arguments->references},
                  {"--timeout", "SECONDS", "How long a stage may take, beyond the duration (120)",
                   &arguments->timeout},
                  {"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR",
                   &arguments->given.root},
                  arguments->site.profile_option(),
                  arguments->output.strict_option()},
      .run = [arguments]() -> Result<int> {
        const auto report = bench(*arguments);
        if (!report) return arguments->output.give_up("bench gpu", report.error());
        return arguments->output.deliver(*report);
      }};
  arguments->output.add_options(command.options);
  arguments->reach.add_options(command.options);
  arguments->site.add_options(command.options);
  return command;
}

}  // namespace strata
