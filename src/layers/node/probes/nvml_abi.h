#pragma once
#include <array>
#include <cstdint>

// The part of NVML's interface that strata uses. tests/beds holds it against NVIDIA's nvml.h.
namespace strata::nvml {

using Device = void*;

constexpr int kSuccess = 0;
constexpr int kNotSupported = 3;
constexpr int kNoPermission = 4;
constexpr int kInsufficientSize = 7;
constexpr int kDriverNotLoaded = 9;
constexpr int kLibraryNotFound = 12;
constexpr int kFunctionNotFound = 13;
constexpr int kGpuIsLost = 15;
constexpr int kResetRequired = 16;
constexpr int kOperatingSystem = 17;
constexpr int kVersionMismatch = 18;
constexpr int kUnknownError = 999;

constexpr unsigned kTextBytes = 96;
constexpr unsigned kMostLinks = 18;
constexpr int kTemperatureGpu = 0;
constexpr int kClockSm = 1;
constexpr int kClockMemory = 2;
constexpr int kPcieSent = 0;
constexpr int kPcieReceived = 1;
constexpr int kCorrected = 0;
constexpr int kUncorrected = 1;
constexpr int kVolatile = 0;
constexpr int kAggregate = 1;
constexpr int kLinkToSwitch = 2;

constexpr unsigned kAllLinks = ~0U;
constexpr unsigned kFieldPowerCapTime = 74;
constexpr unsigned kFieldSyncBoostTime = 76;
constexpr unsigned kFieldMemoryTemperature = 82;
constexpr unsigned kFieldLinkSent = 138;
constexpr unsigned kFieldLinkReceived = 139;
constexpr unsigned kFieldLinkReplays = 161;
constexpr unsigned kFieldLinkRecoveries = 162;
constexpr unsigned kFieldLinkCrcErrors = 163;
constexpr unsigned kFieldLinkState = 165;
constexpr unsigned kFieldPcieCorrectable = 173;
constexpr unsigned kFieldPcieNonFatal = 179;
constexpr unsigned kFieldPcieFatal = 180;
constexpr unsigned kFieldLinkReceiveErrors = 208;
constexpr unsigned kFieldLinkFailedRecoveries = 214;
constexpr unsigned kFieldRecoveryAction = 230;
constexpr unsigned kFieldSoftwareThermalTime = 269;
constexpr unsigned kFieldHardwareThermalTime = 270;
constexpr unsigned kFieldPowerBrakeTime = 271;

constexpr std::uint64_t kEventXid = 8;

constexpr unsigned kGpmVersion = 1;  // Unlike the others, it holds no size.
constexpr unsigned kGpmGraphics = 1;
constexpr unsigned kGpmSmActive = 2;
constexpr unsigned kGpmOccupancy = 3;
constexpr unsigned kGpmTensor = 5;
constexpr unsigned kGpmMemoryBandwidth = 10;
constexpr unsigned kGpmPcieSent = 20;
constexpr unsigned kGpmPcieReceived = 21;
constexpr unsigned kGpmLinkReceived = 60;
constexpr unsigned kGpmLinkSent = 61;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Memory {
  std::uint64_t total, free, used;
};

struct MemoryV2 {
  unsigned version;
  std::uint64_t total, reserved, free, used;
};

struct Utilization {
  unsigned gpu, memory;
};

// That of the _v2 calls. The _v3 calls changed size within driver 535.
struct Process {
  unsigned pid;
  std::uint64_t memory;
  unsigned gpu_instance, compute_instance;
};

struct FieldValue {
  unsigned field, scope;
  std::int64_t timestamp, latency;
  int type, status;
  std::uint64_t bits;
};

struct EventData {
  Device device;
  std::uint64_t type, data;
  unsigned gpu_instance, compute_instance;
};

struct GpmSupport {
  unsigned version, supported;
};

struct GpmMetric {
  unsigned id;
  int status;
  double value;
  std::array<char*, 3> names;
};

// The array grows with each release, so this one has room to spare.
struct GpmRequest {
  unsigned version, count;
  void *earlier, *later;
  std::array<GpmMetric, 1024> metrics;
};

struct FabricV2 {
  unsigned version;
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
  unsigned health;
};

struct FabricInfo {
  std::array<unsigned char, 16> cluster;
  int status;
  unsigned clique;
  unsigned char state;
};

template <typename Struct>
constexpr unsigned kVersion2 = sizeof(Struct) | (2U << 24U);

}  // namespace strata::nvml
