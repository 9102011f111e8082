#include <fmt/core.h>

#include <algorithm>

#include "base/number.h"
#include "base/text.h"
#include "fabric/inspection.h"
#include "layers/network/formats/port_fields.h"

namespace strata {
namespace {

constexpr std::string_view kWait = "port_xmit_wait";
// 120 errors an hour are the usual limit for a link of one error in 10^12 bits.
constexpr double kErrorsPerSecond = 120.0 / 3600;
constexpr std::int64_t kFewErrors = 10;
constexpr double kCongestedTicksPerSecond = 1e6;

struct Sample {
  std::int64_t count = 0;
  std::size_t reading = 0;
};

struct PortHistory {
  std::string label;
  std::optional<std::size_t> cable;
  int lid = 0;
  std::map<std::pair<std::string, bool>, std::vector<Sample>> series;  // By name, and if wide.
  Citation where;
};

struct TimedReading {
  const CounterReading* reading;
  const FileRecords* file;
};

bool is_stuck(const std::string& name, std::int64_t count) {
  if (name.ends_with("_bytes")) return count == std::int64_t{4} * UINT32_MAX;
  if (name == kWait || name.ends_with("_packets")) return count == UINT32_MAX;
  return is_link_error(name) ? is_saturated(name, count) : count == UINT16_MAX;
}

std::string listed(const std::vector<std::string>& parts) {
  constexpr std::size_t kNamed = 5;
  if (parts.size() <= kNamed) return join(parts, "; ");
  return fmt::format("{}; and {} more", join({parts.begin(), parts.begin() + kNamed}, "; "),
                     parts.size() - kNamed);
}

class CounterChecker {
 public:
  CounterChecker(FabricInspection& seen, const Evidence& evidence)
      : seen_(seen), fabric_(seen.fabric) {
    for (const FileRecords& file : evidence.files) {
      if (!file.fabric) continue;
      for (const CounterReading& one : file.fabric->readings) readings_.push_back({&one, &file});
    }
    const auto time_of = [](const TimedReading& one) { return one.file->fabric->time; };
    if (std::ranges::all_of(readings_, [&](const auto& one) { return time_of(one).has_value(); }))
      std::ranges::stable_sort(readings_, {}, time_of);
    for (const FabricDevice& device : fabric_.devices) by_lid_[device.lid] = device.guid;
    for (std::size_t i = 0; i < readings_.size(); ++i) {
      for (const ListedCounters& port : readings_[i].reading->ports) note(port, i);
      if (readings_[i].reading->omits_only_zeros) sweeps_.push_back(i);
    }
  }

  void check() {
    for (auto& [address, port] : ports_) compare(port);
    for (const auto& [what, rise] : rising_) report(rise);
    if (!old_.empty())
      seen_
          .add("network.fabric.old-errors", fmt::format("{} counted errors at some time: {}",
                                                        counted(old_.size(), "port"), listed(old_)))
          .evidence = {old_where_};
    report_congestion();
    if (!stuck_.empty())
      seen_.untested.push_back({"errors on " + counted(stuck_.size(), "port"),
                                "a saturated counter shows no rise: " + listed(stuck_)});
    if (!fallen_.empty())
      seen_.untested.push_back(
          {"errors on " + counted(fallen_.size(), "port"),
           "counters fell, so they were reset or the older reading was not named first: " +
               listed(fallen_)});
    if (!readings_.empty() && readings_.back().reading->failures > 0)
      seen_.untested.push_back(
          {"the counters of some ports",
           counted(readings_.back().reading->failures, "request") + " had no answer"});
    if (unmatched_ > 0 && readings_.size() > 1 && readings_[0].reading->nodes_checked > 0)
      seen_.untested.push_back({"errors on " + counted(unmatched_, "port"),
                                "the earlier reading may have left them out"});
  }

 private:
  struct Rise {
    std::optional<std::size_t> cable;
    std::vector<std::string> parts;
    std::vector<Citation> evidence;
    std::string label;
    bool is_grave = false;
  };

  void note(const ListedCounters& port, std::size_t reading) {
    std::uint64_t guid = port.end.guid;
    if (guid == 0 && port.end.lid > 0 && by_lid_.contains(port.end.lid))
      guid = by_lid_[port.end.lid];
    constexpr int kAllPorts = 255;
    if (port.end.port == kAllPorts) return;
    PortHistory& history = ports_[{guid, guid == 0 ? port.end.lid : 0, port.end.port}];
    const auto device = fabric_.by_guid.find(guid);
    if (device == fabric_.by_guid.end()) {
      history.label = fmt::format("{} port {}", port.end.name, port.end.port);
    } else {
      history.label = fabric_.label(FabricPort{device->second, port.end.port});
      history.lid = fabric_.devices[device->second].lid;
    }
    history.cable = fabric_.cable_at(guid, port.end.port);
    history.where = port.where;
    history.where.source = readings_[reading].file->path;
    for (const auto& [name, count] : port.counts)
      history
          .series[{name, port.wide && (is_link_error(name) || port.end.guid == 0 || name == kWait)}]
          .push_back({count, reading});
  }

  // ibqueryerrors leaves out what is zero, so a sweep that did reach the port says that it was.
  void add_zeros(const PortHistory& port, std::vector<Sample>& samples) const {
    const int scope = readings_[samples[0].reading].reading->nodes_checked;
    for (const std::size_t sweep : sweeps_) {
      const CounterReading& reading = *readings_[sweep].reading;
      if (std::ranges::count(samples, sweep, &Sample::reading) == 0 && scope > 0 &&
          reading.nodes_checked * 10LL >= scope * 9LL &&
          (reading.failures == 0 || (port.lid > 0 && !reading.silent_lids.contains(port.lid))))
        samples.push_back({0, sweep});
    }
    std::ranges::stable_sort(samples, {}, &Sample::reading);
  }

  std::optional<double> seconds_between(const Sample& first, const Sample& last) const {
    const auto& from = readings_[first.reading].file->fabric->time;
    const auto& to = readings_[last.reading].file->fabric->time;
    return from && to > from ? std::optional(*to - *from) : seen_.standards.seconds;
  }

  void compare(PortHistory& port) {
    FabricTraffic traffic{port.label, port.cable};
    std::vector<std::string> old;
    bool fell = false;
    bool is_unmatched = false;
    for (auto& [key, samples] : port.series) {
      const auto& [name, wide] = key;
      const bool is_error = is_link_error(name);
      if (is_error || name == kWait || name == "port_xmit_discards") add_zeros(port, samples);
      const Sample& first = samples.front();
      const Sample& last = samples.back();
      if (!wide && is_stuck(name, is_error ? first.count : last.count) &&
          last.count >= first.count) {
        traffic.saturated.insert(name);
        if (is_error) stuck_.push_back(port.label + " " + name);
      } else if (last.count < first.count) {
        fell |= is_error;
      } else if (first.reading != last.reading) {
        traffic.rises[name] = last.count - first.count;
        traffic.seconds = seconds_between(first, last);
      }
      if (!is_error || first.count != last.count || last.count == 0 ||
          traffic.saturated.contains(name))
        continue;
      is_unmatched |= samples.size() == 1;
      // Every restart of a host takes its link down once.
      if (name != "link_downed") old.push_back(fmt::format("{} {}", name, last.count));
    }
    if (fell) fallen_.push_back(port.label);
    unmatched_ += is_unmatched ? 1 : 0;
    if (!note_errors(port, traffic) && !old.empty()) {
      if (old_.empty()) old_where_ = port.where;
      old_.push_back(fmt::format("{} ({})", cable_of(traffic), join(old, ", ")));
    }
    if (!traffic.rises.empty() || !traffic.saturated.empty()) seen_.traffic.push_back(traffic);
  }

  std::string cable_of(const FabricTraffic& port) const {
    return port.cable ? fabric_.label(fabric_.cables[*port.cable]) : port.label;
  }

  bool note_errors(const PortHistory& port, const FabricTraffic& traffic) {
    std::vector<std::string> parts;
    bool is_grave = false;
    for (const auto& [name, rise] : traffic.rises) {
      if (rise == 0 || !is_link_error(name)) continue;
      parts.push_back(fmt::format("{} by {}", name, rise));
      is_grave |= name == "link_downed" && traffic.seconds && *traffic.seconds <= 600;
      is_grave |= rise >= kFewErrors &&
                  static_cast<double>(rise) >= kErrorsPerSecond * traffic.seconds.value_or(0);
    }
    if (parts.empty()) return false;
    Rise& rise = rising_[cable_of(traffic)];
    rise.cable = port.cable;
    rise.label = cable_of(traffic);
    rise.parts.push_back(
        fmt::format("{}{} at {}", join(parts, ", "),
                    traffic.seconds ? " in " + format_duration(*traffic.seconds) : "", port.label));
    rise.evidence.push_back(port.where);
    rise.is_grave |= is_grave;
    return true;
  }

  void report(const Rise& rise) {
    constexpr std::string_view kRule = "network.fabric.errors-rising";
    std::string summary = fmt::format("Errors rose on {}{}: {}", rise.cable ? "the link from " : "",
                                      rise.label, join(rise.parts, "; "));
    const Severity severity = rise.is_grave ? Severity::fail : Severity::warn;
    Finding& finding = rise.cable ? seen_.add(kRule, *rise.cable, std::move(summary), severity)
                                  : seen_.add(kRule, std::move(summary));
    finding.severity = severity;
    finding.evidence = rise.evidence;
    if (!rise.cable) finding.subject.device = rise.label;
  }

  void report_congestion() {
    std::vector<std::pair<double, const FabricTraffic*>> waiting;
    for (const FabricTraffic& port : seen_.traffic) {
      const auto wait = port.rises.find(std::string(kWait));
      if (wait == port.rises.end() || !port.seconds) continue;
      const double rate = static_cast<double>(wait->second) / *port.seconds;
      if (rate >= kCongestedTicksPerSecond) waiting.emplace_back(rate, &port);
    }
    if (waiting.empty()) return;
    std::ranges::sort(waiting, std::greater{});
    Finding& note =
        seen_.add("network.fabric.congestion",
                  fmt::format("{} had to wait to send, most on the link from {}",
                              counted(waiting.size(), "port"), cable_of(*waiting[0].second)));
    note.count = waiting.size();
    waiting.resize(std::min<std::size_t>(waiting.size(), 4));
    for (const auto& [rate, port] : waiting)
      note.evidence.push_back(
          {port->label, 0, fmt::format("{:.3g} ticks of waiting a second", rate)});
  }

  FabricInspection& seen_;
  const Fabric& fabric_;
  std::vector<TimedReading> readings_;
  std::vector<std::size_t> sweeps_;
  std::map<int, std::uint64_t> by_lid_;
  std::map<std::tuple<std::uint64_t, int, int>, PortHistory> ports_;  // By GUID or LID, and port.
  std::map<std::string, Rise> rising_;
  std::vector<std::string> old_;
  Citation old_where_;
  std::vector<std::string> stuck_;
  std::vector<std::string> fallen_;
  std::size_t unmatched_ = 0;
};

}  // namespace

void check_counters(FabricInspection& seen, const Evidence& evidence) {
  CounterChecker(seen, evidence).check();
}

}  // namespace strata
