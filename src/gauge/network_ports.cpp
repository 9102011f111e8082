#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/number.h"
#include "base/text.h"
#include "gauge/network_node.h"
#include "layers/network/formats/port_fields.h"
#include "system/kernel_files.h"
#include "system/peer_link.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr std::string_view kMappedIpv4 = "0000:0000:0000:0000:0000:ffff:";

std::string text_at(KernelFiles& files, const std::string& path) {
  return std::string(files.read_once(path).value_or(""));
}

// RoCE v2 is routed and v1 is not, and a link-local address reaches only its own segment.
int merit_of(std::string_view gid, std::string_view type) {
  if (type.empty() || gid.find_first_not_of("0:") == std::string_view::npos) return 0;
  const int reach = gid.starts_with(kMappedIpv4) ? 3 : gid.starts_with("fe80") ? 1 : 2;
  return reach + (contains(type, "v2") ? 3 : 0);
}

std::string ipv4_in(std::string_view gid) {
  if (!consume(gid, kMappedIpv4)) return "";
  const std::string digits = replace_all(gid, ":", "");
  std::uint32_t bits = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), bits, 16);
  return fmt::format("{}.{}.{}.{}", bits >> 24U, (bits >> 16U) & 255U, (bits >> 8U) & 255U,
                     bits & 255U);
}

void add_roce_address(KernelFiles& files, const std::string& folder,
                      const std::vector<OwnAddress>& addresses, Value& port) {
  int best = 0;
  for (const std::string& index : files.list(folder + "gids")) {
    const std::string gid = text_at(files, fmt::format("{}gids/{}", folder, index));
    const int merit =
        merit_of(gid, text_at(files, fmt::format("{}gid_attrs/types/{}", folder, index)));
    if (merit <= best) continue;
    best = merit;
    port.at("gid_index") = parse_integer(index);
    const auto own = std::ranges::find(addresses, ipv4_in(gid), &OwnAddress::address);
    port.at("network") = own == addresses.end() ? "" : own->network;
  }
}

Value describe_port(KernelFiles& files, const std::string& device, const std::string& number,
                    const std::vector<OwnAddress>& addresses) {
  const std::string adapter = fmt::format("/sys/class/infiniband/{}/", device);
  const std::string folder = fmt::format("{}ports/{}/", adapter, number);
  Port port;
  for (const char* file : {"state", "link_layer", "rate"})
    set_port_field(port, file, text_at(files, folder + file));
  if (base_name(files.link_target(adapter + "device/driver")) == "efa") port.link_layer = "efa";
  std::error_code absent;
  const std::string pci =
      std::filesystem::canonical(files.root() + adapter + "device", absent).filename();
  Value value = Value::Object{{"name", device + ":" + number},
                              {"state", port.state},
                              {"link_layer", port.link_layer},
                              {"rate", port.rate_bits_per_second},
                              {"model", text_at(files, adapter + "hca_type")},
                              {"pci", contains(pci, ":") ? normal_pci(pci) : ""}};
  const auto width = parse_integer(text_at(files, adapter + "device/current_link_width"));
  const auto widest = parse_integer(text_at(files, adapter + "device/max_link_width"));
  if (width > 0 && width < widest)
    value.add("narrow_pcie", fmt::format("its PCIe link is x{} of x{}", *width, *widest));
  if (port.link_layer == "ethernet") {
    add_roce_address(files, folder, addresses, value);
  } else {
    // Ports of one subnet have the same prefix and manager.
    value.add("network",
              text_at(files, folder + "gids/0").substr(0, 19) + text_at(files, folder + "sm_lid"));
  }
  return value;
}

}  // namespace

Value describe_network(const std::string& root) {
  KernelFiles files(root);
  const std::vector<OwnAddress> addresses = own_addresses();
  Value facts = Value::Object{};
  for (const std::string& device : files.list("/sys/class/infiniband")) {
    for (const std::string& number : files.list("/sys/class/infiniband/" + device + "/ports"))
      facts.at("ports").append(describe_port(files, device, number, addresses));
  }
  for (const OwnAddress& own : addresses) {
    const std::string folder = "/sys/class/net/" + own.interface;
    const bool is_real = files.exists(folder + "/device") || files.exists(folder + "/bonding");
    const auto megabits = parse_number(is_real ? text_at(files, folder + "/speed") : "");
    facts.at("interfaces")
        .append(Value::Object{{"name", own.interface},
                              {"address", own.address},
                              {"rate", megabits > 0 ? *megabits * 1e6 : 0}});
  }
  for (const char* tool : {"ib_write_bw", "ib_write_lat", "iperf3"}) {
    if (!find_program(tool).empty()) facts.at("tools").append(tool);
  }
  return facts;
}

}  // namespace strata
