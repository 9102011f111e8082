#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/value.h"
#include "catalog/nccl_recipe.h"
#include "catalog/platform.h"

namespace strata {

// An entry of data/cards.yaml, whose header explains the fields.
struct Card {
  std::string name;
  std::string match;
  std::int64_t nvlinks = 0;
  std::int64_t nvlink_gigabytes = 0;
  bool coherent = false;
  bool rdma = true;
  std::string least_cuda;
  std::int64_t memory_gb = 0;  // 0 for an entry that stands for a family, and cannot be sized.
  std::int64_t memory_mib = 0;
  std::int64_t memory_gigabytes = 0;
  std::int64_t watts = 0;
  std::optional<bool> fp8;
  bool nvlink_bridge = false;
};

// What a machine should be. docs/profiles.md explains the fields.
struct Profile {
  struct Mount {
    std::string path;
    std::string type;
    bool read_only = false;
  };
  struct Check {
    std::string name;
    std::string command;
  };
  struct Layout {
    int sockets = 0;  // 0 when the layout is not stated.
    int cores_per_socket = 0;
    int threads_per_core = 1;
    std::vector<int> gpu_sockets;
    std::vector<std::string> gpu_nics;
  };
  std::string name;
  std::string description;
  std::string architecture;
  std::string gpu;
  std::optional<std::int64_t> gpus;
  std::optional<std::int64_t> gpu_memory_gib;
  std::optional<std::int64_t> nvlinks;
  std::optional<std::int64_t> cpu_threads;
  std::optional<std::int64_t> memory_gib;
  std::optional<std::int64_t> rdma_ports;
  std::optional<std::int64_t> rdma_gigabits;
  std::string rdma_link_layer;
  std::optional<std::int64_t> ethernet_ports;
  std::optional<double> oversubscription;   // The most, of any leaf switch.
  std::optional<double> storage_gigabytes;  // What each node reads in a second, all at once.
  std::string driver;
  bool gonka = false;
  std::vector<Mount> mounts;
  std::vector<std::string> processes;
  std::vector<Check> checks;
  Layout layout;
  Platform kubernetes;
  NcclRecipe nccl_tests;
};

// Whether `words` stand in `name` as whole words: "H200" is not in "GH200".
bool has_words(std::string_view name, std::string_view words);

// Errors read "LINE: cause".
Result<Card> read_card(const Value& mapping);
// The keys of `mapping` replace those of `base`, and its lists add to them.
Result<Profile> read_profile(const Value& mapping, Profile base);
std::string to_yaml(const Profile& profile);

}  // namespace strata
