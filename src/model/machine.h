#pragma once
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/timestamp.h"
#include "model/devices.h"
#include "model/finding.h"

namespace strata {

struct NumaNode {
  Count id;
  std::string cpus;  // "0-31,64-95".
  Count memory_bytes;
};

struct Core {
  int socket = 0;
  std::vector<int> cpus;  // Its hardware threads, as the kernel numbers them.
};

struct PciDevice {
  std::string address;  // Empty where a listing gives only names.
  std::string kind;     // "gpu", "nic", "nvme" or "nvswitch".
  std::string vendor;   // "nvidia", "amd", or empty for any other.
  std::string name;     // As the system calls it: "mlx5_0", "nvme0".
  Count numa;
  std::vector<std::string> switches;  // Those above it, from the CPU down.
  std::string driver;
  std::optional<bool> answers;                   // False once it has fallen off the bus.
  std::vector<std::string> redirecting_bridges;  // Those above it whose ACS sends peer traffic up.
};

struct Interface {
  std::string name;
  std::string state;
  Count rate_bits_per_second;
  Count mtu_bytes;
  std::string pci;
};

struct Drive {
  std::string name;
  std::string model;
  std::string firmware;
  std::string state;  // "live" when it works.
  Count size_bytes;
};

struct Mount {
  std::string path;
  std::string source;
  std::string type;
  std::optional<bool> shared;  // A parallel or network file system.
  std::optional<bool> read_only;
  Count size_bytes;
  Count free_bytes;
  Count inodes;
  Count free_inodes;
  std::string error;            // Why it did not answer.
  std::optional<bool> on_nvme;  // Every drive below it is one.
};

// A TCP port that is listened on.
struct OpenPort {
  int port = 0;
  std::string scope;  // Of its address: "loopback", "private", "public" or "any".
};

// One of a profile's own check commands.
struct SiteCheck {
  std::string name;
  std::optional<bool> passed;
  std::string output;
};

// A node apart from its GPUs and RDMA ports. An empty field is unknown.
struct Machine {
  std::string name;
  std::string architecture;
  std::string cpu_model;
  Count sockets;
  Count cores;
  Count threads;
  std::vector<std::string> instruction_sets;
  Count memory_bytes;
  std::vector<NumaNode> numa_nodes;
  std::optional<bool> virtualized;
  std::map<std::string, std::string> firmware;  // "product", "bios", ...
  std::map<std::string, std::string> software;  // Versions: "kernel", "cuda", "pytorch", ...
  std::vector<PciDevice> pci;
  std::vector<Interface> interfaces;
  std::vector<Drive> drives;
  std::vector<Mount> mounts;
  std::map<std::string, std::string> lustre_targets;  // Their states.
  std::string scheduler;
  std::vector<SiteCheck> site_checks;
  // "ok", "hung", "mismatched", "not loaded", "no library", "denied" or "failed".
  std::string gpu_driver_state;
  std::string gpu_driver_detail;
  std::optional<bool> peer_memory;      // Whether NICs can reach GPU memory, for GPUDirect RDMA.
  std::optional<double> memlock_bytes;  // Infinite if it is unlimited.
  std::optional<bool> clock_synchronised;

  // The rest is for the rules, and not in JSON.
  bool probed = false;    // What the lists above lack is absent, not unknown.
  bool confined = false;  // Seen from inside a job or container, which may hide GPUs.
  std::optional<std::vector<std::string>> programs;  // All that run, if all could be seen.
  bool has_job_groups = false;                       // Slurm puts its jobs in cgroups.
  std::optional<std::vector<OpenPort>> open_ports;
  std::optional<bool> has_public_address;
  std::optional<bool> has_docker;
  std::optional<bool> has_container_toolkit;  // NVIDIA's, which gives GPUs to containers.
  std::vector<Core> core_map;
  std::vector<std::string> hung_reads;
  std::string boot_id;
  Timestamp time;  // When it was looked at, in UTC.
  Timestamp local_time;
  std::optional<double> uptime_seconds;
  std::vector<Skipped> unseen;

  bool runs(std::string_view program) const;
};

inline bool is_same(const Machine& a, const Machine& b) { return a.name == b.name; }
// What `fresh` knows replaces what `old` does.
void overlay(Machine& old, const Machine& fresh);

Value to_value(const NumaNode& numa);
Value to_value(const PciDevice& device);
Value to_value(const Interface& interface);
Value to_value(const Drive& drive);
Value to_value(const Mount& mount);
Value to_value(const SiteCheck& check);
Value to_value(const Machine& machine);

}  // namespace strata
