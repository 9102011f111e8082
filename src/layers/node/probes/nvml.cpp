#include "layers/node/probes/nvml.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "base/limits.h"
#include "base/number.h"

namespace strata {
namespace {

using namespace nvml;
constexpr std::string_view kError = "NVML error ";

Answer answer(int status, std::string text) {
  if (status == kSuccess) return Answer::of(std::move(text));
  return {Answer::Status::failed, fmt::format("{}{}", kError, status)};
}

Answer text(Nvml& nvml, const char* function) {
  std::array<char, kTextBytes + 1> buffer{};
  const int status = nvml.call(function, nvml.device(), buffer.data(), kTextBytes);
  return answer(status, buffer.data());
}

template <typename Number = unsigned, typename... Arguments>
Answer number(Nvml& nvml, const char* function, Arguments... arguments) {
  Number value = 0;
  const int status = nvml.call(function, nvml.device(), arguments..., &value);
  return answer(status, std::to_string(value));
}

Answer watts(Nvml& nvml, const char* function) {
  const Answer milliwatts = number(nvml, function);
  return milliwatts
             ? Answer::of(fmt::format("{}", parse_number(milliwatts.text).value_or(0) / 1000))
             : milliwatts;
}

// For calls that give a current and a pending mode.
Answer mode(Nvml& nvml, const char* function) {
  unsigned current = 0;
  unsigned pending = 0;
  const int status = nvml.call(function, nvml.device(), &current, &pending);
  return answer(status, std::to_string(current));
}

Answer named(const Answer& code, std::initializer_list<const char*> names) {
  const auto index = parse_integer<std::size_t>(code.value());
  return index ? Answer::of(*index < names.size() ? names.begin()[*index] : "N/A") : code;
}

std::vector<std::optional<std::uint64_t>> field_values(Nvml& nvml, unsigned field,
                                                       unsigned scopes) {
  std::vector<FieldValue> entries(scopes);
  for (unsigned scope = 0; scope < scopes; ++scope)
    entries[scope] = {.field = field, .scope = scope};
  return nvml.field_values(std::move(entries));
}

Answer field(Nvml& nvml, unsigned id) {
  const auto value = field_values(nvml, id, 1).front();
  return answer(value ? kSuccess : kNotSupported, std::to_string(value.value_or(0)));
}

// Version 1 counts the driver's reserved memory as used.
Answer memory(Nvml& nvml, bool used) {
  MemoryV2 fresh{.version = kVersion2<MemoryV2>};
  Memory old{};
  int status = nvml.call("nvmlDeviceGetMemoryInfo_v2", nvml.device(), &fresh);
  if (status != kSuccess) {
    status = nvml.call("nvmlDeviceGetMemoryInfo", nvml.device(), &old);
    fresh = {.total = old.total, .used = old.used};
  }
  return answer(status, fmt::format("{}", static_cast<double>(used ? fresh.used : fresh.total) /
                                              limits::kMiB));
}

Answer remapping(Nvml& nvml, std::size_t which) {
  std::array<unsigned, 4> values{};  // Corrected rows, uncorrected rows, pending, failed.
  const int status = nvml.call("nvmlDeviceGetRemappedRows", nvml.device(), values.data(),
                               &values[1], &values[2], &values[3]);
  return answer(status, std::to_string(values[which]));
}

// A link that sleeps to save power is not down.
Answer links_up(Nvml& nvml) {
  const auto states = field_values(nvml, kFieldLinkState, kMostLinks);
  int known = 0;
  int up = 0;
  for (unsigned link = 0; link < kMostLinks; ++link) {
    const auto state =
        states[link]
            ? states[link]
            : parse_integer<std::uint64_t>(number(nvml, "nvmlDeviceGetNvLinkState", link).value());
    known += state ? 1 : 0;
    up += state > 0U ? 1 : 0;
  }
  return answer(known > 0 ? kSuccess : kNotSupported, std::to_string(up));
}

Answer link_errors(Nvml& nvml) {
  std::optional<std::uint64_t> total;
  for (const unsigned id : {kFieldLinkReplays, kFieldLinkRecoveries, kFieldLinkCrcErrors,
                            kFieldLinkReceiveErrors, kFieldLinkFailedRecoveries}) {
    for (const auto& count : field_values(nvml, id, kMostLinks)) {
      if (count) total = total.value_or(0) + *count;
    }
  }
  return answer(total ? kSuccess : kNotSupported, std::to_string(total.value_or(0)));
}

Answer fabric(Nvml& nvml, std::string_view part) {
  FabricV2 info{.version = kVersion2<FabricV2>};
  int status = nvml.call("nvmlDeviceGetGpuFabricInfoV", nvml.device(), &info);
  if (status != kSuccess) {
    FabricInfo old{};
    status = nvml.call("nvmlDeviceGetGpuFabricInfo", nvml.device(), &old);
    info = {.status = old.status, .state = old.state};
  }
  if (part == "state")
    return named(answer(status, std::to_string(info.state)),
                 {"N/A", "Not Started", "In Progress", "Completed"});
  if (info.state != 3) return answer(status, "N/A");  // The rest is valid only once completed.
  if (part == "status")
    return answer(status,
                  info.status == kSuccess ? "Success" : fmt::format("error {}", info.status));
  // Two bits each, for degraded bandwidth and an unhealthy route: 1 is true and 2 false.
  const std::array flags = {info.health & 3U, (info.health >> 4U) & 3U};
  return answer(status, std::ranges::count(flags, 1U) > 0 ? "Unhealthy"
                        : flags[0] == 2                   ? "Healthy"
                                                          : "N/A");
}

Answer mig_devices(Nvml& nvml) {
  const Answer most = number(nvml, "nvmlDeviceGetMaxMigDeviceCount");
  int count = 0;
  for (unsigned i = 0; i < std::min(parse_integer<unsigned>(most.value()).value_or(0), 64U); ++i) {
    Device instance = nullptr;
    count +=
        nvml.call("nvmlDeviceGetMigDeviceHandleByIndex", nvml.device(), i, &instance) == kSuccess
            ? 1
            : 0;
  }
  return most ? Answer::of(std::to_string(count)) : most;
}

using Reader = Answer (*)(Nvml&);
const std::initializer_list<std::pair<std::string_view, Reader>> kReaders = {
    {"pci/bus_id",
     [](Nvml& n) {
       PciInfo info{};
       const int status = n.call("nvmlDeviceGetPciInfo_v3", n.device(), &info);
       info.bus_id.back() = '\0';
       return answer(status, info.bus_id.data());
     }},
    {"uuid", [](Nvml& n) { return text(n, "nvmlDeviceGetUUID"); }},
    {"name", [](Nvml& n) { return text(n, "nvmlDeviceGetName"); }},
    {"serial", [](Nvml& n) { return text(n, "nvmlDeviceGetSerial"); }},
    {"vbios_version", [](Nvml& n) { return text(n, "nvmlDeviceGetVbiosVersion"); }},
    {"gpu_recovery_action",
     [](Nvml& n) {
       return named(field(n, kFieldRecoveryAction),
                    {"None", "Reset", "Reboot", "Drain P2P", "Drain and Reset"});
     }},
    {"memory/total", [](Nvml& n) { return memory(n, false); }},
    {"memory/used", [](Nvml& n) { return memory(n, true); }},
    {"utilization/gpu",
     [](Nvml& n) {
       Utilization rates{};
       const int status = n.call("nvmlDeviceGetUtilizationRates", n.device(), &rates);
       return answer(status, std::to_string(rates.gpu));
     }},
    {"temperature/gpu",
     [](Nvml& n) { return number(n, "nvmlDeviceGetTemperature", kTemperatureGpu); }},
    {"temperature/memory", [](Nvml& n) { return field(n, kFieldMemoryTemperature); }},
    {"power/draw", [](Nvml& n) { return watts(n, "nvmlDeviceGetPowerUsage"); }},
    {"enforced/power/limit", [](Nvml& n) { return watts(n, "nvmlDeviceGetEnforcedPowerLimit"); }},
    {"power/default_limit",
     [](Nvml& n) { return watts(n, "nvmlDeviceGetPowerManagementDefaultLimit"); }},
    {"ecc/mode/current", [](Nvml& n) { return mode(n, "nvmlDeviceGetEccMode"); }},
    {"ecc/errors/uncorrected/volatile/total",
     [](Nvml& n) {
       return number<std::uint64_t>(n, "nvmlDeviceGetTotalEccErrors", kUncorrected, kVolatile);
     }},
    {"ecc/errors/uncorrected/aggregate/total",
     [](Nvml& n) {
       return number<std::uint64_t>(n, "nvmlDeviceGetTotalEccErrors", kUncorrected, kAggregate);
     }},
    {"remapped_rows/uncorrectable", [](Nvml& n) { return remapping(n, 1); }},
    {"remapped_rows/pending", [](Nvml& n) { return remapping(n, 2); }},
    {"remapped_rows/failure", [](Nvml& n) { return remapping(n, 3); }},
    {"retired_pages/pending",
     [](Nvml& n) { return number(n, "nvmlDeviceGetRetiredPagesPendingStatus"); }},
    {"reasons/active",
     [](Nvml& n) {
       const Answer reasons = number<std::uint64_t>(n, "nvmlDeviceGetCurrentClocksEventReasons");
       return reasons ? reasons
                      : number<std::uint64_t>(n, "nvmlDeviceGetCurrentClocksThrottleReasons");
     }},
    {"pcie/link/gen/current",
     [](Nvml& n) { return number(n, "nvmlDeviceGetCurrPcieLinkGeneration"); }},
    {"pcie/link/gen/max", [](Nvml& n) { return number(n, "nvmlDeviceGetMaxPcieLinkGeneration"); }},
    {"pcie/link/width/current",
     [](Nvml& n) { return number(n, "nvmlDeviceGetCurrPcieLinkWidth"); }},
    {"pcie/link/width/max", [](Nvml& n) { return number(n, "nvmlDeviceGetMaxPcieLinkWidth"); }},
    {"pci/replay_counter", [](Nvml& n) { return number(n, "nvmlDeviceGetPcieReplayCounter"); }},
    {"gpu_virtualization_mode/virtualization_mode",
     [](Nvml& n) {
       return named(number(n, "nvmlDeviceGetVirtualizationMode"), {"None", "Pass-Through", "VGPU"});
     }},
    {"nvlinks/up", links_up},
    {"nvlinks/errors", link_errors},
    {"fabric/state", [](Nvml& n) { return fabric(n, "state"); }},
    {"fabric/status", [](Nvml& n) { return fabric(n, "status"); }},
    {"fabric/health/summary", [](Nvml& n) { return fabric(n, "health"); }},
    {"mig/mode/current", [](Nvml& n) { return mode(n, "nvmlDeviceGetMigMode"); }},
    {"mig/devices", mig_devices},
};

// After the loader's own search come the places of GKE and of NVIDIA's GPU operator.
std::vector<std::string> library_paths(const std::string& root) {
  std::vector<std::string> paths = {"libnvidia-ml.so.1"};
  for (const char* folder : {"/usr/local/nvidia/lib64", "/home/kubernetes/bin/nvidia/lib64",
                             "/run/nvidia/driver/usr/lib/x86_64-linux-gnu",
                             "/run/nvidia/driver/usr/lib/aarch64-linux-gnu",
                             "/run/nvidia/driver/usr/lib64", "/usr/lib/wsl/lib"}) {
    // Code is loaded from another root only by the user's own LD_LIBRARY_PATH: it may be a copy.
    if (root.empty()) paths.push_back(fmt::format("{}/libnvidia-ml.so.1", folder));
  }
  return paths;
}

}  // namespace

Nvml::Nvml(const std::string& root) : library_(library_paths(root)) {}

Answer Nvml::start() {
  const int status = call("nvmlInit_v2");
  return answer(status == kFunctionNotFound ? kLibraryNotFound : status, "");
}

Answer Nvml::gpu_count() {
  unsigned count = 0;
  const int status = call("nvmlDeviceGetCount_v2", &count);
  return answer(status, std::to_string(count));
}

Answer Nvml::driver_version() {
  std::array<char, kTextBytes + 1> buffer{};
  const int status = call("nvmlSystemGetDriverVersion", buffer.data(), kTextBytes);
  return answer(status, buffer.data());
}

Answer Nvml::cuda_version() {
  int version = 0;
  const int status = call("nvmlSystemGetCudaDriverVersion", &version);
  return answer(status, fmt::format("{}.{}", version / 1000, version % 1000 / 10));
}

Answer Nvml::select(unsigned index) {
  return answer(call("nvmlDeviceGetHandleByIndex_v2", index, &device_), "");
}

Answer Nvml::read(std::string_view name) {
  for (const auto& [field_name, reader] : kReaders) {
    if (field_name == name) return reader(*this);
  }
  std::string lines;
  for (const Process& entry : processes()) lines += fmt::format("{} {}\n", entry.pid, entry.memory);
  return Answer::of(lines);
}

// Each entry has a status and a type of its own.
std::vector<std::optional<std::uint64_t>> Nvml::field_values(std::vector<FieldValue> wanted) {
  for (FieldValue& entry : wanted) entry.status = kNotSupported;
  std::vector<std::optional<std::uint64_t>> values(wanted.size());
  if (call("nvmlDeviceGetFieldValues", device_, static_cast<int>(wanted.size()), wanted.data()) !=
      kSuccess)
    return values;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const FieldValue& entry = wanted[i];
    if (entry.status != kSuccess) continue;
    if (entry.type == 0) values[i] = to_integer(std::bit_cast<double>(entry.bits));
    if (entry.type == 1 || entry.type == 5) values[i] = entry.bits & 0xFFFFFFFFU;
    if (entry.type >= 2 && entry.type <= 4) values[i] = entry.bits;
    if (entry.type == 6) values[i] = entry.bits & 0xFFFFU;
  }
  return values;
}

std::vector<Process> Nvml::processes(bool through_mps) {
  const char* function = through_mps ? "nvmlDeviceGetMPSComputeRunningProcesses_v2"
                                     : "nvmlDeviceGetComputeRunningProcesses_v2";
  std::vector<Process> entries(64);
  auto count = static_cast<unsigned>(entries.size());
  int status = call(function, device_, &count, entries.data());
  if (status == kInsufficientSize) {
    entries.resize(count = std::min(count, 1U << 16U) + 64);
    status = call(function, device_, &count, entries.data());
  }
  entries.resize(status == kSuccess ? std::min<std::size_t>(count, entries.size()) : 0);
  return entries;
}

std::vector<Process> Nvml::processes() {
  std::vector<Process> all = processes(false);
  std::ranges::copy(processes(true), std::back_inserter(all));
  return all;
}

std::vector<std::string_view> Nvml::fields() {
  std::vector<std::string_view> names;
  for (const auto& reader : kReaders) names.push_back(reader.first);
  return names;
}

int nvml_error_in(const Answer& answer) {
  return answer ? 0 : integer_after(answer.text, kError).value_or(0);
}

}  // namespace strata
