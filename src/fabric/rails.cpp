#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/text.h"
#include "fabric/inspection.h"

// A host's adapters are held to those of its mates: the hosts that share a leaf with it.
namespace strata {
namespace {

using Names = std::set<std::string>;

class RailChecker {
 public:
  explicit RailChecker(FabricInspection& seen) : seen_(seen), fabric_(seen.fabric) {
    for (std::size_t i = 0; i < fabric_.cables.size(); ++i) {
      const FabricDevice& lower = fabric_.devices[fabric_.cables[i].lower.device];
      if (lower.kind != FabricDevice::Kind::compute || fabric_.devices[leaf_of(i)].tier != 1)
        continue;
      if (lower.host.empty()) has_unnamed_.insert(leaf_of(i));
      if (!lower.host.empty() && !lower.adapter.empty()) hosts_[lower.host][lower.adapter] = i;
    }
    for (const auto& [host, rails] : hosts_) {
      for (const std::size_t leaf : leaves_of(rails)) {
        for (const auto& [name, cable] : rails) ++habits_[leaf][name][leaf_of(cable)];
      }
    }
  }

  void find_strays() {
    std::map<std::string, std::map<std::size_t, std::size_t>>
        strays;  // Cables and their due leaves.
    for (const auto& [host, rails] : hosts_) {
      // A host whose devices are numbered otherwise cannot be compared.
      if (std::ranges::any_of(rails, [&](const auto& rail) {
            return total(habits_[leaf_of(rail.second)][rail.first]) < 3;
          }))
        continue;
      for (const auto& [name, cable] : rails) {
        const auto& habit = habits_[leaf_of(cable)][name];
        if (habit.at(leaf_of(cable)) * 3 <= total(habit) &&
            habit.at(most_usual(habit)) * 2 > total(habit))
          strays[host][cable] = most_usual(habit);
      }
    }
    if (strays.size() > 2 && strays.size() * 4 > hosts_.size()) return;  // Not cabled by rails.
    for (const auto& [host, cables] : strays) report_strays(host, cables);
  }

  void find_missing() {
    std::map<std::string, std::map<Names, int>> outfits;  // By family.
    for (const auto& [host, rails] : hosts_) ++outfits[family_of(host)][names_of(rails)];
    std::map<std::pair<Names, bool>, Names> lacking;
    for (const auto& [host, rails] : hosts_) {
      const Names own = names_of(rails);
      const auto& kinds = outfits[family_of(host)];
      Names missing = most_usual(kinds);
      if (kinds.at(missing) <= kinds.at(own) || !std::ranges::includes(missing, own) ||
          seen_.hosts_with_losses.contains(host))
        continue;
      auto& of_mates = habits_[leaf_of(rails.begin()->second)];
      bool mates_have_it = false;
      std::erase_if(missing, [&](const std::string& name) {
        const auto& habit = of_mates[name];
        if (own.contains(name) || (!habit.empty() && has_unnamed_.contains(most_usual(habit))))
          return true;
        mates_have_it |= !habit.empty();
        return false;
      });
      if (!missing.empty()) lacking[{missing, mates_have_it}].insert(host);
    }
    for (const auto& [what, hosts] : lacking) report_missing(hosts, what.first, what.second);
  }

 private:
  using Rails = std::map<std::string, std::size_t>;  // Cables by the adapter's name.

  std::size_t leaf_of(std::size_t cable) const { return fabric_.cables[cable].upper.device; }
  std::set<std::size_t> leaves_of(const Rails& rails) const {
    std::set<std::size_t> leaves;
    for (const auto& [name, cable] : rails) leaves.insert(leaf_of(cable));
    return leaves;
  }
  static Names names_of(const Rails& rails) {
    Names names;
    for (const auto& [name, cable] : rails) names.insert(name);
    return names;
  }
  static int total(const std::map<std::size_t, int>& habit) {
    int sum = 0;
    for (const auto& [leaf, count] : habit) sum += count;
    return sum;
  }

  void report_strays(const std::string& host, const std::map<std::size_t, std::size_t>& cables) {
    const auto& [first, due] = *cables.begin();
    const auto& [last, last_due] = *cables.rbegin();
    const bool swapped = cables.size() == 2 && due == leaf_of(last) && last_due == leaf_of(first);
    Finding& finding = seen_.add("network.fabric.wrong-rail", first, "");
    finding.evidence.clear();
    std::vector<std::string> parts;
    for (const auto& [number, leaf] : cables) {
      const FabricCable& cable = fabric_.cables[number];
      parts.push_back(fmt::format("{} is on {}{}", fabric_.devices[cable.lower.device].adapter,
                                  fabric_.label(cable.upper),
                                  swapped ? "" : " and not on " + fabric_.devices[leaf].name));
      finding.evidence.push_back(cable.where);
      seen_.cable_findings.emplace(number, seen_.findings.size() - 1);
    }
    std::ranges::sort(parts);
    finding.summary = fmt::format(
        "{} {}: {}", host, swapped ? "has two cables swapped" : "is cabled to the wrong rail",
        join(parts, ", "));
  }

  void report_missing(const Names& hosts, const Names& missing, bool mates_have_it) {
    const std::string names = join({missing.begin(), missing.end()}, ", ");
    Finding& finding = seen_.add(
        "network.fabric.missing-rail",
        fmt::format("{} {} no link on {}, which most hosts have{}",
                    clip(compress_hostlist(hosts), 200), hosts.size() == 1 ? "has" : "have", names,
                    mates_have_it ? "" : "; nor has any host beside them, so a leaf may be off"));
    if (!mates_have_it) finding.severity = Severity::warn;
    finding.nodes = hosts;
    finding.subject = {.node = hosts.size() == 1 ? *hosts.begin() : "", .device = names};
    const Rails& rails = hosts_[*hosts.begin()];
    const Names present = names_of(rails);
    const Citation& where = fabric_.cables[rails.begin()->second].where;
    finding.evidence = {{where.source, where.line,
                         *hosts.begin() + " has " + join({present.begin(), present.end()}, ", ")}};
  }

  FabricInspection& seen_;
  const Fabric& fabric_;
  std::map<std::string, Rails> hosts_;
  // For the hosts of each leaf and each name of an adapter: how many have it on which leaf.
  std::map<std::size_t, std::map<std::string, std::map<std::size_t, int>>> habits_;
  std::set<std::size_t> has_unnamed_;  // Leaves with adapters that may be any host's.
};

}  // namespace

void check_rails(FabricInspection& seen) {
  RailChecker checker(seen);
  checker.find_strays();
  checker.find_missing();
}

}  // namespace strata
