#pragma once
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "parse/recorder.h"

// Slurm says the same things in tables, in KEY=VALUE pairs and in JSON. Each of those readers fills
// these cells, and the records are made here.
namespace strata {

// clang-format off
enum class SlurmField : std::uint8_t {
  none, id, own_id, array_id, array_tasks, name, user, account, partition, state, reason,
  node_list, nodes_or_reason, node_count, task_count, cpus,
  tres, requested_tres, job_gres, gres, gres_per_job, gres_per_task,
  submit, eligible, start, end, elapsed, seen, energy, usage_in, usage_out,
  node_name, cpus_effective, cpus_allocated, cpu_states, memory, memory_allocated, memory_reserved,
  configured_tres, gres_used, partition_name,
  free_text,  // Of no use here, but it may hold a table's delimiter.
  count,
};
// clang-format on

// By the name of a column or key, in any case.
SlurmField slurm_field_named(std::string_view column);

class SlurmCells {
 public:
  // "N/A", "(null)" and the like are kept as empty.
  void set(SlurmField field, std::string_view text);
  std::string_view operator[](SlurmField field) const { return cells_[index(field)]; }
  // Whether it was listed, even if empty.
  bool has(SlurmField field) const { return ((listed_ >> index(field)) & 1U) != 0; }

 private:
  static std::size_t index(SlurmField field) { return static_cast<std::size_t>(field); }

  std::array<std::string_view, static_cast<std::size_t>(SlurmField::count)> cells_;
  std::uint64_t listed_ = 0;
};

// "7", "7_1", "7_[1-9]" or "7+0", with or without a step's name.
bool is_slurm_job_id(std::string_view text);
// As ListedJob has it; empty for what is no state.
std::string_view slurm_job_state(std::string_view text);
// ISO 8601 or seconds since 1970.
Timestamp listed_time(std::string_view text);

// Empty if the cells are not those of a job.
std::optional<ListedJob> slurm_job_of(const SlurmCells& cells);
// Returns whether the cells were those of nodes.
bool add_slurm_nodes(const SlurmCells& cells, Recorder& out);

// Adds to a job what one of its steps did.
void fold_step(ListedJob& job, const ListedJob& step);

}  // namespace strata
