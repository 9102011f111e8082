#pragma once
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "system/descriptor.h"

// perftest and iperf3: their commands, their output, and their processes.
namespace strata {

struct ToolCall {
  std::string tool;    // "ib_write_bw", "ib_write_lat" or "iperf3".
  std::string device;  // Such as "mlx5_0:1".
  std::optional<std::int64_t> gid_index;
  std::int64_t seconds = 1;
  std::uint16_t port = 0;
  std::string server;  // Its address; empty on the server itself.
};
std::vector<std::string> command_of(const ToolCall& call);

// In bits per second, or for latency the median in seconds.
std::optional<double> figure_in(std::string_view tool, std::string_view output);
// Whether packets were lost on the way, as against the tool failing to set itself up.
bool shows_broken_path(std::string_view output);
std::string complaint_in(std::string_view output);

// Is killed with this object, or with this process.
class RunningTool {
 public:
  // It keeps to those of `cpus` that it may use, if there are any.
  RunningTool(const std::vector<std::string>& command, const std::set<int>& cpus);
  RunningTool(const RunningTool&) = delete;
  RunningTool& operator=(const RunningTool&) = delete;
  ~RunningTool();

  bool ends_within(double seconds);
  std::string output() const;  // With standard error.

 private:
  Descriptor output_;
  int pid_;
};

}  // namespace strata
