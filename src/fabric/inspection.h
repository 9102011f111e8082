#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "fabric/fabric.h"
#include "model/report.h"

namespace strata {

// What a fabric is held to.
struct FabricStandards {
  const Catalog& catalog;
  std::optional<double> oversubscription;  // As promised.
  std::optional<Fabric> baseline;
  std::optional<double> seconds;  // Between readings that do not say when they were taken.
};

// What is below a leaf, or below the spines of a pod, against what leads up from there.
struct FabricLoad {
  std::size_t device = 0;  // The leaf, or the first spine.
  int adapters = 0;
  int uplinks = 0;
  double down = 0;  // Bits per second.
  double up = 0;
  double lost = 0;  // Of `up`, by cables that are missing or slow.
  bool has_compute = false;

  std::optional<double> ratio() const { return up > 0 ? std::optional(down / up) : std::nullopt; }
};

// What two readings say of one port.
struct FabricTraffic {
  std::string label;
  std::optional<std::size_t> cable;
  Counters rises;
  std::set<std::string> saturated;
  std::optional<double> seconds;
};

struct FabricChange {
  std::string_view kind;  // "removed", "added", "replaced" or "rate".
  std::string cable;
  std::string detail;
};

// The rules' findings, and what they work out on the way.
struct FabricInspection {
  const Fabric& fabric;
  const FabricStandards& standards;
  std::vector<Finding> findings;
  std::vector<Skipped> untested;  // These keep the verdict from being a pass.

  std::map<std::size_t, std::size_t> cable_findings;  // The gravest of each cable.
  struct Absence {
    std::size_t lower = 0;
    std::size_t upper = 0;
    int cables = 0;
    std::size_t finding = 0;
  };
  std::vector<Absence> absences;
  std::map<std::size_t, double> lost;  // By switch: bits per second that its uplinks fall short.
  std::set<std::string> hosts_with_losses;  // Since the baseline.
  std::map<std::size_t, LinkRate> former_rates;

  std::vector<FabricLoad> leaves;
  std::vector<FabricLoad> pods;
  std::optional<double> oversubscription;
  std::optional<bool> non_blocking;
  std::optional<bool> has_manager;
  std::vector<FabricTraffic> traffic;
  std::vector<FabricChange> changes;

  // Both are valid until the next is added.
  Finding& add(std::string_view rule, std::string summary);
  // With the cable's host, subject and evidence.
  Finding& add(std::string_view rule, std::size_t cable, std::string summary,
               std::optional<Severity> severity = {});
  const FabricLoad* load_of(std::size_t leaf) const;
};

// The rules, in the order in which they run.
void measure_loads(FabricInspection& seen);
void compare_with_baseline(FabricInspection& seen);
void check_manager(FabricInspection& seen, const Evidence& evidence);
void check_rates(FabricInspection& seen);
void check_uplinks(FabricInspection& seen);
void check_oversubscription(FabricInspection& seen);
void check_rails(FabricInspection& seen);
void check_counters(FabricInspection& seen, const Evidence& evidence);

FabricInspection inspect(const Fabric& fabric, const Evidence& evidence,
                         const FabricStandards& standards);
Report fabric_report(const FabricInspection& seen, const Evidence& evidence);
std::shared_ptr<const FabricDrawing> drawing_of(const FabricInspection& seen);

// "2:1", "1.20:1".
std::string ratio_text(double ratio);
// What rounding of the links' rates may add to a ratio.
constexpr double kRatioSlack = 1.005;

}  // namespace strata
