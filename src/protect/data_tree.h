#pragma once
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.h"
#include "system/crypto.h"
#include "system/descriptor.h"

namespace strata {

struct FileStamp {
  std::int64_t bytes = 0;
  std::int64_t modified = 0;  // These two are nanoseconds since 1970.
  std::int64_t changed = 0;

  bool operator==(const FileStamp&) const = default;
};

struct DataFile {
  enum class State : std::uint8_t {
    unread,
    passed_over,  // It is not to be read.
    read,
    failed,
  };
  std::string path;  // Below the data set's folder.
  FileStamp stamp;
  Digest digest{};
  // A link to a folder or to nothing, a pipe or a device. Its digest is of what it is.
  bool is_other = false;
  State state = State::unread;

  bool has_digest() const { return state == State::read; }
};

// The files of a data set, sorted by the bytes of their paths. A link to a file counts as that
// file.
class DataTree {
 public:
  // `own` are paths that are left out, and `excluded` patterns of
  // a name or a path. It fails only if the folder itself cannot be read.
  static Result<DataTree> walk(const std::string& folder, const std::vector<std::string>& own,
                               const std::vector<std::string>& excluded);

  // Null if there is none.
  DataFile* find(std::string_view path);
  // Without opening it. If that fails, errno says why.
  std::optional<FileStamp> stamp_of(const DataFile& file) const;
  // Sets its stamp and digest. `buffer` is the caller's, to be used again.
  Result<void> read(DataFile& file, Sha256& hash, std::span<char> buffer,
                    const std::function<void(std::uint64_t)>& on_bytes) const;

  std::deque<DataFile> files;
  std::vector<Skipped> unreadable;         // Files and folders.
  std::vector<std::string> outward_links;  // To folders outside, whose content is not covered.

 private:
  void list(const std::string& folder, const std::function<bool(const std::string&)>& is_left_out,
            std::vector<std::string>& open);
  void add_unusual(std::string path, std::vector<std::string>& open);

  std::string folder_;
  Descriptor root_;
};

}  // namespace strata
