#pragma once
#include "base/value.h"
#include "parse/format.h"

// The formats in which schedulers list their jobs and nodes.
namespace strata {

// The tables of squeue, sacct and sinfo: aligned or delimited, and the latter also without a
// header.
TextFormat slurm_table_format();
// `scontrol show job`, `node` and `partition`.
TextFormat scontrol_format();
// `qstat -f`, `pbsnodes -a` and the accounting log, of PBS and Torque.
TextFormat pbs_text_format();
// The JSON of Slurm's commands and slurmrestd, of PBS, and of `kubectl get`.
TextFormat listing_json_format();

// The parts of the last. Each takes a member of the document, or one item of a member that is an
// array, and returns whether it was its scheduler's.
bool read_slurm_member(std::string_view key, const Value& value, Recorder& out);
bool read_pbs_member(std::string_view key, const Value& value, Recorder& out);
bool read_kubernetes_item(const Value& item, Recorder& out);

}  // namespace strata
