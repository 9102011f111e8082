#pragma once
#include <span>
#include <string>
#include <vector>

#include "hook/hook_job.h"
#include "layers/scheduler/formats/slurm_conf.h"
#include "scrub/gpu_units.h"

// Which GPUs are a job's, and whether they are its alone.
namespace strata {

// What decides the meaning of Slurm's numbers on this node.
struct GpuNumbering {
  std::vector<SlurmLine> gres_conf;
  std::size_t bound_gpus = 0;  // How many the kernel's driver has, whether they work or not.
  bool is_inside_job = false;  // As with PrologFlags=RunInJob, where others' GPUs may be hidden.
};
GpuNumbering numbering_for(const HookJob& job);

// It fails where it would have to guess, since a wrong guess is a neighbour's GPU.
Result<std::vector<GpuUnit>> units_of_job(const HookJob& job, std::span<const GpuUnit> all,
                                          const GpuNumbering& numbering);

// Why other jobs may be on its GPUs too; empty if none can be.
std::string sharing_of(const HookJob& job, double seconds);

}  // namespace strata
