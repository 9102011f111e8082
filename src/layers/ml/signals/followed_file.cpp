#include "layers/ml/signals/followed_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace strata {
namespace {

using Kind = TrainingFeed::Kind;
constexpr std::size_t kRememberedBytes = 64;
constexpr double kTickSeconds = 0.02;     // How well the start of a process or a write is known.
constexpr double kClockSkewSeconds = 60;  // A file server dates files by its own clock.

// In one sample. Only the latest values matter, but an event file cannot be entered in the middle.
std::size_t most_bytes(Kind kind) {
  if (kind == Kind::tensorboard) return std::size_t{1} << 21U;
  return kind == Kind::log ? 262144 : 32768;
}

}  // namespace

FollowedFile::FollowedFile(Descriptor file, Kind kind, double started, const std::string& job_id)
    : file_(std::move(file)), feed_(kind, started, job_id), started_(started) {}

void FollowedFile::skip_earlier_runs() {
  struct statx about{};
  const auto is_before_job = [&](const statx_timestamp& time) {
    return static_cast<double>(time.tv_sec) + (time.tv_nsec / 1e9) < started_ + kTickSeconds;
  };
  if (statx(file_.get(), "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &about) != 0) return;
  if (is_before_job(about.stx_mtime)) {
    offset_ = about.stx_size;
  } else if ((about.stx_mask & STATX_BTIME) != 0 && is_before_job(about.stx_btime)) {
    std::string end(std::min<std::uint64_t>(about.stx_size, 4096), '\0');
    offset_ = about.stx_size - end.size();
    if (end.size() > 1 &&
        pread(file_.get(), end.data(), end.size(), static_cast<off_t>(offset_)) > 0)
      offset_ += end.find_last_of("\r\n", end.size() - 2) + 1;
  }
}

bool FollowedFile::poll(double now) {
  struct stat about{};
  if (fstat(file_.get(), &about) != 0) return false;
  const auto size = static_cast<std::uint64_t>(about.st_size);
  const bool is_first = grown_at_ == 0;
  const double written = static_cast<double>(about.st_mtim.tv_sec) +
                         (static_cast<double>(about.st_mtim.tv_nsec) / 1e9);
  if (is_first) grown_at_ = now;
  if (is_first && written < started_ - kClockSkewSeconds) offset_ = size;
  if (size == offset_) return false;

  std::string before(last_bytes_.size(), '\0');
  if (size < offset_ ||
      pread(file_.get(), before.data(), before.size(),
            static_cast<off_t>(offset_ - before.size())) != std::ssize(before) ||
      before != last_bytes_) {
    offset_ = 0;
    feed_.jump(true);
  }
  const std::size_t most = most_bytes(feed_.kind());
  if (size - offset_ > most && feed_.kind() != Kind::tensorboard) {
    offset_ = size - most;
    feed_.jump(false);
  }
  std::string bytes(std::min<std::uint64_t>(size - offset_, most), '\0');
  const ssize_t count = pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset_));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  offset_ += bytes.size();
  last_bytes_ = bytes.substr(bytes.size() - std::min(bytes.size(), kRememberedBytes));
  // Files are dated by a clock that lags up to a tick. Without that, the log that follows a rotated
  // one could seem the older of the two.
  feed_.feed(bytes, is_first ? std::min(written + kTickSeconds, now) : now);
  grown_at_ = now;
  return true;
}

}  // namespace strata
