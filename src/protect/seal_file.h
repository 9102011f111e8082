#pragma once
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "protect/data_tree.h"

// The manifest of a data set. docs/datasets.md has its format.
namespace strata {

constexpr std::string_view kSealName = "SHA256SUMS.strata";
constexpr std::string_view kDraftEnding = ".draft";
constexpr std::string_view kJournalEnding = ".partial";

struct SealSummary {
  std::string root;    // In hexadecimal.
  std::string signer;  // The public key that signed it, as bytes. Empty if none did.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  std::string damage;  // "LINE: why", if it is not as it was written.
};

// The lines of one file. A journal's also hold the time of the inode's last change.
void append_entry(std::string& text, const DataFile& file, bool for_journal);
// Calls `visit` for each whole entry, and passes over anything else.
void read_journal(const std::string& path, const std::function<void(const DataFile&)>& visit);

// Replaces `path` only once all is on the disk.
Result<SealSummary> write_seal(const std::string& path, const DataTree& tree,
                               const std::vector<std::string>& excluded,
                               const std::optional<SigningKey>& key);

// Both fail if it cannot be read, is no manifest, or is of a newer format.
Result<std::vector<std::string>> exclusions_of_seal(const std::string& path);
// `expected` are the exclusions that were read before, which must not have changed since.
Result<SealSummary> read_seal(const std::string& path, const std::vector<std::string>& expected,
                              const std::function<void(const DataFile&)>& visit);

}  // namespace strata
