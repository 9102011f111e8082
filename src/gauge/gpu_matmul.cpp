#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/statistics.h"
#include "base/text.h"
#include "gauge/gpu_libraries.h"
#include "gauge/gpu_trials.h"
#include "system/descriptor.h"

namespace strata {
namespace {

using namespace cuda;
constexpr std::size_t kLargestOrder = 8192;
constexpr std::size_t kBatch = 8;

struct Cublas {
  SharedLibrary library;
  Handle handle = nullptr;
};

// Nothing if there is none that works, of which the parent is told.
std::optional<Cublas> load_cublas(const Gpu& gpu, int capability, const std::string& given) {
  int driver = 0;
  call_cuda(kDriverVersion, &driver);
  const int newest = std::min(driver / 1000, capability < 75 ? 12 : 99);  // 13 dropped Volta.
  std::string why = given.empty() ? "no cuBLAS for this driver was found; name one with --cublas"
                                  : "no cuBLAS for this driver can be loaded from " + given;
  for (const std::string& path : cublas_candidates(given, newest)) {
    // It needs this one, which the loader may not find by itself.
    const std::string_view name = base_name(path);
    SharedLibrary({path.substr(0, path.size() - name.size()) +
                   replace_all(name, "libcublas.", "libcublasLt.")})
        .symbol("cublasLtCreate");
    Cublas blas{SharedLibrary({path})};
    if (blas.library.symbol(kBlasMultiply.name) == nullptr) continue;
    int version = 0;
    int status = status_of_call(blas.library, kBlasCreate, &blas.handle);
    if (status == 0) status = status_of_call(blas.library, kBlasVersion, blas.handle, &version);
    // Early releases of 11 have one digit for the minor version.
    if (version < 100000) version = (version / 1000 * 10000) + (version % 1000);
    if (version >= 110000) {
      tell_of_gpu(gpu, {{"cublas", path},
                        {"cublas_version", fmt::format("{}.{}.{}", version / 10000,
                                                       version / 100 % 100, version % 100)}});
      return blas;
    }
    why = status != 0 ? fmt::format("{} does not start (status {})", path, status)
                      : path + " is older than cuBLAS 11";
  }
  tell_of_gpu(gpu, {{"no_matmul", why}});
  return std::nullopt;
}

// Nearly normal, with a variance of 1/3, and exact in both types. Zeros or constants would draw
// less power, and run faster than any real work does.
float element(std::uint64_t place) {
  const std::uint64_t bits = pattern_word(pattern_word(place + 1));
  int sum = -254;
  for (unsigned shift = 32; shift < 64; shift += 8) sum += static_cast<int>((bits >> shift) & 127U);
  return static_cast<float>(sum) / 128;
}

std::uint16_t encoded(float value, int type) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (type == kBfloat16 || value == 0) return static_cast<std::uint16_t>(bits >> 16U);
  return static_cast<std::uint16_t>(((bits >> 16U) & 0x8000U) |
                                    (((bits & 0x7FFFFFFFU) - (112U << 23U)) >> 13U));
}

double decoded(std::uint32_t bits, int type) {
  if (type == kBfloat16) return std::bit_cast<float>(bits << 16U);
  const auto scaled = std::bit_cast<float>(((bits & 0x8000U) << 16U) | ((bits & 0x7FFFU) << 13U));
  return std::ldexp(scaled, 112);
}

// The product of one square matrix, transposed, and another. The first result is held against the
// host's arithmetic, and every later one against the first: cuBLAS repeats itself to the bit.
class Product {
 public:
  Product(const CudaDevice& device, Cublas blas, int type)
      : device_(device), blas_(std::move(blas)), type_(type) {
    while (order_ > 64 && 2 * order_ * order_ * (kBatch + 3) > device.usable_bytes() / 8)
      order_ /= 2;
    const std::size_t size = order_ * order_;
    for (GpuBuffer* one : {&left_, &right_, &first_}) *one = CudaDevice::allocate(2 * size);
    for (GpuBuffer& one : results_) one = CudaDevice::allocate(2 * size);
    std::vector<std::uint16_t> part(size / 16);
    for (std::size_t at = 0; at < 2 * size; at += part.size()) {
      for (std::size_t i = 0; i < part.size(); ++i) part[i] = encoded(element(at + i), type);
      call_cuda(kUpload, (at < size ? left_ : right_).address + (2 * (at % size)), part.data(),
                2 * part.size());
    }
    multiply_into(first_);
  }

  std::size_t order() const { return order_; }
  double batch_operations() const { return 2 * std::pow(order_, 3) * kBatch; }

  // Looks at one element of each column, and of each row.
  std::uint64_t wrong_in_first() const {
    const double usual = std::sqrt(order_) / 3;
    std::uint64_t wrong = 0;
    for (std::size_t column = 0; column < order_; ++column) {
      const std::size_t row = column * 2654435761U % order_;
      double sum = 0;
      for (std::size_t k = 0; k < order_; ++k)
        sum += element((row * order_) + k) * element(((order_ + column) * order_) + k);
      std::uint16_t bits = 0;
      call_cuda(kDownload, &bits, first_.address + (2 * ((column * order_) + row)), sizeof bits);
      // bfloat16 rounds by 0.4%, and so may each partial sum.
      if (!(std::abs(decoded(bits, type_) - sum) <= 0.04 * (std::abs(sum) + usual))) ++wrong;
    }
    return wrong;
  }

  void queue_batch() {
    device_.queue_timed([&] {
      for (const GpuBuffer result : results_) multiply_into(result);
    });
    for (const GpuBuffer result : results_) device_.compare(result, first_);
  }

 private:
  void multiply_into(GpuBuffer result) {
    const float one = 1;
    const float zero = 0;
    const auto n = static_cast<int>(order_);
    const auto pointer = [](GpuBuffer buffer) { return std::bit_cast<void*>(buffer.address); };
    const int status =
        status_of_call(blas_.library, kBlasMultiply, blas_.handle, kTransposed, kAsIs, n, n, n,
                       &one, pointer(left_), type_, n, pointer(right_), type_, n, &zero,
                       pointer(result), type_, n, kSumInFloat32, kDefaultAlgorithm);
    if (status == 0) return;
    call_cuda(kSynchronize);  // The driver may know more.
    throw CudaFailure(status == kBlasExecutionFailed ? "error" : "setup",
                      fmt::format("{} gave status {}", kBlasMultiply.name, status));
  }

  const CudaDevice& device_;
  Cublas blas_;
  int type_;
  std::size_t order_ = kLargestOrder;
  GpuBuffer left_;
  GpuBuffer right_;
  GpuBuffer first_;
  std::array<GpuBuffer, kBatch> results_;
};

// What NVML says while the load is on.
class LoadReadings {
 public:
  LoadReadings(const Gpu& gpu, NvmlWatch& watch) : gpu_(gpu), watch_(watch) {}

  void take() {
    last_ = watch_.read({"reasons/active", "power/draw", "temperature/gpu"});
    megahertz_ = watch_.megahertz();
    if (watch_.processes() > 1) tell_of_gpu(gpu_, {{"shared", true}});
    if (!last_.power_capped) return;
    const bool hot = last_.hardware_thermal_slowdown == true;
    count_ += 1;
    capped_ += *last_.power_capped ? 1 : 0;
    hot_ += hot || last_.software_thermal_slowdown == true ? 1 : 0;
    braked_ += last_.power_brake == true || (last_.hardware_slowdown == true && !hot) ? 1 : 0;
  }

  void tell(double seconds, double flops) const {
    const auto share = [&](double part) { return count_ > 0 ? Value(part / count_) : Value(); };
    const Value point = Value::Object{{"seconds", std::round(seconds * 1000) / 1000},
                                      {"flops", std::round(flops)},
                                      {"hertz", megahertz_ ? Value(*megahertz_ * 1e6) : Value()},
                                      {"watts", last_.power_watts},
                                      {"celsius", last_.temperature_celsius}};
    tell_of_gpu(gpu_, {{"course", Value::Array{point}},
                       {"power_capped_share", share(capped_)},
                       {"thermal_slowdown_share", share(hot_)},
                       {"power_brake_share", share(braked_)}});
  }

 private:
  const Gpu& gpu_;
  NvmlWatch& watch_;
  Gpu last_;
  std::optional<double> megahertz_;
  double count_ = 0;
  double capped_ = 0;
  double hot_ = 0;
  double braked_ = 0;
};

}  // namespace

void hold_matmul(const Gpu& gpu, const CudaDevice& device, NvmlWatch& watch,
                 const GpuBenchOptions& options) {
  begin_step(kLoadingCublas, gpu);
  const int capability =
      (10 * device.attribute(kCapabilityMajor)) + device.attribute(kCapabilityMinor);
  auto blas = load_cublas(gpu, capability, options.cublas);
  if (!blas) return;
  const bool has_bfloat = capability >= 80;
  // Its kernels are read from disk at the first product.
  Product product(device, std::move(*blas), has_bfloat ? kBfloat16 : kFloat16);
  begin_step("matrix products", gpu);
  std::uint64_t wrong = product.wrong_in_first();
  tell_of_gpu(gpu, {{"matmul_type", has_bfloat ? "bf16" : "fp16"},
                    {"matmul_order", product.order()},
                    {"matmul_errors", wrong}});

  // A cold GPU runs faster than it can keep up, so the figure is of the later half.
  const double duration = options.duration_seconds;
  const double start = steady_seconds() + std::min(duration / 5, 2.0);
  LoadReadings readings(gpu, watch);
  std::vector<double> course;
  double next_reading = 0;
  double device_seconds = 0;
  double batches = 0;
  for (double now = -1; now < duration;) {
    product.queue_batch();
    now = steady_seconds() - start;
    const bool ends_point =
        now >= duration * static_cast<double>(course.size() + 1) / kCoursePoints;
    if (now >= next_reading || ends_point) {
      readings.take();
      next_reading = now + 1;
    }
    const double seconds = device.timed_seconds();
    wrong += device.take_tally().words;
    if (now < 0) continue;
    device_seconds += seconds;
    batches += 1;
    if (!ends_point) continue;
    course.push_back(product.batch_operations() * std::exchange(batches, 0) /
                     std::exchange(device_seconds, 0));
    readings.tell(now, course.back());
    tell_of_gpu(gpu, {{"matmul_flops", median(std::span(course).subspan(course.size() / 2))},
                      {"matmul_errors", wrong}});
  }
}

}  // namespace strata
