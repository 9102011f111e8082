#pragma once
#include <string>
#include <vector>

#include "layers/scheduler/formats/slurm_cells.h"

namespace strata {

// The columns of a table of jobs that has no header, from its first rows, which are of one length.
// A column is named only where its content leaves no doubt, so users and accounts never are. Empty
// if the rows are not jobs.
std::vector<SlurmField> infer_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace strata
