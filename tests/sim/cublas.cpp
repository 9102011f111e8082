// A stand-in for libcublas.so.12, which really multiplies. Its keys, beside those of cuda.cpp:
//
//   bad_product      The product of this number, from 1, has one wrong bit.
//   wrong_products   1 makes all of them wrong in the same way.
//   cublas_version   120803 for 12.8.3.
//   cublas, multiply "!N", "!hang" or "!crash", for its start and for a product.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "layers/node/probes/cuda_abi.h"
#include "sim/stand_ins.h"

namespace {

using namespace strata::cuda;
using Matrix = std::vector<std::uint16_t>;
constexpr int kBadValue = 7;
constexpr int kUnsupported = 15;

// Both types are a sign, an exponent with this bias, and a fraction of so many bits.
struct Format {
  int bias;
  int fraction;

  float value_of(int bits) const {
    const int exponent = (bits & 0x7FFF) >> fraction;
    const int digits = (bits & ((1 << fraction) - 1)) | (exponent > 0 ? 1 << fraction : 0);
    return std::ldexp(static_cast<float>(bits > 0x7FFF ? -digits : digits),
                      std::max(exponent, 1) - bias - fraction);
  }
  std::uint16_t bits_of(float value) const {
    const int exponent = value == 0 ? 1 : std::max(std::ilogb(value) + bias, 1);
    const long digits = std::lrint(std::ldexp(std::abs(value), fraction + bias - exponent));
    return static_cast<std::uint16_t>((value < 0 ? 0x8000 : 0) + ((exponent - 1) << fraction) +
                                      digits);
  }
};

// Of the first, transposed, and the second, which are stored by columns.
Matrix product_of(const Matrix& both, std::size_t n, Format format, float scale) {
  std::vector<float> values(both.size());
  std::ranges::transform(both, values.begin(), [&](int bits) { return format.value_of(bits); });
  Matrix result(n * n);
  for (std::size_t i = 0; i < n * n; ++i) {
    const float* left = &values[i % n * n];
    const float* right = &values[(n + (i / n)) * n];
    float sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += left[k] * right[k];
    result[i] = format.bits_of(scale * sum);
  }
  return result;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVIDIA's.
extern "C" {

int cublasCreate_v2(Handle* handle) {
  static int only = 0;
  *handle = &only;
  return strata_sim_fault("cublas");
}
int cublasGetVersion_v2(Handle /*handle*/, int* version) {
  *version = static_cast<int>(strata_sim_number("cublas_version", 120803));
  return 0;
}

int cublasGemmEx(Handle /*handle*/, int left_form, int right_form, int m, int n, int k,
                 const void* alpha, const void* left, int type, int left_step, const void* right,
                 int right_type, int right_step, const void* beta, void* result, int result_type,
                 int result_step, int sum_type, int algorithm) {
  const auto size = static_cast<std::size_t>(n) * n;
  if (left_form != kTransposed || right_form != kAsIs || m != n || k != n || left_step != n ||
      right_step != n || result_step != n || right_type != type || result_type != type ||
      sum_type != kSumInFloat32 || algorithm != kDefaultAlgorithm ||
      *static_cast<const float*>(beta) != 0 ||
      (type != kFloat16 && (type != kBfloat16 || strata_sim_number("capability", 90) < 80)))
    return kUnsupported;
  for (const void* matrix : {left, right, static_cast<const void*>(result)}) {
    if (!strata_sim_holds(matrix, 2 * size)) return kBadValue;
  }
  if (const int status = strata_sim_fault("multiply"); status != 0) return status;

  static Matrix operands;
  static Matrix product;
  static double count = 0;
  if (operands.size() != 2 * size || std::memcmp(operands.data(), left, 2 * size) != 0 ||
      std::memcmp(&operands[size], right, 2 * size) != 0) {
    operands.resize(2 * size);
    std::memcpy(operands.data(), left, 2 * size);
    std::memcpy(&operands[size], right, 2 * size);
    const float spoiled = strata_sim_number("wrong_products", 0) != 0 ? 1.25F : 1;
    product = product_of(operands, n, type == kFloat16 ? Format{15, 10} : Format{127, 7},
                         *static_cast<const float*>(alpha) * spoiled);
  }
  std::memcpy(result, product.data(), 2 * size);
  if (++count == strata_sim_number("bad_product", 0)) static_cast<char*>(result)[size] ^= 1;
  strata_sim_spend(2 * std::pow(n, 3) / (7e12 * strata_sim_number("speed", 100)));
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
