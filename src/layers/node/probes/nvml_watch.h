#pragma once
#include <initializer_list>
#include <string>

#include "layers/node/probes/nvml.h"
#include "model/devices.h"

namespace strata {

// Follows one GPU while this process works on it. Like Nvml, it is only for a child process.
class NvmlWatch {
 public:
  NvmlWatch(const std::string& root, const Gpu& gpu);

  // `fields` are among Nvml::fields().
  Gpu read(std::initializer_list<std::string_view> fields);
  std::optional<double> megahertz();
  std::size_t processes() { return nvml_.processes().size(); }
  // Where each NVLink leads: "switch", or the PCI address of a GPU to which it is up.
  std::vector<std::string> link_ends();
  // Since the watch began.
  Counters new_errors();
  std::vector<std::int64_t> new_xids();

 private:
  Gpu error_counts();

  Nvml nvml_;
  void* events_ = nullptr;
  Gpu at_start_;
};

}  // namespace strata
