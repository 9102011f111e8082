#include "monitor/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/compression.h"
#include "base/json.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr double kSaveSeconds = 5;
constexpr double kSegmentSeconds = 600;
constexpr std::size_t kMostSegmentBytes = 4 << 20U;  // So that a small history can drop one.
constexpr double kTidySeconds = 30;
constexpr double kHangSeconds = 10;
constexpr std::size_t kMostWaitingBytes = 8 << 20U;
constexpr std::size_t kMostWaitingJobs = 4096;

using JobKey = std::pair<double, std::string>;  // Its start and id.

}  // namespace

struct History::State {
  explicit State(Store opened) : store(std::move(opened)) {}

  // These two are called with `mutex` held.
  void cut() {
    if (!writer.text().empty()) pieces.push_back({segment, until, gzip(writer.take())});
    cut_at = steady_seconds();
    std::size_t bytes = 0;
    for (const Piece& piece : pieces) bytes += piece.packed.size();
    if (bytes > kMostWaitingBytes && pieces.front().segment != segment)
      std::erase_if(pieces, [oldest = pieces.front().segment](const Piece& piece) {
        return piece.segment == oldest;
      });
    has_work = true;
    changed.notify_all();
  }

  void note(const JobSummary& summary) {
    jobs[{summary.job.started, summary.job.id}] = summary;
    if (jobs.size() > kMostWaitingJobs) jobs.erase(jobs.begin());
  }

  Result<void> save() {
    const std::scoped_lock using_store(store_mutex);
    std::unique_lock lock(mutex);
    const std::vector<Piece> taken = pieces;
    std::map<JobKey, JobSummary> summaries = std::exchange(jobs, {});
    lock.unlock();
    std::vector<StoredJob> rows;
    rows.reserve(summaries.size());
    for (const auto& [key, one] : summaries) {
      rows.push_back(
          {one.job.id, one.job.user, one.job.started, one.last_seen, to_json_line(to_value(one))});
    }
    auto outcome = store.save(taken, rows);
    lock.lock();
    if (!outcome) jobs.merge(summaries);
    if (!outcome) return outcome;
    std::erase_if(pieces, [&](const Piece& piece) {
      return std::ranges::count(taken, piece.until, &Piece::until) > 0;
    });
    return {};
  }

  void work() {
    double tidy_at = 0;
    std::unique_lock lock(mutex);
    for (bool is_last = false; !is_last;) {
      changed.wait(lock, [&] { return has_work; });
      has_work = false;
      is_last = is_closing;
      busy_since = steady_seconds();
      lock.unlock();
      auto outcome = save();
      if (outcome && !is_last && steady_seconds() >= tidy_at) {
        const std::scoped_lock using_store(store_mutex);
        outcome = store.tidy(seconds_since_1970()).map([&](bool has_more) {
          tidy_at = steady_seconds() + (has_more ? 0 : kTidySeconds);
        });
      }
      lock.lock();
      busy_since.reset();
      error = outcome ? "" : outcome.error().message;
    }
    has_ended = true;
    changed.notify_all();
  }

  std::timed_mutex store_mutex;  // Taken before `mutex`.
  Store store;

  std::mutex mutex;
  std::condition_variable changed;
  StreamWriter writer;
  double segment = 0;
  std::size_t segment_bytes = 0;
  double until = 0;
  double cut_at = steady_seconds();
  std::vector<Piece> pieces;  // These and `jobs` are not yet saved.
  std::map<JobKey, JobSummary> jobs;
  std::string error;
  std::optional<double> busy_since;
  bool has_work = false;
  bool is_closing = false;
  bool has_ended = false;
  std::shared_ptr<const Snapshot> latest = std::make_shared<Snapshot>();
  std::thread thread;
};

void write_row(const Snapshot& snapshot, StreamWriter& writer) {
  snapshot.for_each([&](const Reading& one) {
    if (one.name != "strata_collector_duration_seconds")
      writer.add(one.name, one.labels, one.value);
  });
  writer.end_row(snapshot.time);
}

History::History(Store store) : state_(std::make_shared<State>(std::move(store))) {
  state_->thread = std::thread([state = state_] { state->work(); });
}

History::~History() {
  std::unique_lock lock(state_->mutex);
  state_->is_closing = true;
  for (const JobSummary& summary : state_->latest->jobs) state_->note(summary);
  state_->cut();
  const bool has_ended =
      state_->changed.wait_for(lock, std::chrono::seconds(5), [&] { return state_->has_ended; });
  lock.unlock();
  has_ended ? state_->thread.join() : state_->thread.detach();
}

void History::add(std::shared_ptr<const Snapshot> sample) {
  const Snapshot& snapshot = *sample;
  State& state = *state_;
  const std::scoped_lock lock(state.mutex);
  // A clock that is set back begins a segment too.
  if (snapshot.time < state.until || snapshot.time - state.segment >= kSegmentSeconds ||
      state.segment_bytes > kMostSegmentBytes) {
    state.cut();
    state.writer = {};
    state.segment = snapshot.time;
    state.segment_bytes = 0;
  }
  const std::size_t before = state.writer.text().size();
  write_row(snapshot, state.writer);
  state.segment_bytes += state.writer.text().size() - before;
  state.until = snapshot.time;
  for (const JobSummary& summary : snapshot.ended) state.note(summary);
  state.latest = std::move(sample);
  if (steady_seconds() - state.cut_at < kSaveSeconds * 0.98) return;
  for (const JobSummary& summary : snapshot.jobs) state.note(summary);
  state.cut();
}

std::string History::trouble() const {
  const std::scoped_lock lock(state_->mutex);
  const bool hangs = state_->busy_since && steady_seconds() - *state_->busy_since > kHangSeconds;
  return hangs ? "no answer in time" : state_->error;
}

Result<std::vector<TimeSeries>> History::series(const SeriesQuery& query) const {
  const std::unique_lock using_store(state_->store_mutex, std::chrono::seconds(3));
  if (!using_store) return failure("the history's disk does not answer", Error::Kind::system);
  std::map<std::pair<std::string, std::string>, std::vector<TimeSeries::Point>> found;
  std::size_t points = 0;
  Thinner thinner(query.step, [&](double time, const std::vector<const Thinner::Cell*>& cells) {
    points += cells.size();
    for (const Thinner::Cell* cell : cells)
      found[{cell->name, cell->labels}].push_back({time, cell->value()});
  });
  SegmentReader reader(query.wanted, [&](double time, const auto& tracks) {
    if (time >= query.since && time <= query.until && points <= kMostPoints)
      thinner.add(time, tracks);
  });
  if (const auto read = state_->store.read(query.since, query.until, reader); !read)
    return pass_on(read);
  std::unique_lock lock(state_->mutex);
  const std::vector<Piece> pieces = state_->pieces;
  const std::string latest = state_->writer.text();
  const double segment = state_->segment;
  lock.unlock();
  if (query.until >= (pieces.empty() ? segment : pieces.front().segment)) {
    for (const Piece& piece : pieces) reader.read_packed(piece.segment, piece.packed);
    if (query.until >= segment) reader.read(segment, latest);
  }
  thinner.finish();
  if (points > kMostPoints) {
    return failure(fmt::format("the answer is past the limit of {} points; ask for fewer series or "
                               "a longer step",
                               kMostPoints),
                   Error::Kind::limit);
  }
  std::vector<TimeSeries> all;
  all.reserve(found.size());
  for (auto& [key, values] : found) all.push_back({key.first, key.second, std::move(values)});
  return all;
}

std::optional<double> History::earliest() const {
  const std::unique_lock using_store(state_->store_mutex, std::chrono::seconds(3));
  return using_store ? state_->store.earliest() : std::nullopt;
}

Result<std::vector<JobSummary>> History::jobs(const JobQuery& query) const {
  const std::unique_lock using_store(state_->store_mutex, std::chrono::seconds(3));
  if (!using_store) return failure("the history's disk does not answer", Error::Kind::system);
  const auto stored = state_->store.jobs(query);
  if (!stored) return pass_on(stored);
  std::map<JobKey, JobSummary> found;
  for (const StoredJob& row : *stored)
    found[{row.started, row.id}] = summary_in(parse_json(row.summary).value_or(Value()));
  const auto add = [&](const JobSummary& one) {
    if (one.last_seen >= query.since && one.job.started <= query.until &&
        (!query.with_gpus || one.figure("gpu_seconds")) &&
        (query.id.empty() || query.id == one.job.id) &&
        (query.user.empty() || query.user == one.job.user))
      found[{one.job.started, one.job.id}] = one;
  };
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [key, one] : state_->jobs) add(one);
  std::ranges::for_each(state_->latest->jobs, add);
  std::vector<JobSummary> all;
  all.reserve(found.size());
  for (auto& [key, one] : found) all.push_back(std::move(one));
  std::ranges::stable_sort(all, std::greater(), &JobSummary::last_seen);
  all.resize(std::min(all.size(), static_cast<std::size_t>(query.most)));
  return all;
}

}  // namespace strata
