#pragma once
#include <cstddef>
#include <cstdint>

// What strata accepts at most. docs/input.md lists these for users.
namespace strata::limits {

constexpr std::size_t kMiB = std::size_t{1} << 20U;

constexpr std::size_t kLineBytes = 16 * kMiB;
// One XML document, JSON member, TensorBoard record or catalogue file.
constexpr std::size_t kDocumentBytes = 32 * kMiB;
constexpr int kDocumentDepth = 64;
constexpr std::size_t kJobFileBytes = 4 * kMiB;  // A batch script or a file of manifests.
constexpr std::size_t kAliasedValues = 100000;   // What the aliases of one YAML file may stand for.
constexpr std::size_t kHosts = 100000;           // In one hostlist.
constexpr std::size_t kListingRecordBytes = 4 * kMiB;  // One job or node of scontrol or qstat.
constexpr std::size_t kRemarks = 1000;  // The errors in a listing, or the processes of a GPU.
constexpr int kLinksFollowed = 40;      // In one path, as in Linux.
constexpr int kArchiveDepth = 6;
// An archive may grow to any size, but past kExpansionFloorBytes not by more than this ratio.
constexpr std::uint64_t kExpansionRatio = 1000;
constexpr std::uint64_t kExpansionFloorBytes = 256 * kMiB;

}  // namespace strata::limits
