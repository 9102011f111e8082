#pragma once
#include <cstddef>
#include <functional>
#include <vector>

#include "base/pattern.h"
#include "base/timestamp.h"

namespace strata {

struct ListedJob;

// One number of a training run, as it is read.
struct TrainingValue {
  std::string_view name;  // That of its series.
  std::string_view unit;
  int preference = 0;  // Among the keys of one series, the highest is best.
  double value = 0;
  std::optional<std::int64_t> step;
  Timestamp time;
  std::optional<int> rank;
};

struct ReadOptions {
  // For following a file that grows. With it, series keep only a few points.
  std::function<void(const TrainingValue&)> on_value;
  // Takes the jobs that a scheduler lists, which are then not kept.
  std::function<void(ListedJob)> on_job;
  // The user's own patterns for training output. Group names say what each number is.
  std::vector<Pattern> patterns;

  // How much of one file is kept, which bounds memory. Events past a bound are still counted.
  bool fold_bursts = false;  // Make one event of the repeats that follow each other closely.
  std::size_t repeats_kept = 10000;  // Of one kind of event about one subject.
  std::size_t events_kept = 50000;
  std::size_t records_kept = 20000;  // nccl-tests runs, devices, jobs and nodes.
};

}  // namespace strata
