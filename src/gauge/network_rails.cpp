#include "gauge/network_rails.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace strata {
namespace {

using Ports = std::vector<BenchPort>;
constexpr double kSlowestFabric = 100e9;  // Slower Ethernet is the host's, though it can do RoCE.

bool is_active(const BenchPort& port) { return port.state.starts_with("active"); }

bool has_tool(const Attendee& node, std::string_view tool) {
  return std::ranges::count(node.facts["tools"].items(), tool, &Value::text) > 0;
}

Ports ports_of(const Attendee& node, std::size_t index) {
  Ports ports;
  for (const Value& one : node.facts["ports"].items()) {
    const auto text = [&](const char* key) { return std::string(one[key].text()); };
    ports.push_back({index, text("name"), text("state"), text("link_layer"),
                     one["rate"].number().value_or(0), text("model"), text("pci"), text("network"),
                     "", text("narrow_pcie")});
  }
  std::ranges::stable_sort(ports, {}, &BenchPort::pci);
  return ports;
}

bool has_same_slot(const BenchPort& a, const BenchPort& b) {
  return !a.pci.empty() && a.pci == b.pci && after(a.name, ":") == after(b.name, ":") &&
         a.model == b.model;
}

// Names shift when an adapter is gone and slots do not, so slots count first.
enum class Likeness : std::uint8_t { subnet, slot, name, rate, kind };

bool is_like(const BenchPort& port, const BenchPort& model, Likeness likeness, const Ports& own) {
  if (port.link_layer != model.link_layer) return false;
  const bool both_up = is_active(port) && is_active(model);
  if (both_up && port.link_layer == "infiniband" && port.network != model.network) return false;
  switch (likeness) {
    case Likeness::subnet:
      return both_up && port.link_layer == "ethernet" && !port.network.empty() &&
             port.network == model.network &&
             std::ranges::count(own, port.network, &BenchPort::network) == 1;
    case Likeness::slot:
      return has_same_slot(port, model);
    case Likeness::name:
      return port.name == model.name && port.model == model.model;
    case Likeness::rate:
      return both_up && port.rate == model.rate;
    default:
      return both_up && port.link_layer == "infiniband";
  }
}

// Adds a node's ports to the groups, or starts new ones. A group's first port is its model.
void place(Ports own, std::vector<Ports>& groups) {
  std::vector<bool> is_placed(own.size());
  const std::size_t known = groups.size();
  // Among machines of another build, an equal slot or name may be chance.
  const auto in_known_slots = std::ranges::count_if(own, [&](const BenchPort& port) {
    return std::ranges::any_of(groups, [&](const Ports& in) { return has_same_slot(port, in[0]); });
  });
  const bool is_same_build = 2 * in_known_slots > std::ssize(own);
  for (const Likeness likeness :
       {Likeness::subnet, Likeness::slot, Likeness::name, Likeness::rate, Likeness::kind}) {
    for (std::size_t i = 0; i < own.size(); ++i) {
      for (std::size_t g = 0; g < known && !is_placed[i]; ++g) {
        Ports& group = groups[g];
        if (group.back().node == own[i].node || !is_like(own[i], group[0], likeness, own)) continue;
        const bool is_sure =
            likeness == Likeness::subnet || (likeness == Likeness::slot && is_same_build);
        const bool is_by_place = likeness == Likeness::slot || likeness == Likeness::name;
        if (!is_sure && is_by_place && own[i].rate != group[0].rate) continue;
        own[i].is_sure = is_sure;
        group.push_back(own[i]);
        is_placed[i] = true;
      }
    }
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!is_placed[i]) groups.push_back({own[i]});
  }
  for (Ports& group : groups) {
    if (!is_active(group.front()) && is_active(group.back()))
      std::swap(group.front(), group.back());
  }
}

std::vector<Ports> group_ports(const std::vector<Attendee>& nodes) {
  std::vector<std::pair<std::string, Ports>> layouts;
  std::map<std::string, int> users;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    auto& [layout, ports] = layouts.emplace_back("", ports_of(nodes[i], i));
    for (const BenchPort& port : ports) layout += port.pci + port.link_layer + port.model;
    ++users[layout];
  }
  // The most usual layout is the model for the others.
  std::ranges::stable_sort(layouts, std::greater{}, [&](const auto& one) {
    return std::pair(users[one.first], one.second.size());
  });
  std::vector<Ports> groups;
  for (auto& [layout, ports] : layouts) place(std::move(ports), groups);
  return groups;
}

BenchRail rail_of(Ports group) {
  BenchRail rail{std::string(group[0].name), group[0].link_layer};
  std::ranges::sort(group, {}, &BenchPort::node);
  std::map<double, int> rates;
  int most = 0;
  for (BenchPort& port : group) {
    if (is_active(port)) ++rates[port.rate];
    (is_active(port) ? rail.ports : rail.down).push_back(std::move(port));
  }
  for (const auto& [rate, count] : rates) {
    if (count >= most) rail.rate = rate;
    most = std::max(most, count);
  }
  return rail;
}

// The rails for GPUs are those of the profile, or else of the kind that carries most in all.
void keep_compute_rails(NetworkTrial& trial, const Profile* profile) {
  std::map<std::pair<std::string, double>, double> carried;
  for (const BenchRail& rail : trial.rails) {
    const bool is_promised = profile != nullptr && rail.link_layer == profile->rdma_link_layer;
    carried[{rail.link_layer, rail.rate}] += (rail.rate + (rail.link_layer == "ethernet" ? 0 : 1)) *
                                             static_cast<double>(rail.ports.size()) *
                                             (is_promised ? 1000 : 1);
  }
  if (carried.empty()) return;
  const auto chosen =
      std::ranges::max_element(carried, {}, [](const auto& one) { return one.second; })->first;
  std::erase_if(trial.rails, [&](const BenchRail& rail) {
    if (rail.link_layer == chosen.first && rail.rate >= chosen.second) return false;
    trial.left_out.insert(trial.left_out.end(), rail.ports.begin(), rail.ports.end());
    return true;
  });
}

void use_tcp(NetworkTrial& trial, const std::vector<Attendee>& nodes, const std::string& wanted) {
  BenchRail rail{"TCP", "tcp"};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    std::optional<BenchPort> best;
    for (const Value& one : nodes[i].facts["interfaces"].items()) {
      const double rate = one["rate"].number().value_or(0);
      const std::string address(one["address"].text());
      const bool is_usable = wanted.empty()
                                 ? rate > 0 || std::ranges::count(nodes[i].addresses, address) > 0
                                 : one["name"].text() == wanted;
      if (is_usable && (!best || rate > best->rate))
        best = {i, std::string(one["name"].text()), "active", "tcp", rate, "", "", "", address};
    }
    if (!has_tool(nodes[i], "iperf3")) {
      trial.skipped.push_back({nodes[i].name, "iperf3 is not installed"});
    } else if (!best) {
      trial.skipped.push_back(
          {nodes[i].name, "it has no IPv4 address" + (wanted.empty() ? "" : " on " + wanted)});
    } else {
      rail.ports.push_back(*best);
    }
  }
  trial.rails = {rail};
  trial.left_out.clear();
}

// Why RDMA that is there, or should be, cannot be measured. Empty if there is none.
std::string rdma_missed(const std::vector<Ports>& groups, const Profile* profile) {
  for (const Ports& group : groups) {
    if (group[0].link_layer == "efa") return "strata cannot measure EFA";
    if (group[0].link_layer == "infiniband" && group.size() > 1)
      return "no InfiniBand port is active on two nodes";
  }
  return profile != nullptr && profile->rdma_ports > 0
             ? "the profile has RDMA ports, but none is active on two nodes"
             : "";
}

}  // namespace

NetworkTrial find_rails(const std::vector<Attendee>& nodes, const RailChoice& choice) {
  NetworkTrial trial;
  for (const Attendee& node : nodes) trial.nodes.push_back(node.name);
  const std::vector<Ports> groups = choice.tcp ? std::vector<Ports>{} : group_ports(nodes);
  const bool wants_rdma = choice.profile != nullptr && choice.profile->rdma_ports > 0;
  for (const Ports& group : groups) {
    BenchRail rail = rail_of(group);
    const bool is_roce =
        rail.link_layer == "ethernet" && (wants_rdma || rail.rate >= kSlowestFabric);
    if ((is_roce || rail.link_layer == "infiniband") && !rail.ports.empty()) {
      trial.rails.push_back(std::move(rail));
    } else {
      trial.left_out.insert(trial.left_out.end(), rail.ports.begin(), rail.ports.end());
    }
  }
  keep_compute_rails(trial, choice.profile);
  if (std::ranges::none_of(trial.rails, [](const BenchRail& rail) {
        return rail.ports.size() + rail.down.size() > 1;
      })) {
    if (const std::string why = choice.tcp ? "" : rdma_missed(groups, choice.profile); !why.empty())
      trial.skipped.push_back({"RDMA", why});
    use_tcp(trial, nodes, choice.interface);
    return trial;
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const bool has_perftest =
        has_tool(nodes[i], "ib_write_bw") && has_tool(nodes[i], "ib_write_lat");
    std::ptrdiff_t own = 0;
    for (BenchRail& rail : trial.rails) {
      own += std::ranges::count(rail.ports, i, &BenchPort::node) +
             std::ranges::count(rail.down, i, &BenchPort::node);
      if (!has_perftest) std::erase_if(rail.ports, [&](const auto& one) { return one.node == i; });
    }
    if (own == 0 || !has_perftest)
      trial.skipped.push_back({nodes[i].name, own == 0 ? "it has no port on the others' rails"
                                                       : "perftest is not installed"});
  }
  return trial;
}

}  // namespace strata
