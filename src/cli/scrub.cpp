#include "scrub/scrub.h"

#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"

namespace strata {
namespace {

struct ScrubArguments {
  std::vector<std::string> gpus;
  bool all = false;
  std::string timeout = "60";
  ScrubOptions options;
  Output output;
};

Result<Report> scrub(const ScrubArguments& given) {
  std::vector<std::string> names;
  for (const std::string& list : given.gpus) {
    for (const std::string_view name : split(list, ',')) {
      if (!trim(name).empty()) names.emplace_back(trim(name));
    }
  }
  if (names.empty() != given.all)
    return failure("name the GPUs by number, UUID or PCI address, or else give --all");
  ScrubOptions options = given.options;
  return set_seconds("--timeout", given.timeout, options.seconds, 0.1, 3600)
      .and_then([&] { return given.output.check_targets(); })
      .and_then(Catalog::built_in)
      .and_then([&](const Catalog& catalog) { return scrub_named(names, options, catalog); });
}

}  // namespace

Command scrub_command() {
  const auto given = std::make_shared<ScrubArguments>();
  Command command{
      .name = "scrub",
      .summary = "Overwrite the free memory of GPUs or MIG instances, and read it back",
      .examples =
          "  strata scrub 2,3\n"
          "  strata scrub 0:1\n"
          "  strata scrub --all --verify",
      .options = {{"GPU", "", "Numbers as in nvidia-smi, UUIDs or PCI addresses", &given->gpus},
                  {"--all", "", "Every GPU that this process can see", &given->all},
                  {"--verify", "", "Only say whether fresh memory holds non-zero bytes",
                   &given->options.only_verify},
                  {"--dry-run", "", "Only say which GPUs are free to be scrubbed",
                   &given->options.is_dry_run},
                  {"--timeout", "SECONDS",
                   "How long the driver may take to list them, and for each (60)",
                   &given->timeout}},
      .run = [given]() -> Result<int> {
        const auto report = scrub(*given);
        return report ? given->output.deliver(*report)
                      : given->output.give_up("scrub", report.error());
      }};
  given->output.add_options(command.options);
  std::erase_if(command.options, [](const Option& option) { return option.name == "--svg"; });
  return command;
}

}  // namespace strata
