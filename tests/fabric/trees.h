#pragma once
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

// Made-up fabrics, as the InfiniBand tools would list them.
namespace strata {

class MadeFabric {
 public:
  using End = std::pair<std::string, int>;  // An adapter's name has a blank in it.
  struct Cord {
    End lower;
    End upper;
    std::string rate = "4xHDR";
  };

  // Hosts "gpuN" with `rails` adapters, each on a leaf of its own rail. Uplinks start at port 21.
  static MadeFabric tree(int leaves, int hosts, int spines, int each = 1, int rails = 1,
                         int first = 0) {
    MadeFabric made;
    for (int leaf = 0; leaf < leaves; ++leaf) {
      const std::string name = fmt::format("leaf{}", first + leaf);
      for (int host = 0; host < hosts; ++host)
        made.cords.push_back(
            {{fmt::format("gpu{} mlx5_{}", ((first + leaf) / rails * hosts) + host, leaf % rails),
              1},
             {name, host + 1}});
      for (int up = 0; up < spines * each; ++up)
        made.cords.push_back(
            {{name, 21 + up},
             {fmt::format("spine{}", first + (up / each)), 1 + (leaf * each) + (up % each)}});
    }
    return made;
  }

  // Pods of four leaves and four spines. Each spine has `cores` of its own rank.
  static MadeFabric three_tiers(int pods, int cores) {
    MadeFabric made;
    for (int pod = 0; pod < pods; ++pod) {
      for (const Cord& cord : tree(4, 4, 4, 1, 1, pod * 4).cords) made.cords.push_back(cord);
      for (int up = 0; up < 4 * cores; ++up)
        made.cords.push_back({{fmt::format("spine{}", (pod * 4) + (up / cores)), 21 + (up % cores)},
                              {fmt::format("core{}", up), pod + 1}});
    }
    return made;
  }

  Cord& at(const std::string& name, int port = 1) {
    return *std::ranges::find(cords, End{name, port}, &Cord::lower);
  }
  MadeFabric& pull(const std::string& name, int port = 1) {
    std::erase_if(cords, [&](const Cord& cord) { return cord.lower == End{name, port}; });
    return *this;
  }

  static unsigned guid_of(const std::string& name) {
    unsigned hash = 7;
    for (const char c : name) hash = (hash * 131) + static_cast<unsigned char>(c);
    return hash;
  }
  int lid_of(const std::string& name) const {
    return has_lids ? static_cast<int>(guid_of(name) % 49000) + 1 : 0;
  }

  std::string discovered() const {
    std::string text = "#\n# Topology file: generated on Sat Mar  1 10:00:00 2025\n#\n";
    for (const auto& [name, ports] : by_device()) {
      text += is_host(name) ? fmt::format("\nCa\t1 {}\t\t# \"{}\"\n", id_of(name), said(name))
                            : fmt::format("\nSwitch\t40 {}\t\t# \"{}\" base port 0 lid {} lmc 0\n",
                                          id_of(name), name, lid_of(name));
      for (const auto& [port, cord] : ports) {
        const auto& [far, far_port] = cord.upper;
        text += fmt::format("[{}]{}\t{}[{}]{}\t\t# {}\"{}\" lid {} {}\n", port, port_guid(name),
                            id_of(far), far_port, port_guid(far),
                            is_host(name) ? fmt::format("lid {} lmc 0 ", lid_of(name)) : "",
                            said(far), lid_of(far), cord.rate);
      }
    }
    return text;
  }

  // As iblinkinfo has it. Links that are not HDR get `hint`.
  std::string link_info(const std::string& hint = "") const {
    std::string text;
    for (const auto& [name, ports] : by_device()) {
      text += is_host(name) ? fmt::format("CA: {}:\n", name)
                            : fmt::format("Switch: 0x{:016x} {}:\n", guid_of(name), name);
      for (const auto& [port, cord] : ports)
        text += fmt::format(
            "      {}   {}  {}[  ] ==( {}X  {} Gbps Active/  LinkUp)==>  {}  {}[  ] \"{}\" ({} )\n",
            is_host(name) ? fmt::format("0x{:016x}", guid_of(name)) : "", lid_of(name), port,
            cord.rate[0], cord.rate.ends_with("HDR") ? "53.125" : "25.78125",
            lid_of(cord.upper.first), cord.upper.second, cord.upper.first,
            cord.rate == "4xHDR" ? "" : hint);
    }
    return text;
  }

  std::vector<Cord> cords;
  bool has_lids = true;

 private:
  static bool is_host(const std::string& name) { return name.find(' ') != std::string::npos; }
  // What follows "|" only keeps devices of one description apart.
  static std::string said(const std::string& name) { return name.substr(0, name.find('|')); }
  static std::string id_of(const std::string& name) {
    return fmt::format("\"{}-{:016x}\"", is_host(name) ? 'H' : 'S', guid_of(name));
  }
  static std::string port_guid(const std::string& name) {
    return is_host(name) ? fmt::format("({:x}) ", guid_of(name)) : "";
  }
  // `upper` is the far end.
  std::map<std::string, std::map<int, Cord>> by_device() const {
    std::map<std::string, std::map<int, Cord>> devices;
    for (const Cord& cord : cords) {
      devices[cord.lower.first][cord.lower.second] = cord;
      devices[cord.upper.first][cord.upper.second] = {cord.upper, cord.lower, cord.rate};
    }
    return devices;
  }
};

}  // namespace strata
