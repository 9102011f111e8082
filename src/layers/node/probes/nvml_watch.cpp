#include "layers/node/probes/nvml_watch.h"

#include "layers/node/formats/gpu_fields.h"

namespace strata {

using namespace nvml;

NvmlWatch::NvmlWatch(const std::string& root, const Gpu& gpu) : nvml_(root) {
  nvml_.start();
  nvml_.select(static_cast<unsigned>(gpu.index.value_or(0)));
  if (nvml_.call("nvmlEventSetCreate", &events_) != kSuccess ||
      nvml_.call("nvmlDeviceRegisterEvents", nvml_.device(), kEventXid, events_) != kSuccess)
    events_ = nullptr;
  at_start_ = error_counts();
}

Gpu NvmlWatch::read(std::initializer_list<std::string_view> fields) {
  Gpu gpu;
  for (const std::string_view name : fields) set_gpu_field(gpu, name, nvml_.read(name).value());
  return gpu;
}

std::optional<double> NvmlWatch::megahertz() {
  unsigned clock = 0;
  if (nvml_.call("nvmlDeviceGetClockInfo", nvml_.device(), kClockSm, &clock) != kSuccess) return {};
  return clock;
}

std::vector<std::string> NvmlWatch::link_ends() {
  std::vector<std::string> ends;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    unsigned up = 0;
    int type = -1;
    PciInfo end{};
    if (nvml_.call("nvmlDeviceGetNvLinkState", nvml_.device(), link, &up) != kSuccess) continue;
    nvml_.call("nvmlDeviceGetNvLinkRemoteDeviceType", nvml_.device(), link, &type);
    if (type == kLinkToSwitch) {
      ends.emplace_back("switch");
    } else if (up != 0 && nvml_.call("nvmlDeviceGetNvLinkRemotePciInfo_v2", nvml_.device(), link,
                                     &end) == kSuccess) {
      end.bus_id.back() = '\0';
      ends.push_back(normal_pci(end.bus_id.data()));
    }
  }
  return ends;
}

Gpu NvmlWatch::error_counts() {
  return read({"ecc/errors/uncorrected/volatile/total", "pci/replay_counter", "nvlinks/errors"});
}

Counters NvmlWatch::new_errors() {
  Gpu now = error_counts();
  compare_readings(at_start_, now, 0);
  if (at_start_.uncorrectable_errors && now.uncorrectable_errors > at_start_.uncorrectable_errors)
    now.rises["uncorrectable_errors"] = *now.uncorrectable_errors - *at_start_.uncorrectable_errors;
  return now.rises;
}

std::vector<std::int64_t> NvmlWatch::new_xids() {
  std::vector<std::int64_t> codes;
  EventData event{};
  for (int most = 64; most > 0 && events_ != nullptr; --most) {
    if (nvml_.call("nvmlEventSetWait_v2", events_, &event, 0U) != kSuccess) break;
    if (event.device == nvml_.device()) codes.push_back(static_cast<std::int64_t>(event.data));
  }
  return codes;
}

}  // namespace strata
