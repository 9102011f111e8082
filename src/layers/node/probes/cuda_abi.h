#pragma once
#include <cstddef>
#include <cstdint>

// The part of the CUDA driver and cuBLAS that strata uses. tests/beds holds it against NVIDIA's
// headers.
namespace strata::cuda {

using Address = std::uint64_t;
using Handle = void*;  // Of a context, module, kernel, event, stream or cuBLAS.

// An exported function, which returns a status. The names without "_v2" of those that have it take
// 32-bit addresses.
template <typename... Parameters>
struct Symbol {
  const char* name;
};

constexpr Symbol<unsigned> kInit{"cuInit"};
constexpr Symbol<int*> kDriverVersion{"cuDriverGetVersion"};
constexpr Symbol<int, const char**> kErrorName{"cuGetErrorName"};
constexpr Symbol<int*> kDeviceCount{"cuDeviceGetCount"};
constexpr Symbol<int*, int> kDeviceAt{"cuDeviceGet"};
constexpr Symbol<char*, int, int> kBusId{"cuDeviceGetPCIBusId"};
constexpr Symbol<int*, int, int> kAttribute{"cuDeviceGetAttribute"};
constexpr Symbol<Handle*, int> kRetainContext{"cuDevicePrimaryCtxRetain"};
constexpr Symbol<Handle> kSetContext{"cuCtxSetCurrent"};
constexpr Symbol<> kSynchronize{"cuCtxSynchronize"};
constexpr Symbol<int*, int, int> kCanAccessPeer{"cuDeviceCanAccessPeer"};
constexpr Symbol<Handle, unsigned> kEnablePeer{"cuCtxEnablePeerAccess"};
constexpr Symbol<Handle> kDisablePeer{"cuCtxDisablePeerAccess"};
constexpr Symbol<std::size_t*, std::size_t*> kMemoryInfo{"cuMemGetInfo_v2"};
constexpr Symbol<Address*, std::size_t> kAllocate{"cuMemAlloc_v2"};
constexpr Symbol<Address> kFree{"cuMemFree_v2"};
constexpr Symbol<void**, std::size_t, unsigned> kAllocatePinned{"cuMemHostAlloc"};
constexpr Symbol<void*> kFreePinned{"cuMemFreeHost"};
constexpr Symbol<Address, const void*, std::size_t> kUpload{"cuMemcpyHtoD_v2"};
constexpr Symbol<void*, Address, std::size_t> kDownload{"cuMemcpyDtoH_v2"};
constexpr Symbol<Address, const void*, std::size_t, Handle> kQueueUpload{"cuMemcpyHtoDAsync_v2"};
constexpr Symbol<void*, Address, std::size_t, Handle> kQueueDownload{"cuMemcpyDtoHAsync_v2"};
constexpr Symbol<Address, Address, std::size_t, Handle> kQueueCopy{"cuMemcpyDtoDAsync_v2"};
constexpr Symbol<Address, Handle, Address, Handle, std::size_t, Handle> kQueuePeerCopy{
    "cuMemcpyPeerAsync"};
constexpr Symbol<Handle*, const void*> kLoadModule{"cuModuleLoadData"};
constexpr Symbol<Handle*, Handle, const char*> kFindKernel{"cuModuleGetFunction"};
constexpr Symbol<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                 Handle, void**, void**>
    kLaunch{"cuLaunchKernel"};
constexpr Symbol<Handle*, unsigned> kCreateEvent{"cuEventCreate"};
constexpr Symbol<Handle, Handle> kRecordEvent{"cuEventRecord"};
constexpr Symbol<Handle> kAwaitEvent{"cuEventSynchronize"};
// Its _v2 takes the same, and only drivers from CUDA 12.8 on have it.
constexpr Symbol<float*, Handle, Handle> kElapsed{"cuEventElapsedTime"};

constexpr Symbol<Handle*> kBlasCreate{"cublasCreate_v2"};
constexpr Symbol<Handle, int*> kBlasVersion{"cublasGetVersion_v2"};
constexpr Symbol<Handle, int, int, int, int, int, const void*, const void*, int, int, const void*,
                 int, int, const void*, void*, int, int, int, int>
    kBlasMultiply{"cublasGemmEx"};

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kStubLibrary = 34;
constexpr int kUnavailable = 46;
constexpr int kNoDevice = 100;
constexpr int kNotLicensed = 102;
constexpr int kInvalidContext = 201;
constexpr int kEccUncorrectable = 214;
constexpr int kNvlinkUncorrectable = 220;
constexpr int kNoJitCompiler = 221;
constexpr int kJitDisabled = 223;
constexpr int kOperatingSystem = 304;
constexpr int kNotFound = 500;
constexpr int kIllegalAddress = 700;
constexpr int kNotPermitted = 800;  // From here to kMpsEnded, the system's set-up is at fault.
constexpr int kMpsEnded = 810;

constexpr int kIntegrated = 18;
constexpr int kCacheBytes = 38;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr unsigned kBlockingEvent = 1;

constexpr int kAsIs = 0;
constexpr int kTransposed = 1;
constexpr int kFloat16 = 2;
constexpr int kBfloat16 = 14;
constexpr int kSumInFloat32 = 68;
constexpr int kDefaultAlgorithm = -1;
constexpr int kBlasExecutionFailed = 13;

}  // namespace strata::cuda
