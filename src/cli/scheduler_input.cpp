#include "cli/scheduler_input.h"

#include <fmt/core.h>

#include "base/text.h"

namespace strata {

void SchedulerInput::add_options(std::vector<Option>& options, std::string_view choices,
                                 std::string_view help) {
  options.insert(
      options.end(),
      {{"--scheduler", choices, help, &given.scheduler},
       {"--from", "PATH", "The scheduler's saved output, in place of asking it", &given.paths},
       {"-n,--namespace", "NAME", "As in kubectl (all)", &given.kube.name_space},
       {"--context", "NAME", "As in kubectl", &given.kube.context},
       {"--kubeconfig", "FILE", "As in kubectl", &given.kube.kubeconfig}});
}

Result<CensusOptions> SchedulerInput::options(bool may_be_none) const {
  CensusOptions options = given;
  options.scheduler = lower(given.scheduler);
  if (options.scheduler == "auto") options.scheduler.clear();
  if (options.scheduler == "k8s") options.scheduler = "kubernetes";
  if (is_one_of(options.scheduler, {"", "slurm", "pbs", "kubernetes"}) ||
      (may_be_none && options.scheduler == "none" && options.paths.empty()))
    return options;
  return failure(
      fmt::format("--scheduler takes slurm, pbs or kubernetes here, not \"{}\"", given.scheduler));
}

}  // namespace strata
