#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "fabric/inspection.h"

// A port without a cable looks the same as one whose cable was pulled, so a switch is held to its
// peers: those that lead up to the same switches.
namespace strata {
namespace {

using PortsByNeighbour = std::map<std::size_t, std::set<int>>;
using Side = std::map<std::size_t, PortsByNeighbour>;

int cables_between(const PortsByNeighbour& own, std::size_t other) {
  const auto found = own.find(other);
  return found == own.end() ? 0 : static_cast<int>(found->second.size());
}

int cables_of(const PortsByNeighbour& own) {
  std::size_t total = 0;
  for (const auto& [other, ports] : own) total += ports.size();
  return static_cast<int>(total);
}

// Switches of two tiers that are cabled to each other, and to no others of those tiers.
class Stage {
 public:
  Stage(FabricInspection& seen, std::size_t first, std::set<std::size_t>& taken)
      : seen_(seen), fabric_(seen.fabric) {
    const int tier = fabric_.devices[first].tier;
    for (std::vector<std::size_t> open = {first}; !open.empty();) {
      const std::size_t device = open.back();
      open.pop_back();
      const bool is_lower = fabric_.devices[device].tier == tier;
      if ((is_lower ? lower_ : upper_).contains(device)) continue;
      PortsByNeighbour& own = (is_lower ? lower_ : upper_)[device];
      if (is_lower) taken.insert(device);
      for (const auto& [port, cable] : fabric_.devices[device].cables) {
        const std::size_t other = fabric_.cables[cable].end_beyond(device).device;
        if (fabric_.devices[other].tier != (is_lower ? tier + 1 : tier)) continue;
        own[other].insert(port);
        open.push_back(other);
      }
    }
  }

  void check() {
    if (upper_.empty()) return;
    std::map<int, int> totals;
    for (const auto& [device, own] : lower_) ++totals[cables_of(own)];
    int pattern = 0;
    for (const auto& [upper, ports] : upper_) {
      std::map<int, int> counts;
      for (const auto& [device, own] : lower_) ++counts[cables_between(own, upper)];
      pattern += usual_[upper] = most_usual(counts);
    }
    // Most may lack one, each another. Or each may have one more to some spines, by design.
    due_ = std::max(most_usual(totals), std::min(pattern, totals.rbegin()->first));
    for (const auto& [device, own] : lower_) {
      const FabricLoad* load = seen_.load_of(device);
      if (load != nullptr && cables_of(own) >= due_)
        full_ratio_ = std::max(full_ratio_, load->ratio().value_or(0));
    }
    for (const auto& [device, own] : lower_) check(device, own);
  }

 private:
  void check(std::size_t device, const PortsByNeighbour& own) {
    std::set<int> counts;
    bool is_usual = true;
    for (const auto& [upper, usual] : usual_) {
      if (usual > 0) counts.insert(cables_between(own, upper));
      is_usual &= cables_between(own, upper) >= usual;
    }
    if (counts.empty() || is_usual) return;
    const FabricLoad* load = seen_.load_of(device);
    const int lacking = due_ - cables_of(own);
    // A leaf with fewer hosts, or with storage alone, may have fewer cables to every spine.
    if (counts.size() == 1 && upper_.size() > 1 && load != nullptr &&
        (!load->has_compute || load->ratio() <= full_ratio_ * kRatioSlack))
      return;
    int known = 0;
    for (const auto& one : seen_.absences) known += one.lower == device ? one.cables : 0;
    if (lacking > known) report_missing(device, own, lacking - known);
    if (lacking <= 0 && known == 0 &&
        (*counts.rbegin() - *counts.begin() > 1 || counts.contains(0)) &&
        own.size() * 2 > upper_.size())
      report_uneven(device, own);
  }

  // Cabling repeats itself: the ports are those that the device's peers use for the same neighbour.
  std::string likely_end(const Side& side, std::size_t device, std::size_t toward,
                         int count) const {
    std::map<std::set<int>, int> habits;
    for (const auto& [peer, own] : side) {
      if (peer != device && own.contains(toward)) ++habits[own.at(toward)];
    }
    const std::string& name = fabric_.devices[device].name;
    if (habits.empty() || habits.at(most_usual(habits)) * 2L < std::ssize(side) - 1) return name;
    std::set<int> ports = most_usual(habits);
    std::erase_if(ports, [&](int port) { return fabric_.devices[device].cables.contains(port); });
    return std::cmp_not_equal(ports.size(), count)
               ? name
               : fmt::format("{} port{} {}", name, count > 1 ? "s" : "", compress_ranges(ports));
  }

  void report_missing(std::size_t device, const PortsByNeighbour& own, int lacking) {
    std::vector<std::string> places;
    for (const auto& [upper, usual] : usual_) {
      const int count = usual - cables_between(own, upper);
      if (count <= 0) continue;
      places.push_back(likely_end(lower_, device, upper, count) + " to " +
                       likely_end(upper_, upper, device, count));
      seen_.absences.push_back({device, upper, count, seen_.findings.size()});
    }
    const FabricCable& sample = fabric_.cables[fabric_.uplinks_of(device)[0]];
    seen_.lost[device] += lacking * sample.rate.bits_per_second();
    const FabricLoad* load = seen_.load_of(device);
    const auto ratio = load != nullptr ? load->ratio() : std::nullopt;
    Finding& finding =
        add("network.fabric.missing-uplink", device,
            fmt::format("{} has {} of {}{}; missing: {}", fabric_.devices[device].name,
                        cables_of(own), counted(due_, "uplink"),
                        ratio > kRatioSlack ? " and is " + ratio_text(*ratio) : "",
                        clip(join(places, "; "), 400)));
    finding.count = lacking;
    if (ratio && *ratio <= seen_.standards.oversubscription.value_or(1) * kRatioSlack)
      finding.severity = Severity::warn;
  }

  void report_uneven(std::size_t device, const PortsByNeighbour& own) {
    std::vector<std::string> odd;
    for (const auto& [upper, usual] : usual_) {
      const int count = cables_between(own, upper);
      if (count == usual) continue;
      odd.push_back(fmt::format("{} to {}, not {}", count, fabric_.devices[upper].name, usual));
      if (count < usual)
        seen_.absences.push_back({device, upper, usual - count, seen_.findings.size()});
    }
    add("network.fabric.uneven-uplinks", device,
        fmt::format("The uplinks of {} are spread unevenly: {}", fabric_.devices[device].name,
                    clip(join(odd, "; "), 400)));
  }

  Finding& add(std::string_view rule, std::size_t device, std::string summary) {
    std::set<int> ports;
    const auto uplinks = fabric_.uplinks_of(device);
    for (const std::size_t cable : uplinks) ports.insert(fabric_.cables[cable].end_at(device).port);
    Finding& finding = seen_.add(rule, std::move(summary));
    finding.subject.device = fabric_.devices[device].name;
    const Citation& first = fabric_.cables[uplinks[0]].where;
    finding.evidence = {{first.source, first.line, "uplinks on ports " + compress_ranges(ports)}};
    return finding;
  }

  FabricInspection& seen_;
  const Fabric& fabric_;
  Side lower_;
  Side upper_;
  std::map<std::size_t, int> usual_;  // How many cables a lower switch has to each upper one.
  int due_ = 0;
  double full_ratio_ = 0;  // The worst among leaves that have all their uplinks.
};

}  // namespace

void check_uplinks(FabricInspection& seen) {
  std::set<std::size_t> taken;
  for (std::size_t i = 0; i < seen.fabric.devices.size(); ++i) {
    const int tier = seen.fabric.devices[i].tier;
    if (tier > 0 && tier < seen.fabric.tiers && !taken.contains(i)) Stage(seen, i, taken).check();
  }
}

}  // namespace strata
