#pragma once
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "history/database.h"
#include "history/signal_stream.h"
#include "system/descriptor.h"

namespace strata {

// Some lines of a signal stream. A segment is a stream of its own, known by its first row's time.
struct Piece {
  double segment = 0;
  double until = 0;
  std::string packed;  // As gzip.
};

// What lasts of a job. `summary` is JSON.
struct StoredJob {
  std::string id;
  std::string user;
  double started = 0;
  double last_seen = 0;
  std::string summary;
};

// An empty text stands for any.
struct JobQuery {
  std::string id;
  std::string user;
  double since = 0;
  double most = 1000;
  double until = 1e18;  // Of its start.
  bool with_gpus = false;
};

// Feeds the pieces of segments, in order, to a reader for each.
class SegmentReader {
 public:
  SegmentReader(StreamReader::Wanted wanted, StreamReader::OnRow on_row)
      : wanted_(std::move(wanted)), on_row_(std::move(on_row)) {}
  void read_packed(double segment, std::string_view packed);
  void read(double segment, std::string_view text);

 private:
  StreamReader::Wanted wanted_;
  StreamReader::OnRow on_row_;
  std::optional<StreamReader> reader_;
  double segment_ = 0;
};

// The agent's history, for one thread at a time. docs/agent.md has its format.
class Store {
 public:
  // In `folder`, which no other agent may be using, or in memory if that is empty.
  static Result<Store> open(const std::string& folder, double most_bytes);

  Result<void> save(std::span<const Piece> pieces, std::span<const StoredJob> jobs);
  // Thins a part of what has grown old, and drops the oldest of what is too much. Returns whether
  // more is to be thinned.
  Result<bool> tidy(double now);

  // Whole segments, which may reach past the two times.
  Result<void> read(double since, double until, SegmentReader& reader);
  // The time of the oldest row or summary; empty if there is none.
  std::optional<double> earliest();
  // The latest first.
  Result<std::vector<StoredJob>> jobs(const JobQuery& query);

 private:
  Store(Database database, Descriptor lock, double most_bytes)
      : lock_(std::move(lock)), database_(std::move(database)), most_bytes_(most_bytes) {}
  Result<void> prepare();
  Result<bool> thin(double tier, double now);
  Result<void> shrink();

  Descriptor lock_;
  Database database_;
  double most_bytes_;
};

}  // namespace strata
