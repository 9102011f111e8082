#pragma once
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "history/scraped_job.h"

namespace strata {

// The times `to`, `to - step` and so on, down to but without `from`.
struct RowSpan {
  double from = 0;
  double to = 0;
  double step = 0;
};

// Series to fetch. Those of jobs, ranks and models are held to the job.
struct SeriesPull {
  std::vector<std::string> names;
  bool is_mean = false;  // Over the step, in place of the last value.
  std::string matchers;
  std::vector<std::string> instances;  // Empty for all.
};

// One part's series, with the labels that its agent gave them.
struct ScrapedRows {
  struct Column {
    std::vector<std::optional<double>> values;  // By row.
    bool is_whole = false;                      // All rows were asked for.
  };
  struct Row {
    double time = 0;  // Of its last scrape. 0 if there was no new one, and so no row.
    const ScrapeSource* source = nullptr;
  };

  const ScrapedPart* part = nullptr;
  std::vector<Row> rows;
  std::map<std::pair<std::string, std::string>, Column> columns;  // By name and labels.

  // The places of the rows that exist.
  std::vector<std::size_t> filled() const;
};

// Fetches series of some of a job's parts, thinned by the server to the same times.
class RowFetcher {
 public:
  // `spans` are in order. All that is given must outlive it.
  RowFetcher(const Prometheus& server, const ScrapedJob& job, std::span<const ScrapedPart> parts,
             std::span<const RowSpan> spans);

  // This comes first. A part has a row wherever it has a new sample of `metric`.
  Result<void> read_times(std::string_view metric);
  Result<void> read(const SeriesPull& pull);
  // The last values, for one row only, or as they are `later` seconds after it.
  Result<void> read_row(const SeriesPull& pull, std::size_t row, double later = 0);

  std::string selector(const SeriesPull& pull) const;
  const std::vector<double>& times() const { return times_; }
  std::vector<ScrapedRows>& parts() { return parts_; }

 private:
  std::vector<std::pair<ScrapedRows*, const ScrapeSource*>> owners_of(const TimeSeries& series);
  std::optional<std::size_t> row_at(double time) const;
  Result<std::vector<TimeSeries>> over(const RowSpan& span, const std::string& query) const;
  void keep(const std::vector<TimeSeries>& all, const SeriesPull& pull,
            std::optional<std::size_t> only_row);

  const Prometheus& server_;
  const ScrapedJob& job_;
  std::span<const RowSpan> spans_;
  std::vector<double> times_;
  std::vector<ScrapedRows> parts_;
  std::multimap<std::string, ScrapedRows*> by_instance_;
};

bool is_series_of_job(std::string_view name);

// Calls `work` for a few of the job's parts at a time, on several threads, until one call fails.
Result<void> for_batches_of(const ScrapedJob& job,
                            const std::function<Result<void>(std::span<const ScrapedPart>)>& work);

}  // namespace strata
