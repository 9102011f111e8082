#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "fabric/inspection.h"
#include "layers/network/formats/port_fields.h"

namespace strata {
namespace {

using Kind = FabricDevice::Kind;
using Object = Value::Object;

std::size_t count_of(const Fabric& fabric, Kind kind) {
  return static_cast<std::size_t>(std::ranges::count(fabric.devices, kind, &FabricDevice::kind));
}
std::size_t in_tier(const Fabric& fabric, int tier) {
  return static_cast<std::size_t>(std::ranges::count(fabric.devices, tier, &FabricDevice::tier));
}
std::size_t adapters_of(const Fabric& fabric) {
  return count_of(fabric, Kind::compute) + count_of(fabric, Kind::service);
}

std::string shape_of(const FabricInspection& seen) {
  const Fabric& fabric = seen.fabric;
  const std::string adapters = counted(adapters_of(fabric), "adapter");
  const std::size_t switches = count_of(fabric, Kind::switch_box);
  if (!seen.oversubscription || switches < 2)
    return fmt::format("{} on {} switch{}", adapters, switches, switches == 1 ? "" : "es");
  const std::size_t leaves = in_tier(fabric, 1);
  std::string tiers = fmt::format("{} {}", leaves, leaves == 1 ? "leaf" : "leaves");
  if (fabric.tiers > 1)
    tiers += (fabric.tiers > 2 ? ", " : " and ") + counted(in_tier(fabric, 2), "spine");
  if (fabric.tiers > 2) tiers += " and " + counted(in_tier(fabric, 3), "core");
  return fmt::format(
      "{} on {}, {}", adapters, tiers,
      *seen.non_blocking ? "non-blocking" : "oversubscribed " + ratio_text(*seen.oversubscription));
}

void add_paragraphs(const FabricInspection& seen, Report& report) {
  const Fabric& fabric = seen.fabric;
  if (fabric.devices.empty()) return;
  if (!report.headline.starts_with(shape_of(seen)))
    report.paragraphs.push_back({"Tree", shape_of(seen)});
  std::map<std::string_view, int> faults;
  for (const Finding& one : report.findings) {
    if (one.severity != Severity::info) ++faults[after(one.rule, "fabric.")];
  }
  std::vector<std::string> kinds;
  kinds.reserve(faults.size());
  for (const auto& [rule, count] : faults) kinds.push_back(fmt::format("{} {}", count, rule));
  if (kinds.size() > 1) report.paragraphs.push_back({"Faults", join(kinds, ", ")});
  std::vector<std::string> others;
  const auto count = [&](std::size_t number, std::string_view noun, std::string_view rest) {
    if (number > 0) others.push_back(counted(number, noun) + std::string(rest));
  };
  count(count_of(fabric, Kind::service), "adapter", " of storage or management hosts");
  count(count_of(fabric, Kind::aggregation), "aggregation node", " (SHARP)");
  if (!others.empty()) report.paragraphs.push_back({"Not compute", join(others, ", ")});
  if (seen.standards.baseline && fabric.gap.empty() && seen.standards.baseline->gap.empty())
    report.paragraphs.push_back({"Baseline", counted(seen.changes.size(), "change")});
}

// The worst first. Those that are alike are one row.
Table load_table(const Fabric& fabric, std::vector<FabricLoad> loads, std::string title) {
  Table table{std::move(title),
              {"switch", "adapters", "gigabits/s", "uplinks", "gigabits/s", "ratio"}};
  const auto key = [](const FabricLoad& one) {
    return std::tuple(one.ratio(), one.adapters, one.uplinks, one.up);
  };
  std::ranges::stable_sort(loads, std::greater{}, key);
  for (std::size_t first = 0, next = 0; first < loads.size(); first = next) {
    const FabricLoad& load = loads[first];
    while (next < loads.size() && key(loads[next]) == key(load)) ++next;
    table.rows.push_back(
        {fabric.devices[load.device].name +
             (next - first > 1 ? fmt::format(" and {} more", next - first - 1) : ""),
         std::to_string(load.adapters), fmt::format("{:.0f}", load.down / 1e9),
         std::to_string(load.uplinks), fmt::format("{:.0f}", load.up / 1e9),
         load.ratio() ? fmt::format("{:.2f}", *load.ratio()) : ""});
  }
  return table;
}

std::optional<double> rate_of(const FabricTraffic& port, const std::string& name) {
  if (!port.seconds || !port.rises.contains(name)) return std::nullopt;
  return static_cast<double>(port.rises.at(name)) / *port.seconds;
}

// Empty if a counter of errors is saturated.
std::optional<double> errors_of(const FabricTraffic& port) {
  if (std::ranges::any_of(port.saturated, is_link_error)) return std::nullopt;
  double sum = 0;
  for (const auto& [name, rise] : port.rises)
    sum += is_link_error(name) ? static_cast<double>(rise) : 0;
  return sum;
}

Table traffic_table(const FabricInspection& seen) {
  constexpr std::size_t kRows = 20;
  const auto waits = [](const FabricTraffic* port) {
    return port->rises.contains("port_xmit_wait") ? port->rises.at("port_xmit_wait") : 0;
  };
  std::vector<const FabricTraffic*> ports;
  for (const FabricTraffic& port : seen.traffic) {
    if (errors_of(port) != 0 || waits(&port) > 0) ports.push_back(&port);
  }
  std::ranges::stable_sort(ports, std::greater{}, [&](const FabricTraffic* port) {
    return std::pair(errors_of(*port).value_or(0.5), waits(port));
  });
  ports.resize(std::min(ports.size(), kRows));
  Table table{"Between the readings, the worst ports first",
              {"port", "errors", "errors/s", "waiting ticks/s", "sent gigabits/s"}};
  const auto cell = [](std::optional<double> value, double factor = 1) {
    return value ? format_number(*value * factor) : "?";
  };
  for (const FabricTraffic* port : ports) {
    const bool never_waited = waits(port) == 0 && !port->saturated.contains("port_xmit_wait");
    table.rows.push_back({port->label, cell(errors_of(*port)),
                          port->seconds ? cell(errors_of(*port), 1 / *port->seconds) : "?",
                          never_waited ? "0" : cell(rate_of(*port, "port_xmit_wait")),
                          cell(rate_of(*port, "sent_bytes"), 8e-9)});
  }
  return table;
}

Value end_value(const Fabric& fabric, FabricPort end) {
  const FabricDevice& device = fabric.devices[end.device];
  return Object{{"name", device.name},
                {"port", end.port},
                {"guid", fmt::format("0x{:016x}", device.guid)},
                {"host", Value::or_null(device.host)}};
}

Value ends_value(const Fabric& fabric, std::size_t cable) {
  return Value::Array{end_value(fabric, fabric.cables[cable].lower),
                      end_value(fabric, fabric.cables[cable].upper)};
}

Value traffic_value(const Fabric& fabric, const FabricTraffic& port) {
  Value rises = Object{};
  for (const auto& [name, rise] : port.rises) {
    if (rise > 0 && !starts_with_any(name, {"sent_", "received_"})) rises.add(name, rise);
  }
  const auto errors = errors_of(port);
  return Object{
      {"port", port.label},
      {"link", port.cable ? Value(fabric.label(fabric.cables[*port.cable])) : Value()},
      {"seconds", port.seconds},
      {"rises", std::move(rises)},
      {"saturated", Value::array_of(port.saturated)},
      {"errors_per_second", errors && port.seconds ? Value(*errors / *port.seconds) : Value()},
      {"wait_ticks_per_second", rate_of(port, "port_xmit_wait")},
      {"sent_bytes_per_second", rate_of(port, "sent_bytes")}};
}

void add_result(const FabricInspection& seen, Value& result) {
  const Fabric& fabric = seen.fabric;
  const auto count = [&](const char* key, std::size_t number) {
    result.add(key, fabric.devices.empty() ? Value() : Value(number));
  };
  count("switches", count_of(fabric, Kind::switch_box));
  count("adapters", adapters_of(fabric));
  count("service_adapters", count_of(fabric, Kind::service));
  count("aggregation_nodes", count_of(fabric, Kind::aggregation));
  count("links", fabric.cables.size());
  Value tiers = Value::Array{};
  for (int tier = 1; tier <= fabric.tiers && fabric.gap.empty(); ++tier)
    tiers.append(in_tier(fabric, tier));
  result.add("switches_by_tier", std::move(tiers));
  result.add("oversubscription", seen.oversubscription);
  result.add("non_blocking", seen.non_blocking);
  result.add("subnet_manager", seen.has_manager);
  const auto load = [&](const FabricLoad& one) {
    return Object{{"name", fabric.devices[one.device].name},
                  {"adapters", one.adapters},
                  {"uplinks", one.uplinks},
                  {"down_bits_per_second", one.down},
                  {"up_bits_per_second", one.up},
                  {"oversubscription", one.ratio()}};
  };
  result.add("leaves", Value::array_of(seen.leaves, load));
  result.add("pods", Value::array_of(seen.pods, load));
  result.add("bad_links", Value::array_of(seen.cable_findings, [&](const auto& one) {
               return Object{
                   {"rule", seen.findings[one.second].rule},
                   {"ends", ends_value(fabric, one.first)},
                   {"rate_bits_per_second", fabric.cables[one.first].rate.bits_per_second()}};
             }));
  result.add("missing_links", Value::array_of(seen.absences, [&](const auto& one) {
               return Object{{"lower", fabric.devices[one.lower].name},
                             {"upper", fabric.devices[one.upper].name},
                             {"count", one.cables}};
             }));
  result.add("counters", Value::array_of(seen.traffic, [&](const FabricTraffic& port) {
               return traffic_value(fabric, port);
             }));
  result.add("changes", Value::array_of(seen.changes, [](const FabricChange& one) {
               return Object{{"kind", one.kind}, {"what", one.cable}, {"detail", one.detail}};
             }));
}

std::string outcome_of(std::size_t faults, bool is_complete) {
  if (faults > 0) return ", with " + counted(faults, "fault");
  return is_complete ? "" : "; not all could be checked";
}

// Saved files are judged for what they hold, so what they lack is only listed.
std::vector<Skipped> not_given(const FabricInspection& seen, std::size_t readings) {
  std::vector<Skipped> lacking;
  if (seen.fabric.devices.empty())
    lacking.push_back({"the tree", "there is no output of ibnetdiscover or iblinkinfo"});
  if (readings < 2) {
    lacking.push_back({"error rates and congestion", "they take two readings of the counters"});
  } else if (std::ranges::any_of(seen.traffic, [](const auto& port) {
               return !port.rises.empty() && !port.seconds;
             })) {
    lacking.push_back({"rates per second", "give the time between the readings with --interval"});
  }
  if (!seen.has_manager) lacking.push_back({"the subnet manager", "there is no output of sminfo"});
  return lacking;
}

}  // namespace

Report fabric_report(const FabricInspection& seen, const Evidence& evidence) {
  const Fabric& fabric = seen.fabric;
  Report report{.command = "fabric", .findings = seen.findings};
  std::vector<Skipped> aside = evidence.skipped;
  aside.insert(aside.end(), fabric.passed_over.begin(), fabric.passed_over.end());
  std::string absent;
  std::size_t readings = 0;
  for (const FileRecords& file : evidence.files) {
    if (!file.fabric) continue;
    const FabricRecords& own = *file.fabric;
    report.skipped.insert(report.skipped.end(), own.failed.begin(), own.failed.end());
    aside.insert(aside.end(), own.left_out.begin(), own.left_out.end());
    if (fabric.devices.empty() && !own.absent.empty()) absent = own.absent;
    readings += own.readings.size();
  }
  const std::string failed = report.skipped.empty() ? "" : report.skipped[0].why;
  report.skipped.insert(report.skipped.end(), seen.untested.begin(), seen.untested.end());
  const bool is_complete =
      !absent.empty() || (report.skipped.empty() && !evidence.damaged && !fabric.devices.empty());
  if (!absent.empty()) aside.push_back({"the fabric", absent});
  if (absent.empty() && failed.empty())
    std::ranges::move(not_given(seen, readings), std::back_inserter(aside));
  report.skipped.insert(report.skipped.end(), aside.begin(), aside.end());

  // The many of one rule must not crowd out the one of another.
  std::map<std::string, int> by_rule;
  for (const Finding& one : report.findings) ++by_rule[one.rule];
  std::ranges::stable_sort(report.findings, std::greater{}, [&](const Finding& one) {
    return std::pair(one.severity, -by_rule[one.rule]);
  });
  report.verdict = verdict_of(report.findings);
  const auto faults = static_cast<std::size_t>(std::ranges::count_if(
      report.findings, [](const Finding& one) { return one.severity != Severity::info; }));
  if (faults == 0 && (!is_complete || !absent.empty())) report.verdict = Verdict::unknown;
  if (faults == 1 || (faults > 1 && fabric.devices.empty())) {
    report.headline = report.findings[0].summary;
  } else if (!fabric.devices.empty()) {
    report.headline = shape_of(seen) + outcome_of(faults, is_complete);
  } else if (!absent.empty()) {
    report.headline = "There is no InfiniBand fabric to check: " + absent;
  } else {
    report.headline = "The fabric was not seen: " +
                      (failed.empty() ? "there is no listing of its links" : failed);
  }

  add_paragraphs(seen, report);
  Table changes{"Changes since the baseline", {"change", "what", "detail"}};
  for (const FabricChange& one : seen.changes)
    changes.rows.push_back({std::string(one.kind), one.cable, one.detail});
  report.tables = {std::move(changes), traffic_table(seen),
                   load_table(fabric, seen.leaves, "Leaves"),
                   load_table(fabric, seen.pods, "Pods, each by its first spine")};
  if (!seen.leaves.empty()) report.fabric = drawing_of(seen);
  report.result.add("applies", absent.empty());
  report.result.add("complete", is_complete);
  add_result(seen, report.result);
  return report;
}

}  // namespace strata
