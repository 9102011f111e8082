#pragma once
#include <array>
#include <cstdint>
#include <functional>
#include <string>

#include "base/result.h"
#include "base/value.h"

// The reads and writes of `bench storage`. They may hang, so they belong in a child process.
namespace strata {

constexpr std::array<const char*, 4> kStoragePhases = {"write", "sequential_read", "random_read",
                                                       "metadata"};
constexpr std::int64_t kSmallBlockBytes = 4096;
constexpr std::int64_t kLargeBlockBytes = std::int64_t{4} << 20U;

struct StorageLoad {
  std::string folder;  // It is made, and no other process uses it.
  std::int64_t bytes = 0;
  std::int64_t streams = 0;  // Each is a thread with a file.
  double seconds = 0;        // Of each phase.
};

// Has a member for each phase, and "direct", "file_bytes" and "wrong_blocks". `before_phase` is
// called for every phase, even after a failure.
Result<Value> run_load(const StorageLoad& load, const std::function<void()>& before_phase);

}  // namespace strata
