#include "gauge/storage_load.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <random>
#include <thread>

#include "system/descriptor.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr std::size_t kMostSamples = 1000000;
constexpr int kFilesInBatch = 16;

// One thread's file.
class Stream {
 public:
  Stream(std::int64_t block, std::int64_t most_bytes)
      : block_(block),
        most_bytes_(most_bytes),
        random_(std::random_device()()),
        mark_(random_()),
        buffer_(static_cast<std::uint64_t*>(
                    std::aligned_alloc(kSmallBlockBytes, static_cast<std::size_t>(block))),
                &std::free) {
    // Nothing for a file system to compress.
    if (buffer_) std::generate_n(buffer_.get(), block / 8, std::ref(random_));
  }

  Result<void> open(const std::string& path) {
    if (!buffer_) return failure("there is no memory for its buffers");
    constexpr int kFlags = O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW;
    file_ = Descriptor(::open(path.c_str(), kFlags | O_DIRECT, 0600));
    // Some take the flag, and refuse the first write.
    is_direct =
        file_ && (pwrite(file_.get(), buffer_.get(), kSmallBlockBytes, 0) >= 0 || errno != EINVAL);
    if (!is_direct) file_ = Descriptor(::open(path.c_str(), kFlags, 0600));
    if (!file_) return system_failure("cannot make a file");
    return {};
  }

  // As a checkpoint does: from the start to the end, and then to stable storage.
  Result<void> write(double deadline) {
    do {
      for (std::int64_t at = 0; at < most_bytes_ && (filled == 0 || steady_seconds() < deadline);
           at += block_) {
        for (std::int64_t part = 0; part < block_; part += kSmallBlockBytes)
          buffer_.get()[part / 8] = stamp_of(at + part);
        errno = ENOSPC;  // What a short write means.
        if (pwrite(file_.get(), buffer_.get(), static_cast<std::size_t>(block_), at) != block_)
          return system_failure("cannot write");
        moved += block_;
        filled = std::max(filled, at + block_);
      }
      if (fsync(file_.get()) != 0) return system_failure("fsync");
    } while (steady_seconds() < deadline);
    return {};
  }

  Result<void> read(double deadline, bool at_random) {
    const std::int64_t size = at_random ? kSmallBlockBytes : block_;
    const auto blocks = static_cast<std::uint64_t>(filled / size);
    if (!is_direct && at_random) posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);
    for (std::uint64_t count = 0; count == 0 || steady_seconds() < deadline; ++count) {
      const auto at = static_cast<std::int64_t>((at_random ? random_() : count) % blocks) * size;
      if (!is_direct && (at_random || at == 0))
        posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
      errno = ENODATA;
      if (pread(file_.get(), buffer_.get(), static_cast<std::size_t>(size), at) != size)
        return system_failure("cannot read");
      moved += size;
      if (*buffer_ != stamp_of(at)) ++wrong_blocks;
    }
    return {};
  }

  bool is_direct = false;
  std::int64_t filled = 0;
  std::int64_t moved = 0;
  std::int64_t wrong_blocks = 0;

 private:
  // Starts each 4 KiB, so that no two are alike, and a read can be checked.
  std::uint64_t stamp_of(std::int64_t offset) const {
    return mark_ + static_cast<std::uint64_t>(offset);
  }

  std::int64_t block_;
  std::int64_t most_bytes_;
  std::mt19937_64 random_;
  std::uint64_t mark_;
  std::unique_ptr<std::uint64_t, decltype(&std::free)> buffer_;
  Descriptor file_;
};

Result<std::vector<Stream>> open_streams(const StorageLoad& load) {
  if (mkdir(load.folder.c_str(), 0700) != 0) return system_failure("cannot make a folder");
  const std::int64_t share = load.bytes / load.streams;
  const std::int64_t block =
      std::min(kLargeBlockBytes, share / kSmallBlockBytes * kSmallBlockBytes);
  // A FUSE client of an object store does not upload a file that has no name.
  struct statfs kind{};
  const bool needs_names =
      statfs(load.folder.c_str(), &kind) == 0 && kind.f_type == FUSE_SUPER_MAGIC;
  std::vector<Stream> streams;
  for (std::int64_t i = 0; i < load.streams; ++i) {
    const std::string path = fmt::format("{}/data{}", load.folder, i);
    const auto opened = streams.emplace_back(block, share / block * block).open(path);
    if (!opened) return pass_on(opened);
    if (!needs_names) unlink(path.c_str());
  }
  rmdir(load.folder.c_str());
  return streams;
}

Result<Value> move_data(std::vector<Stream>& streams, std::string_view phase, double seconds) {
  std::vector<Result<void>> outcomes(streams.size());
  std::vector<std::thread> threads;
  threads.reserve(streams.size());
  const double start = steady_seconds() + 0.02;  // By then all the threads are there.
  for (std::size_t i = 0; i < streams.size(); ++i) {
    threads.emplace_back([&, i] {
      sleep_for(start - steady_seconds());
      outcomes[i] = phase == "write" ? streams[i].write(start + seconds)
                                     : streams[i].read(start + seconds, phase == "random_read");
    });
  }
  for (std::thread& thread : threads) thread.join();
  const double taken = steady_seconds() - start;
  std::int64_t bytes = 0;
  for (std::size_t i = 0; i < streams.size(); ++i) {
    if (!outcomes[i]) return pass_on(outcomes[i]);
    bytes += std::exchange(streams[i].moved, 0);
  }
  return Value::Object{{"bytes", bytes}, {"seconds", taken}};
}

bool operate(std::string_view operation, const char* path) {
  if (operation == "create")
    return static_cast<bool>(Descriptor(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
  if (operation == "unlink") return unlink(path) == 0;
  // Unlike stat, this makes a network file system ask its server.
  struct statx facts{};
  return statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &facts) == 0 ||
         access(path, F_OK) == 0;
}

Result<Value> time_metadata(const StorageLoad& load) {
  constexpr std::array<const char*, 3> kOperations = {"create", "stat", "unlink"};
  mkdir(load.folder.c_str(), 0700);
  std::array<std::vector<double>, kOperations.size()> samples;
  const double start = steady_seconds();
  for (int batch = 0; batch == 0 || steady_seconds() < start + load.seconds; ++batch) {
    for (std::size_t kind = 0; kind < kOperations.size(); ++kind) {
      for (int i = 0; i < kFilesInBatch; ++i) {
        const std::string path = fmt::format("{}/empty{}-{}", load.folder, batch, i);
        const double begun = steady_seconds();
        if (!operate(kOperations[kind], path.c_str())) return system_failure(kOperations[kind]);
        if (samples[kind].size() < kMostSamples) samples[kind].push_back(steady_seconds() - begun);
      }
    }
  }
  Value result = Value::Object{{"seconds", steady_seconds() - start}};
  for (std::size_t kind = 0; kind < kOperations.size(); ++kind) {
    std::ranges::sort(samples[kind]);
    for (const std::size_t rank : {50, 90, 99})
      result.add(fmt::format("{}_p{}", kOperations[kind], rank),
                 samples[kind][samples[kind].size() * rank / 100]);
  }
  return result;
}

}  // namespace

Result<Value> run_load(const StorageLoad& load, const std::function<void()>& before_phase) {
  auto streams = open_streams(load);
  Result<Value> result = streams.map([](const auto&) { return Value(Value::Object{}); });
  for (const std::string_view phase : kStoragePhases) {
    before_phase();
    if (!result) continue;
    const double start = seconds_since_1970();
    auto done =
        phase == "metadata" ? time_metadata(load) : move_data(*streams, phase, load.seconds);
    if (done) {
      done->add("start", start);
      result->add(std::string(phase), std::move(*done));
    } else {
      result = pass_on(done);
    }
  }
  if (!result) return result;
  std::int64_t filled = 0;
  std::int64_t wrong = 0;
  for (const Stream& stream : *streams) {
    filled += stream.filled;
    wrong += stream.wrong_blocks;
  }
  result->add("direct", static_cast<int>(std::ranges::all_of(*streams, &Stream::is_direct)));
  result->add("file_bytes", filled);
  result->add("wrong_blocks", wrong);
  return result;
}

}  // namespace strata
