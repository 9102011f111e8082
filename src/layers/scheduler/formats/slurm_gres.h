#pragma once
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "layers/scheduler/formats/slurm_conf.h"

namespace strata {

// Slurm's numbers of the GPUs that `scontrol -d show job` gives the job on `node`. Empty if it does
// not list that node.
std::optional<std::set<int>> gpus_in_job_details(std::string_view text, std::string_view node);

// Whether it gives the job whole GPUs there, and not shares of them.
std::optional<bool> has_whole_gpus_in_job_details(std::string_view text, std::string_view node);

// How many CPUs it gives the job there.
std::optional<int> cpus_in_job_details(std::string_view text, std::string_view node);

// How gres.conf numbers a node's GPUs.
struct GresOrder {
  bool detected = false;    // In PCI order.
  std::vector<int> minors;  // Or else by these device files.
};
GresOrder order_in_gres_conf(std::span<const SlurmLine> lines, std::string_view node);

}  // namespace strata
