#include "hook/job_gpus.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "layers/scheduler/formats/cgroups.h"
#include "layers/scheduler/formats/slurm_gres.h"
#include "layers/scheduler/probes/slurm_files.h"
#include "system/kernel_files.h"
#include "system/process.h"

namespace strata {
namespace {

using Devices = std::vector<const GpuUnit*>;  // Null where it is not known which is meant.

Devices by_files(const Devices& by_pci, const std::vector<int>& minors) {
  Devices devices;
  for (const int minor : minors) {
    const auto found = std::ranges::find(by_pci, minor, &GpuUnit::minor);
    devices.push_back(found == by_pci.end() ? nullptr : *found);
  }
  return devices;
}

// Without gres.conf, a position counts only where both of Slurm's orders agree.
Devices where_orders_agree(Devices by_pci) {
  Devices by_minor = by_pci;
  std::ranges::stable_sort(by_minor, {}, &GpuUnit::minor);
  for (std::size_t i = 0; i < by_pci.size(); ++i) {
    if (by_pci[i] != by_minor[i]) by_pci[i] = nullptr;
  }
  return by_pci;
}

Devices slurm_devices(std::span<const GpuUnit> all, const GresOrder& order,
                      std::size_t bound_gpus) {
  // A GPU that the driver has dropped moves all that follow it up by one.
  const bool is_by_files = !order.detected && !order.minors.empty();
  if (all.empty() || (!is_by_files && bound_gpus > static_cast<std::size_t>(all.back().index) + 1))
    return {};
  Devices by_pci;
  for (const GpuUnit& unit : all) {
    if (unit.place || !unit.is_split) by_pci.push_back(&unit);
  }
  // Of MIG instances, only the order that Slurm detects is known.
  if (std::ranges::any_of(all, &GpuUnit::is_split))
    return order.detected && order.minors.empty() ? by_pci : Devices();
  if (order.minors.empty()) return order.detected ? by_pci : where_orders_agree(by_pci);
  if (is_by_files) return by_files(by_pci, order.minors);
  std::erase_if(by_pci, [&](const GpuUnit* unit) {
    return unit->minor && std::ranges::count(order.minors, *unit->minor) == 0;
  });
  return by_pci.size() == order.minors.size() ? by_pci : Devices();
}

const GpuUnit* with_uuid(std::span<const GpuUnit> all, std::string_view uuid) {
  const auto found = std::ranges::find(all, uuid, &GpuUnit::uuid);
  return found == all.end() ? nullptr : &*found;
}

bool has_shards() {
  const System system = System::unrecorded();
  return std::ranges::any_of(SlurmFiles(system).main_lines(), [](const SlurmLine& line) {
    return contains(line.value_of("grestypes"), "shard");
  });
}

}  // namespace

GpuNumbering numbering_for(const HookJob& job) {
  if (job.scheduler != "slurm") return {};
  KernelFiles files("");
  const auto owner = owner_in_cgroups(files.read_once("/proc/self/cgroup").value_or(""));
  const System system = System::unrecorded();
  return {SlurmFiles(system).lines_beside("gres.conf"),
          files.list("/proc/driver/nvidia/gpus").size(),
          owner && is_one_of(owner->id, {job.id, job.sluid})};
}

Result<std::vector<GpuUnit>> units_of_job(const HookJob& job, std::span<const GpuUnit> all,
                                          const GpuNumbering& numbering) {
  if (numbering.is_inside_job && job.gpus.size() == all.size())
    return std::vector<GpuUnit>(all.begin(), all.end());
  const Devices devices =
      slurm_devices(all, order_in_gres_conf(numbering.gres_conf, job.node), numbering.bound_gpus);
  // One that is lost tells neither its UUID nor its minor.
  const auto lost =
      std::ranges::find_if(all, [](const GpuUnit& one) { return !one.error.empty(); });
  std::vector<GpuUnit> units;
  for (const std::string& name : job.gpus) {
    const auto position =
        job.scheduler == "slurm" ? parse_integer<std::size_t>(name) : std::nullopt;
    const GpuUnit* unit = !position                    ? with_uuid(all, name)
                          : *position < devices.size() ? devices[*position]
                                                       : nullptr;
    if (unit == nullptr && lost != all.end()) unit = &*lost;
    if (unit == nullptr) {
      return failure(position ? fmt::format("gres.conf and the driver do not tell which GPU is "
                                            "Slurm's number {}",
                                            name)
                              : "the driver does not show " + clip(name, 100));
    }
    units.push_back(*unit);
  }
  return units;
}

// A hook's environment is the same for a shard as for a whole GPU, so the controller is asked.
std::string sharing_of(const HookJob& job, double seconds) {
  if (job.gpus.empty()) return "";
  if (job.has_mps_share) return "the job has a share of a GPU, through gres/mps";
  if (job.scheduler != "slurm" || !has_shards()) return "";
  const TaskOutcome shown =
      run_task({.command = {"scontrol", "-d", "show", "job", job.id}}, seconds);
  // The id of an array, or of a heterogeneous job, lists all its parts.
  const std::string jobs = "\n\n" + shown.out;
  const std::string_view own =
      before(after(jobs, fmt::format("\n\nJobId={} ", job.id)), "\n\nJobId=");
  const auto is_whole = has_whole_gpus_in_job_details(own, job.node);
  if (!is_whole) return "scontrol does not tell whether the job has whole GPUs or shards";
  return *is_whole ? "" : "the job has a share of a GPU, through gres/shard";
}

}  // namespace strata
