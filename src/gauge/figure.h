#pragma once
#include <optional>
#include <string>
#include <vector>

#include "model/report.h"

namespace strata {

// One thing that was measured, beside what it should be.
struct Figure {
  std::string layer;
  std::string node;    // Empty for a figure of all nodes, or of the fabric.
  std::string device;  // A GPU's PCI address, a port such as "mlx5_3:1", a folder, or empty.
  std::string name;    // Such as "hbm_bandwidth". Programs rely on it.
  std::string unit;    // "bytes_per_second", "bits_per_second", "flops", "per_second", "seconds",
                       // "bytes", "ratio" or "count".
  std::optional<double> measured;
  std::optional<double> expected;
  std::string basis;                   // Where `expected` comes from, in a few words.
  Verdict verdict = Verdict::unknown;  // Also where there is nothing to hold it to.
};

// As "3.1 TB/s", or "?".
std::string format_figure(std::optional<double> value, std::string_view unit);

// Sets `result.figures` and the table for CSV.
void add_figures(const std::vector<Figure>& figures, Report& report);
std::vector<Figure> figures_in(const Value& result);

// For reading: a row for each layer and name, with the range of what was measured.
Table summary_of(const std::vector<Figure>& figures, std::string title);

}  // namespace strata
