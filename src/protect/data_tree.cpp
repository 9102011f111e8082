#include "protect/data_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/text.h"

namespace strata {
namespace {

namespace fs = std::filesystem;

constexpr int kMostReads = 3;

std::string last_error() { return std::system_category().message(errno); }

FileStamp stamp_in(const struct stat& status) {
  const auto nanoseconds = [](timespec time) {
    return (std::clamp<std::int64_t>(time.tv_sec, -9000000000, 9000000000) * 1000000000) +
           time.tv_nsec;
  };
  return {status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

// Gives the bytes that were read. A short read that completes `expected` saves asking for the end.
Result<std::int64_t> hash_file(int fd, std::int64_t expected, Sha256& hash, std::span<char> buffer,
                               const std::function<void(std::uint64_t)>& on_bytes) {
  std::int64_t total = 0;
  while (total <= expected) {
    const ssize_t got = pread(fd, buffer.data(), buffer.size(), total);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return failure(last_error());
    hash.add({buffer.data(), static_cast<std::size_t>(got)});
    on_bytes(got);
    total += got;
    if (got == 0 || (total == expected && got < std::ssize(buffer))) break;
  }
  return total;
}

}  // namespace

Result<DataTree> DataTree::walk(const std::string& folder, const std::vector<std::string>& own,
                                const std::vector<std::string>& excluded) {
  DataTree tree;
  tree.root_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!tree.root_) return failure(folder + ": " + last_error());
  std::error_code error;
  tree.folder_ = fs::canonical(folder, error);
  const auto is_left_out = [&](const std::string& path) {
    const char* name = path.c_str() + (path.rfind('/') + 1);
    return std::ranges::count(own, path) > 0 ||
           std::ranges::any_of(excluded, [&](const std::string& pattern) {
             return fnmatch(pattern.c_str(), contains(pattern, "/") ? path.c_str() : name,
                            FNM_PATHNAME) == 0;
           });
  };
  for (std::vector<std::string> open = {""}; !open.empty();) {
    const std::string next = std::move(open.back());
    open.pop_back();
    tree.list(next, is_left_out, open);
  }
  std::ranges::sort(tree.files, {}, &DataFile::path);
  std::ranges::sort(tree.outward_links);
  return tree;
}

// `folder` is empty or ends in "/".
void DataTree::list(const std::string& folder,
                    const std::function<bool(const std::string&)>& is_left_out,
                    std::vector<std::string>& open) {
  const int fd = openat(root_.get(), ("./" + folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(fd < 0 ? nullptr : fdopendir(fd), closedir);
  while (listing) {
    errno = 0;
    const dirent* entry = readdir(listing.get());  // NOLINT(concurrency-mt-unsafe): one stream
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    std::string path;
    path.reserve(folder.size() + name.size());
    path.append(folder).append(name);
    if (name == "." || name == ".." || is_left_out(path)) continue;
    if (entry->d_type == DT_REG) {
      files.push_back({std::move(path)});
    } else if (entry->d_type == DT_DIR) {
      open.push_back(path + "/");
    } else {
      add_unusual(std::move(path), open);
    }
  }
  if (errno != 0) unreadable.push_back({folder.empty() ? "./" : folder, last_error()});
}

// Some file systems list no kinds, so this may be a plain file or folder too.
void DataTree::add_unusual(std::string path, std::vector<std::string>& open) {
  struct stat itself{};
  struct stat target{};
  const bool is_known = fstatat(root_.get(), path.c_str(), &itself, AT_SYMLINK_NOFOLLOW) == 0;
  const bool leads_somewhere = is_known && fstatat(root_.get(), path.c_str(), &target, 0) == 0;
  if (!is_known || (!leads_somewhere && errno != ENOENT && errno != ELOOP && errno != ENOTDIR)) {
    unreadable.push_back({std::move(path), last_error()});
  } else if (S_ISDIR(itself.st_mode)) {
    open.push_back(path + "/");
  } else if (leads_somewhere && S_ISREG(target.st_mode)) {
    files.push_back({std::move(path)});
  } else {
    std::error_code error;
    const fs::path whole = fs::path(folder_) / path;
    Sha256 hash;
    hash.add(S_ISLNK(itself.st_mode) ? "link " + fs::read_symlink(whole, error).string()
                                     : "special");
    if (S_ISDIR(target.st_mode) &&
        !(fs::canonical(whole, error).string() + "/").starts_with(folder_ + "/"))
      outward_links.push_back(path);
    files.push_back({std::move(path), {}, hash.finish(), true, DataFile::State::read});
  }
}

DataFile* DataTree::find(std::string_view path) {
  const auto found = std::ranges::lower_bound(
      files, path, {}, [](const DataFile& file) -> std::string_view { return file.path; });
  return found != files.end() && found->path == path ? &*found : nullptr;
}

std::optional<FileStamp> DataTree::stamp_of(const DataFile& file) const {
  struct stat status{};
  if (fstatat(root_.get(), file.path.c_str(), &status, 0) != 0) return std::nullopt;
  return stamp_in(status);
}

Result<void> DataTree::read(DataFile& file, Sha256& hash, std::span<char> buffer,
                            const std::function<void(std::uint64_t)>& on_bytes) const {
  for (int reads = 0; reads < kMostReads; ++reads) {
    // It may have become a pipe since it was listed.
    const Descriptor opened(
        openat(root_.get(), file.path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    struct stat status{};
    if (!opened || fstat(opened.get(), &status) != 0) return failure(last_error());
    if (!S_ISREG(status.st_mode)) break;
    file.stamp = stamp_in(status);
    const auto total = hash_file(opened.get(), file.stamp.bytes, hash, buffer, on_bytes);
    file.digest = hash.finish();
    if (!total) return pass_on(total);
    if (fstat(opened.get(), &status) != 0) return failure(last_error());
    if (stamp_in(status) == file.stamp && *total == file.stamp.bytes) return {};
  }
  return failure("it kept changing while it was read");
}

}  // namespace strata
