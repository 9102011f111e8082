// strata_sim SCENARIO DIR writes a simulated node's /sys, /proc and /dev under DIR, and DIR/nvml
// for the stand-in library. Without any keys but `version`, it is a healthy node of eight H100.
//
//   host, gpus, amd_gpus, ports: its name, and how many it has
//   layout: "SOCKETS CORES THREADS". CPUs are numbered by thread, then socket, then core.
//   nvml:   values for the libraries (see nvml.cpp, cuda.cpp and cublas.cpp)
//   files:  the content of files, by path
//   processes: each with pid, name, parent, uid, cgroup, title, environment, output and io;
//           and threads, busy (how many of them run), cpus (where they may) and numa_maps
//   remove: paths to take away
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "catalog/fields.h"
#include "system/files.h"

namespace strata {
namespace {

namespace fs = std::filesystem;

// A scenario's "/dev/kmsg" is the simulated node's, never this machine's.
std::string inside_node(const std::string& path) {
  const fs::path inside = (fs::path("/") / path).lexically_normal().relative_path();
  if (inside.empty()) throw std::runtime_error("\"" + path + "\" names no file of the node");
  return inside;
}

class NodeMaker {
 public:
  NodeMaker(fs::path root, std::string host) : root_(std::move(root)), host_(std::move(host)) {}

  void file(const std::string& path, std::string_view content) const {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path, std::ios::binary) << content << '\n';
  }

  void files(const std::string& folder, const std::map<std::string, std::string>& contents) const {
    for (const auto& [name, content] : contents) file(fs::path(folder) / name, content);
  }

  void host() const {
    std::string cpus;
    for (int cpu = 0; cpu < 16; ++cpu)
      cpus += fmt::format(
          "processor\t: {}\nmodel name\t: Simulated CPU\nphysical id\t: {}\ncore id\t: "
          "{}\nflags\t: fpu avx avx2 avx512f\n\n",
          cpu, cpu / 8, cpu % 4);
    // The mounts are read-only so that a full disk under DIR is no fault of the simulated node.
    files("proc", {{"cpuinfo", cpus},
                   {"meminfo", "MemTotal:       2113000000 kB"},
                   {"uptime", "500000.00 1.00"},
                   {"sys/kernel/hostname", host_},
                   {"sys/kernel/osrelease", "6.8.0-45"},
                   {"sys/kernel/random/boot_id", "0b0b0b0b-1111-2222-3333-444455556666"},
                   {"1/mounts",
                    "/dev/nvme0n1p1 / ext4 ro 0 0\n10.9.8.7@o2ib:/fs /scratch lustre ro,flock 0 0"},
                   {"2/stat", "2 (kthreadd) S 0"},
                   {"700/stat", "700 (slurmd) S 1"},
                   {"700/limits", "Max locked memory   unlimited   unlimited   bytes"},
                   {"fs/lustre/osc/fs-OST0000-osc-1/ost_server_uuid", "fs-OST0000_UUID\tFULL"}});
    files("sys", {{"devices/system/node/node0/cpulist", "0-7"},
                  {"devices/system/node/node1/cpulist", "8-15"},
                  {"class/dmi/id/bios_version", "1.4"},
                  {"class/net/eth0/device/class", "0x020000"},
                  {"class/net/eth0/type", "1"},
                  {"class/net/eth0/operstate", "up"},
                  {"class/net/eth0/speed", "25000"}});
    const std::string drive = device(0, 2, "0x010802", "0x144d", "nvme") + "/nvme/nvme0";
    files(drive, {{"model", "Simulated NVMe"},
                  {"firmware_rev", "1.0"},
                  {"state", "live"},
                  {"nvme0n1/size", "7501476528"}});
    link("sys/class/nvme/nvme0", drive);
    file("dev/kmsg", "6,1,9000000,-;NVRM: loading NVIDIA UNIX Open Kernel Module");
    fs::create_directories(root_ / "scratch");
  }

  void layout(std::string_view sizes) const {
    const int sockets = parse_integer(consume_word(sizes)).value_or(0);
    const int cores = sockets * parse_integer(consume_word(sizes)).value_or(0);
    const int threads = parse_integer(consume_word(sizes)).value_or(0);
    std::map<int, std::set<int>> by_socket;
    for (int cpu = 0; cpu < cores * threads; ++cpu) {
      const int socket = cpu % cores * sockets / cores;
      by_socket[socket].insert(cpu);
      files(fmt::format("sys/devices/system/cpu/cpu{}/topology", cpu),
            {{"physical_package_id", std::to_string(socket)},
             {"thread_siblings_list", fmt::format("{},{}", cpu % cores, (cpu % cores) + cores)}});
    }
    for (const auto& [socket, cpus] : by_socket)
      file(fmt::format("sys/devices/system/node/node{}/cpulist", socket), compress_ranges(cpus));
  }

  std::string nvidia(int count) const {
    if (count == 0) return "";
    std::string values = fmt::format(
        "init 0\ncount {}\nhandle 0\ndriver 570.86.15\ncuda 12080\nname NVIDIA H100 80GB "
        "HBM3\nvbios 96.00.99.00.01\nmemory 85520809984 536870912 1048576\n"
        "utilization 0 0\ntemperature 31\nmemory_temperature 38\nmilliwatts "
        "70500\nlimit_milliwatts 700000\ndefault_milliwatts 700000\necc 1 1\n"
        "corrected 9\nuncorrected 0\nlifetime_uncorrected 0\nrows 0 0 0 0\nreasons 1\ngeneration "
        "5\nmax_generation 5\nwidth 16\nmax_width 16\nreplays 0\n"
        "virtualization 0\nlinks 18\nlink_errors 0\nfabric 3 0 170\nrecovery 0\nmig 0 "
        "0\nmax_mig_devices 7\nprocesses 0 0 0\n",
        count);
    values +=
        "megahertz 1980\nmemory_megahertz 2619\npcie_sent 40\npcie_received 50\nlink_sent 7\n"
        "link_received 8\npower_cap_nanoseconds 0\ngpm 1\n";
    for (const int metric : {1, 2, 3, 5, 10, 20, 21}) values += fmt::format("gpm{} 0\n", metric);
    for (int gpu = 0; gpu < count; ++gpu) {
      values += fmt::format("{0}.minor {0}\n", gpu);
      const std::string folder = device(gpu, 0, "0x030200", "0x10de", "nvidia");
      const auto unique =
          (std::hash<std::string>()(host_) % 100000000 * 100) + static_cast<unsigned>(gpu);
      values += fmt::format(
          "{0}.bus_id 0000{1}\n{0}.uuid GPU-aaaaaaaa-bbbb-cccc-dddd-{2:012}\n{0}.serial "
          "165{2:010}\n",
          gpu, upper(base_name(folder)), unique);
    }
    device(9, 0, "0x068000", "0x10de", "nvidia-nvswitch");
    files("proc",
          {{"800/stat", "800 (nv-fabricmanage) S 1"},
           {"driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module  570.86.15"}});
    return values;
  }

  void amd(int gpu) const {
    const std::string folder = device(gpu, 0, "0x120000", "0x1002", "amdgpu");
    files(folder, {{"product_name", "AMD Instinct MI300X"},
                   {"unique_id", fmt::format("5ca1ab1e{:08x}", gpu)},
                   {"mem_info_vram_total", "206141652992"},
                   {"current_link_speed", "32.0 GT/s PCIe"},
                   {"current_link_width", "16"},
                   {"max_link_width", "16"},
                   {"ras/umc_err_count", "ue: 0\nce: 4"},
                   {"hwmon/hwmon1/power1_input", "141000000"},
                   {"hwmon/hwmon1/temp2_input", "44000"},
                   {"hwmon/hwmon1/temp2_label", "junction"},
                   {"hwmon/hwmon1/temp3_input", "39000"},
                   {"hwmon/hwmon1/temp3_label", "mem"}});
    link(fmt::format("sys/class/drm/card{}/device", gpu), folder);
  }

  void port(int number) const {
    const std::string pci = device(number, 1, "0x020700", "0x15b3", "mlx5_core");
    const std::string adapter = fmt::format("{}/infiniband/mlx5_{}", pci, number);
    files(adapter, {{"hca_type", "MT4129"}, {"fw_ver", "28.41.1000"}});
    files(adapter + "/ports/1", {{"state", "4: ACTIVE"},
                                 {"phys_state", "5: LinkUp"},
                                 {"link_layer", "InfiniBand"},
                                 {"rate", "400 Gb/sec (4X NDR)"}});
    for (const char* counter :
         {"symbol_error", "link_error_recovery", "link_downed", "port_rcv_errors",
          "local_link_integrity_errors", "excessive_buffer_overrun_errors",
          "port_rcv_remote_physical_errors", "port_xmit_discards", "port_xmit_wait",
          "port_xmit_data", "port_rcv_data", "port_xmit_packets", "port_rcv_packets"}) {
      file(adapter + "/ports/1/counters/" + counter, "0");
    }
    link(adapter + "/device", pci);
    link(fmt::format("sys/class/infiniband/mlx5_{}", number), adapter);
  }

  // A "|" in `title` parts two arguments. `io` is the bytes read and written, and `output` a path
  // of the node.
  void process(const Value& process) const {
    const auto text = [&](const char* key, std::string_view usual) {
      return process[key].is_null() ? usual : process[key].text();
    };
    const std::string folder = fmt::format("proc/{}", text("pid", ""));
    const std::string_view io = text("io", "0 0");
    const std::string_view cgroup = text("cgroup", "/");
    files(folder,
          {{"stat", fmt::format("{} ({}) S {} 0 0 0 0 0 0 0 0 0 700 50 0 0 20 0 1 0 49999000 0 256",
                                text("pid", ""), text("name", "python"), text("parent", "1"))},
           {"status", fmt::format("Name:\t{0}\nUid:\t{1}\t{1}\t{1}\t{1}\nGid:\t{1}\nGroups:",
                                  text("name", "python"), text("uid", std::to_string(getuid())))},
           {"cgroup", fmt::format("{}{}", cgroup.starts_with('/') ? "0::" : "", cgroup)},
           {"cmdline", replace_all(text("title", "python"), "|", std::string(1, '\0'))},
           {"environ", join(process["environment"].texts(), std::string(1, '\0')) + '\0'},
           {"io",
            fmt::format("rchar: {}\nwchar: {}\nsyscr: 1\nsyscw: 1\nread_bytes: 0\nwrite_bytes: 0",
                        before(io, " "), after(io, " "))}});
    if (!process["cpus"].is_null()) threads(process, folder);
    if (process["output"].is_null()) return;
    const std::string output = inside_node(std::string(text("output", "")));
    if (!fs::exists(root_ / output)) file(output, "");
    fs::create_directories(root_ / folder / "fd");
    fs::create_symlink(fs::absolute(root_ / output), root_ / folder / "fd/1");
  }

 private:
  // The busy ones take the process's CPUs in turn.
  void threads(const Value& process, const std::string& folder) const {
    const std::set<int> allowed = expand_ranges(process["cpus"].text());
    const std::vector<int> cpus(allowed.begin(), allowed.end());
    const std::int64_t pid = process["pid"].integer().value_or(0);
    const std::int64_t count = process["threads"].integer().value_or(1);
    const std::string status =
        fmt::format("{}Cpus_allowed_list:\t{}", read_file(root_ / folder / "status").value(),
                    process["cpus"].text());
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t id = i == 0 ? pid : (pid * 1000) + i;
      const std::string stat = fmt::format(
          "{} ({}) {} {} 0 0 0 0 0 0 0 0 0 700 50 0 0 20 0 {} 0 49999000 0 256000 0 0 0 0 0 0 0 0 "
          "0 0 0 0 0 17 {}",
          id, process["name"].is_null() ? "python" : process["name"].text(),
          i < process["busy"].integer() ? 'R' : 'S', process["parent"].integer().value_or(1), count,
          cpus[static_cast<std::size_t>(i) % cpus.size()]);
      files(fmt::format("{}/task/{}", folder, id), {{"stat", stat}, {"status", status}});
      if (i == 0) files(folder, {{"stat", stat}, {"status", status}});
    }
    file(folder + "/numa_maps", process["numa_maps"].text());
  }

  void link(const std::string& path, const std::string& target) const {
    fs::create_directories((root_ / path).parent_path());
    fs::create_directories(root_ / target);
    std::error_code exists;
    fs::create_symlink(fs::path(target).lexically_relative(fs::path(path).parent_path()),
                       root_ / path, exists);
  }

  // Each place has a root port and a switch, on bus 0x10 for place 0, 0x20 for place 1, and so on.
  // The device in slot 0 of the first is 0000:13:00.0, and the port above it 0000:12:00.0.
  std::string device(int place, int slot, const char* pci_class, const char* vendor,
                     const std::string& driver) const {
    const int bus = 0x10 * (place + 1);
    std::string folder = fmt::format("sys/devices/pci0000:{:02x}", bus);
    for (const auto& [offset, number] : {std::pair{0, 1}, {1, 0}, {2, slot}, {3 + slot, 0}}) {
      const std::string address = fmt::format("0000:{:02x}:{:02x}.0", bus + offset, number);
      folder += "/" + address;
      files(folder,
            {{"class", "0x060400"}, {"vendor", "0x1000"}, {"config", std::string(4095, '\0')}});
      link("sys/bus/pci/devices/" + address, folder);
    }
    files(folder, {{"class", pci_class}, {"vendor", vendor}, {"numa_node", place < 4 ? "0" : "1"}});
    link(folder + "/driver", "sys/bus/pci/drivers/" + driver);
    return folder;
  }

  fs::path root_;
  std::string host_;
};

Result<void> make_node(const Value& scenario, const fs::path& root) {
  Fields fields(scenario, {"version", "host", "layout", "gpus", "amd_gpus", "ports", "nvml",
                           "files", "processes", "remove"});
  const NodeMaker maker(root, scenario["host"].is_null() ? "sim1" : fields.text("host"));
  maker.host();
  maker.layout(fields.optional_text("layout"));
  std::string nvml = maker.nvidia(static_cast<int>(fields.count("gpus").value_or(8)));
  for (int gpu = 0; gpu < fields.count("amd_gpus").value_or(0); ++gpu) maker.amd(gpu);
  for (int port = 0; port < fields.count("ports").value_or(8); ++port) maker.port(port);
  for (const auto& [key, value] : scenario["nvml"].members())
    nvml += fmt::format("{} {}\n", key, value.text());
  maker.file("nvml", nvml);
  for (const auto& [path, content] : scenario["files"].members())
    maker.file(inside_node(path), content.text());
  for (const Value& process : fields.list("processes")) maker.process(process);
  for (const std::string& path : fields.texts("remove")) fs::remove_all(root / inside_node(path));
  return fields.outcome();
}

}  // namespace
}  // namespace strata

int main(int argc, char** argv) try {
  using namespace strata;
  const auto made =
      argc != 3 ? failure("usage: strata_sim SCENARIO DIR")
                : read_file(argv[1]).and_then(parse_versioned).and_then([&](const Value& scenario) {
                    return make_node(scenario, argv[2]);
                  });
  if (!made) throw std::runtime_error(made.error().message);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "strata_sim: %s\n", error.what());
  return 2;
}
