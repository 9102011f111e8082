#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/sampling.h"
#include "record/wrapper.h"

namespace strata {
namespace {

struct RecordArguments {
  Sampling sampling;
  RecordOptions options;
  std::vector<std::string> strays;
  std::string hang_after;
};

Result<int> run(RecordArguments& arguments) {
  RecordOptions& options = arguments.options;
  if (options.command.empty() || !arguments.strays.empty())
    return failure("name the command after --, as in `strata record -- python train.py`");
  if (const auto set = set_seconds("--hang-after", arguments.hang_after, options.hang_seconds, 0.01,
                                   kYearSeconds);
      !set)
    return pass_on(set);
  return arguments.sampling.apply(options.sampler, options.interval_seconds).map([&] {
    return run_recorded(options);
  });
}

}  // namespace

Command record_command() {
  const auto given = std::make_shared<RecordArguments>();
  Command command{
      .name = "record",
      .summary = "Run a command, and record its GPU, network, storage and model signals",
      .examples =
          "  strata record -- python train.py\n"
          "  srun strata record --output run7 -- python train.py && strata diagnose run7",
      .options = {{"-o,--output", "DIR", "The folder of the recording (strata-JOB or strata-TIME)",
                   &given->options.folder},
                  {"--on-hang", "CMD", "Run this shell command, once, if the job hangs",
                   &given->options.on_hang},
                  {"--hang-after", "SECONDS", "But only after this long without a step",
                   &given->hang_after},
                  {"--quiet", "", "Print no summary", &given->options.quiet},
                  {"command", "COMMAND", "What to run, after --", &given->strays},
                  {"--", "COMMAND", "", &given->options.command}},
      .run = [given] { return run(*given); }};
  given->sampling.add_options(command.options);
  return command;
}

}  // namespace strata
