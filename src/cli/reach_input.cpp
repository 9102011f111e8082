#include "cli/reach_input.h"

#include <fmt/core.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/number_input.h"

namespace strata {

void ReachInput::add_options(std::vector<Option>& options) {
  KubeOptions& kube = given_.kube;
  options.insert(
      options.end(),
      {{"-w,--nodelist", "HOSTLIST", "Other nodes, such as gpu[001-128]", &hostlists_},
       {"--via", "ssh|srun|kubectl", "How to reach them (ssh)", &given_.via},
       {"--parallel", "N", "How many nodes at once (64)", &parallel_},
       {"--binary", "FILE", "The strata to bring to them, in place of this one", &given_.binary},
       {"--ssh-config", "FILE", "As ssh -F", &given_.ssh_config},
       {"--selector", "LABELS", "Kubernetes nodes, as in kubectl", &kube.selector},
       {"--namespace", "NAME", "As in kubectl", &kube.name_space},
       {"--context", "NAME", "As in kubectl", &kube.context},
       {"--kubeconfig", "FILE", "As in kubectl", &kube.kubeconfig},
       {"--image", "IMAGE",
        "For the pods of --via kubectl (busybox:stable); to measure, one with cuBLAS and perftest",
        &kube.image}});
}

Result<Reach> ReachInput::reach() const {
  Reach reach = given_;
  double parallel = 0;
  if (const auto set = set_number("--parallel", parallel_, parallel, 1, 256); !set)
    return pass_on(set);
  reach.limits.at_once = static_cast<std::size_t>(parallel);
  if (!hostlists_.empty()) {
    auto hosts = expand_hostlist(join(hostlists_, ","));
    if (!hosts) return pass_on(hosts);
    reach.hosts = std::move(*hosts);
  }
  if (reach.via.empty() && !reach.kube.selector.empty()) reach.via = "kubectl";
  if (reach.via.empty() && !reach.hosts.empty()) reach.via = "ssh";
  if (!is_one_of(reach.via, {"", "ssh", "srun", "kubectl"}))
    return failure(fmt::format("--via takes ssh, srun or kubectl, not \"{}\"", reach.via));
  if (reach.via == "srun" && reach.hosts.empty())
    reach.hosts = expand_hostlist(environment_variable("SLURM_JOB_NODELIST")).value_or(reach.hosts);
  if (is_one_of(reach.via, {"ssh", "srun"}) &&
      (reach.hosts.empty() || !reach.kube.selector.empty()))
    return failure(fmt::format("--via {} takes its nodes from --nodelist", reach.via));
  return reach;
}

}  // namespace strata
