#pragma once
#include <optional>
#include <string>
#include <string_view>

// Amounts as schedulers write them.
namespace strata {

struct GpuCount {
  double devices = 0;
  double whole = 0;  // In which a MIG instance counts as its share.
  std::string type;  // If all are of one.
};

// From Slurm's TRES or GRES: "cpu=8,gres/gpu=2,gres/gpu:h100=2", "gpu:a100:4(S:0-1)", "gres:gpu:2".
// Empty if it names no GPU.
std::optional<GpuCount> gpus_in(std::string_view list);

// The share of its GPU's memory that a type such as "a100_3g.40gb" usually has; 1 if it is no MIG
// profile.
double mig_share(std::string_view type);

// One amount of a TRES list, as it is written; empty if it is not there.
std::string_view tres_amount(std::string_view list, std::string_view name);

// "1.5G" or "64gb", in binary units. A bare number is multiplied by `unit`.
std::optional<double> binary_amount(std::string_view text, double unit = 1);

// How many tasks "1-9:2,12%4" names.
std::optional<double> tasks_in_ranges(std::string_view ranges);

}  // namespace strata
