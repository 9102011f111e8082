#include "gauge/gpu_trials.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <deque>

#include "base/hostlist.h"
#include "base/json.h"
#include "base/text.h"
#include "gauge/gpu_libraries.h"
#include "system/descriptor.h"
#include "system/files.h"

namespace strata {
namespace {

using namespace cuda;
constexpr std::size_t kGiB = std::size_t{1} << 30U;
constexpr std::uint64_t kInverse = ~std::uint64_t{0};
int channel = STDOUT_FILENO;

// Whatever way the work ends, the parent learns of the errors that came with it.
class WatchedGpus {
 public:
  // Others stay hidden, so that no context is made on them.
  WatchedGpus(std::span<const Gpu> gpus, const std::string& root) : gpus_(gpus) {
    std::vector<std::string> uuids;
    for (const Gpu& gpu : gpus) {
      begin_step("starting CUDA", gpu);
      uuids.push_back(gpu.uuid);
      watches.emplace_back(root, gpu);
    }
    setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
  }

  void run(const std::function<void()>& work) {
    try {
      work();
    } catch (const CudaFailure& failed) {
      tell_parent({{"kind", failed.kind}, {"why", failed.what()}});
    }
    for (std::size_t i = 0; i < gpus_.size(); ++i) {
      for (const auto& [name, count] : watches[i].new_errors())
        tell_of_gpu(gpus_[i],
                    {{"errors", Value::Array{Value::Object{{"counter", name}, {"rise", count}}}}});
      for (const std::int64_t code : watches[i].new_xids())
        tell_of_gpu(gpus_[i], {{"xids", Value::Array{code}}});
      if (watches[i].processes() > 1) tell_of_gpu(gpus_[i], {{"shared", true}});
    }
  }

  std::deque<NvmlWatch> watches;

 private:
  std::span<const Gpu> gpus_;
};

// Each bit is read back as 0 and as 1. All is written before any is read, which defeats the cache.
void test_memory(const Gpu& gpu, const CudaDevice& device) {
  begin_step("the memory test", gpu);
  std::vector<GpuBuffer> parts;
  const std::size_t wanted = device.usable_bytes() / 20 * 19;
  const std::size_t part_bytes = std::min(kGiB, wanted / 32);
  parts.push_back(CudaDevice::allocate(part_bytes));
  for (GpuBuffer part = parts.front(); (parts.size() + 1) * part.bytes <= wanted;) {
    if (status_of_call(cuda_driver(), kAllocate, &part.address, part.bytes) != 0) break;
    parts.push_back(part);
  }

  for (std::uint64_t pass = 0; pass < 4; ++pass) {
    const std::uint64_t flip = pass % 2 == 0 ? 0 : kInverse;
    const auto seed = [&](GpuBuffer part) { return (part.address / 8) + pattern_word(pass / 2); };
    for (const GpuBuffer part : parts) device.fill(part, seed(part), flip);
    for (const GpuBuffer part : parts) device.check(part, seed(part), flip);
  }
  const auto [words, bits] = device.take_tally();
  // A check that cannot fail would pass any memory.
  device.fill(parts.front(), 0);
  device.check({parts.front().address, 4096}, 0, kInverse);
  if (words == 0 && device.take_tally().words != 512)
    throw CudaFailure("error", "it does not find errors that were made on purpose");
  device.take_tally();
  tell_of_gpu(gpu, {{"memory_tested_bytes", parts.size() * parts.front().bytes},
                    {"memory_errors", words},
                    {"bad_bits", words > 0 ? Value(fmt::format("{:#018x}", bits)) : Value()}});
  for (const GpuBuffer part : parts) call_cuda(kFree, part.address);
}

// A copy reads and writes each byte. The driver's own may use a copy engine that is slower than the
// memory, so a kernel tries too.
void time_memory(const Gpu& gpu, const CudaDevice& device) {
  begin_step("timing its memory", gpu);
  const auto cache = static_cast<std::size_t>(device.attribute(kCacheBytes));
  const std::size_t bytes = std::min(device.usable_bytes() / 4, std::max(kGiB, 16 * cache));
  if (bytes < 4 * cache) throw CudaFailure("setup", "too little of its memory is free");
  const GpuBuffer from = CudaDevice::allocate(bytes);
  const GpuBuffer to = CudaDevice::allocate(bytes);
  device.fill(from, 0);
  const double by_kernel = device.best_seconds(10, [&] { device.copy(to, from); });
  const double by_driver = device.best_seconds(
      10, [&] { call_cuda(kQueueCopy, to.address, from.address, from.bytes, nullptr); });
  tell_of_gpu(gpu, {{"hbm_bandwidth",
                     2 * static_cast<double>(from.bytes) / std::min(by_kernel, by_driver)}});
  for (const GpuBuffer buffer : {from, to}) call_cuda(kFree, buffer.address);
}

// Pinned memory comes from the NUMA node on which this runs. Returns whether that is the GPU's.
bool move_near(const Gpu& gpu, const std::string& root, const cpu_set_t& allowed) {
  const auto list = read_file(
      fmt::format("{}/sys/devices/system/node/node{}/cpulist", root, gpu.numa.value_or(-1)));
  cpu_set_t near{};
  for (const int cpu : expand_ranges(trim(list.value_or("")))) {
    if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  const bool can = CPU_COUNT(&near) > 0;
  return sched_setaffinity(0, sizeof near, can ? &near : &allowed) == 0 && can;
}

struct Copier {
  const Gpu& gpu;
  CudaDevice device;
  GpuBuffer buffer;
};

void time_host_copies(const Copier& one, NvmlWatch& watch) {
  begin_step("copies to and from the host", one.gpu);
  const CudaDevice& device = one.device;
  const GpuBuffer buffer = one.buffer;
  device.make_current();
  void* pinned = nullptr;
  call_cuda(kAllocatePinned, &pinned, buffer.bytes, 0);
  const std::span words(static_cast<std::uint64_t*>(pinned), buffer.bytes / 8);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = pattern_word(i);
  const double up = device.best_seconds(
      2, [&] { call_cuda(kQueueUpload, buffer.address, pinned, buffer.bytes, nullptr); });
  device.check(buffer, 0);
  std::uint64_t wrong = device.take_tally().words;
  device.fill(buffer, 0, kInverse);
  const double down = device.best_seconds(
      2, [&] { call_cuda(kQueueDownload, pinned, buffer.address, buffer.bytes, nullptr); });
  // An idle link slows down to save power, so this is the time to look.
  const Gpu link = watch.read({"pcie/link/gen/current", "pcie/link/width/current"});
  for (std::size_t i = 0; i < words.size(); ++i) wrong += words[i] != ~pattern_word(i) ? 1 : 0;
  call_cuda(kFreePinned, pinned);
  tell_of_gpu(one.gpu, {{"host_to_device_bandwidth", static_cast<double>(buffer.bytes) / up},
                        {"device_to_host_bandwidth", static_cast<double>(buffer.bytes) / down},
                        {"host_copy_errors", wrong},
                        {"pcie_generation", link.pcie_generation},
                        {"pcie_width", link.pcie_width}});
}

// Access is given for one pair at a time: without NVSwitch a GPU can have only eight peers.
void set_peer_access(const CudaDevice& one, const CudaDevice& other, bool on) {
  for (const auto& [from, to] : {std::pair{&one, &other}, {&other, &one}}) {
    from->make_current();
    on ? call_cuda(kEnablePeer, to->context(), 0) : call_cuda(kDisablePeer, to->context());
  }
}

Value::Object time_peer_copy(const Copier& from, const Copier& to, std::uint64_t seed) {
  const std::size_t bytes = std::min(from.buffer.bytes, to.buffer.bytes);
  from.device.make_current();
  from.device.fill(from.buffer, seed);
  const double seconds = from.device.best_seconds(3, [&] {
    call_cuda(kQueuePeerCopy, to.buffer.address, to.device.context(), from.buffer.address,
              from.device.context(), bytes, nullptr);
  });
  to.device.make_current();
  to.device.check({to.buffer.address, bytes}, seed);
  return {{"bandwidth", static_cast<double>(bytes) / seconds},
          {"errors", to.device.take_tally().words}};
}

// Without peer access the driver would copy through the host, which says nothing of the pair.
void time_pair(const Copier& one, const Copier& other, std::uint64_t& seed) {
  begin_step("copies between GPUs", one.gpu, other.gpu.pci);
  const bool direct = one.device.can_access(other.device) && other.device.can_access(one.device);
  if (direct) set_peer_access(one.device, other.device, true);
  for (const auto& [from, to] : {std::pair{&one, &other}, {&other, &one}}) {
    Value copy = direct ? time_peer_copy(*from, *to, ++seed)
                        : Value::Object{{"bandwidth", Value()}, {"errors", Value()}};
    copy.add("to", to->gpu.pci);
    tell_of_gpu(from->gpu, {{"peers", Value::Array{copy}}});
  }
  if (direct) set_peer_access(one.device, other.device, false);
}

}  // namespace

void tell_parent(Value::Object news) {
  if (!write_all(channel, to_json_line(std::move(news)))) _exit(1);
}

void tell_of_gpu(const Gpu& gpu, Value::Object news) {
  tell_parent({{"gpus", Value::Object{{gpu.pci, std::move(news)}}}});
}

void begin_step(std::string_view step, const Gpu& gpu, std::string_view peer) {
  tell_parent({{"step", step}, {"pci", gpu.pci}, {"peer", peer}});
}

void run_as_gpu_child(const GpuBenchOptions& options, const std::function<void()>& work) {
  // What a library prints must not get between the lines.
  channel = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // Or the driver leaves compiled kernels in ~/.nv.
  unsetenv("CUDA_LAUNCH_BLOCKING");
  // Code is not loaded from another root, which may be a copy, unless that is the host's.
  if (options.root.empty() || !options.host_root.empty()) preload_gpu_driver(options.host_root);
  try {
    work();
  } catch (const CudaFailure& failed) {
    tell_parent({{"kind", failed.kind}, {"why", failed.what()}});
  }
  tell_parent({{"ended", true}});
}

void try_one_gpu(const Gpu& gpu, const GpuBenchOptions& options) {
  WatchedGpus watched({&gpu, 1}, options.root);
  watched.run([&] {
    const CudaDevice device(gpu.pci);
    test_memory(gpu, device);
    time_memory(gpu, device);
    hold_matmul(gpu, device, watched.watches.front(), options);
  });
}

void try_gpu_copies(std::span<const Gpu> gpus, const GpuBenchOptions& options) {
  WatchedGpus watched(gpus, options.root);
  watched.run([&] {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::vector<Copier> all;
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      begin_step("starting CUDA", gpus[i]);
      const bool is_near = move_near(gpus[i], options.root, allowed);
      const CudaDevice device(gpus[i].pci);
      all.push_back(
          {gpus[i], device, CudaDevice::allocate(std::min(device.usable_bytes() / 8, kGiB / 4))});
      time_host_copies(all.back(), watched.watches[i]);
      tell_of_gpu(gpus[i], {{"host_memory_is_near", is_near},
                            {"nvlink_ends", Value::array_of(watched.watches[i].link_ends())}});
    }
    std::uint64_t seed = 0;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (std::size_t j = i + 1; j < all.size(); ++j) time_pair(all[i], all[j], seed);
    }
  });
}

}  // namespace strata
