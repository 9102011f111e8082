#include "history/scraped_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <set>

#include "base/text.h"
#include "model/labels.h"

namespace strata {
namespace {

// Their instances fit VictoriaMetrics's 16 KiB for a query, and their answers some tens of MB.
constexpr std::size_t kPartsAtOnce = 64;
constexpr std::size_t kQueriesAtOnce = 4;
constexpr double kRoundingSeconds = 0.005;

int steps_in(const RowSpan& span) {
  return static_cast<int>(std::ceil((span.to - span.from - kRoundingSeconds) / span.step));
}

std::string own_labels(std::string_view labels, const ScrapeSource& source) {
  std::string own;
  for (auto& [name, value] : split_labels(labels)) {
    const auto is_added = [&](const auto& label) { return label.first == name; };
    if (std::ranges::any_of(source.labels, is_added)) continue;
    consume(name, "exported_");
    // An account may be put right while a job runs, which must not begin its counters anew.
    if (!is_one_of(name, {"account", "namespace", "pod", "node"}))
      own = with_labels(own, {{name, value}});
  }
  return own;
}

}  // namespace

bool is_series_of_job(std::string_view name) {
  return starts_with_any(name, {"strata_job_", "strata_rank_", "strata_model_"});
}

std::vector<std::size_t> ScrapedRows::filled() const {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].time > 0) places.push_back(i);
  }
  return places;
}

RowFetcher::RowFetcher(const Prometheus& server, const ScrapedJob& job,
                       std::span<const ScrapedPart> parts, std::span<const RowSpan> spans)
    : server_(server), job_(job), spans_(spans) {
  for (const RowSpan& span : spans) {
    for (int left = steps_in(span) - 1; left >= 0; --left)
      times_.push_back(span.to - (left * span.step));
  }
  parts_.reserve(parts.size());
  for (const ScrapedPart& part : parts) {
    parts_.push_back({&part, std::vector<ScrapedRows::Row>(times_.size())});
    std::set<std::string> instances;
    for (const ScrapeSource& source : part.sources) {
      if (instances.insert(source.instance).second)
        by_instance_.emplace(source.instance, &parts_.back());
    }
  }
}

std::string RowFetcher::selector(const SeriesPull& pull) const {
  std::set<std::string> instances(pull.instances.begin(), pull.instances.end());
  std::set<std::string> ids;
  for (const auto& [instance, rows] : by_instance_) {
    if (pull.instances.empty()) instances.insert(instance);
    ids.insert(rows->part->job_id);
  }
  std::vector<std::string> matchers = {
      promql_one_of("__name__", pull.names),
      promql_one_of("instance", {instances.begin(), instances.end()})};
  if (is_series_of_job(pull.names[0])) {
    matchers.push_back(promql_one_of("job_id", {ids.begin(), ids.end()}));
    matchers.push_back(promql_equals("user", job_.user));
  }
  if (!pull.matchers.empty()) matchers.push_back(pull.matchers);
  return server_.selector("", join(matchers, ","));
}

std::vector<std::pair<ScrapedRows*, const ScrapeSource*>> RowFetcher::owners_of(
    const TimeSeries& series) {
  std::vector<std::pair<ScrapedRows*, const ScrapeSource*>> owners;
  const std::string id = label_in(series.labels, "job_id");
  for (auto [one, end] = by_instance_.equal_range(label_in(series.labels, "instance")); one != end;
       ++one) {
    const ScrapedPart& part = *one->second->part;
    for (const ScrapeSource& source : part.sources) {
      if ((id.empty() || id == part.job_id) && source.has(series.labels))
        owners.emplace_back(one->second, &source);
    }
  }
  return owners;
}

std::optional<std::size_t> RowFetcher::row_at(double time) const {
  const auto found = std::ranges::lower_bound(times_, time - kRoundingSeconds);
  if (found == times_.end() || *found > time + kRoundingSeconds) return std::nullopt;
  return found - times_.begin();
}

Result<std::vector<TimeSeries>> RowFetcher::over(const RowSpan& span,
                                                 const std::string& query) const {
  return server_.range(query, span.to - ((steps_in(span) - 1) * span.step),
                       span.to + kRoundingSeconds, span.step);
}

// Replicas scrape at different moments, so a row is all of one source, which changes only at need.
Result<void> RowFetcher::read_times(std::string_view metric) {
  std::map<std::pair<ScrapedRows*, std::size_t>, std::vector<ScrapedRows::Row>> offers;
  for (const RowSpan& span : spans_) {
    const auto all = over(span, fmt::format("timestamp({})", selector({{std::string(metric)}})));
    if (!all) return pass_on(all);
    for (const TimeSeries& series : *all) {
      for (const auto& [rows, source] : owners_of(series)) {
        for (const auto& [time, scraped] : series.points) {
          if (const auto row = row_at(time); row && time - scraped < job_.reach())
            offers[{rows, *row}].push_back({scraped, source});
        }
      }
    }
  }
  std::map<const ScrapedRows*, ScrapedRows::Row> latest;
  for (const auto& [place, offered] : offers) {
    ScrapedRows::Row& before = latest[place.first];
    const auto same = std::ranges::find(offered, before.source, &ScrapedRows::Row::source);
    const ScrapedRows::Row& chosen = same == offered.end() ? offered[0] : *same;
    if (chosen.time > before.time) place.first->rows[place.second] = before = chosen;
  }
  return {};
}

void RowFetcher::keep(const std::vector<TimeSeries>& all, const SeriesPull& pull,
                      std::optional<std::size_t> only_row) {
  for (const TimeSeries& series : all) {
    const std::string& name = pull.names.size() == 1 ? pull.names[0] : series.name;
    for (const auto& [rows, source] : owners_of(series)) {
      ScrapedRows::Column& column = rows->columns[{name, own_labels(series.labels, *source)}];
      column.values.resize(times_.size());
      column.is_whole |= !only_row;
      for (const auto& [time, value] : series.points) {
        const auto row = only_row ? only_row : row_at(time);
        if (row && rows->rows[*row].source == source) column.values[*row] = value;
      }
    }
  }
}

Result<void> RowFetcher::read(const SeriesPull& pull) {
  for (const RowSpan& span : spans_) {
    const bool is_mean = pull.is_mean && span.step > job_.reach();
    // Only last_over_time keeps the names, by which several metrics can share a query.
    for (std::size_t i = 0; i < (is_mean ? pull.names.size() : 1); ++i) {
      SeriesPull some = pull;
      if (is_mean) some.names = {pull.names[i]};
      const auto all =
          over(span, fmt::format("{}_over_time({}[{}])", is_mean ? "avg" : "last", selector(some),
                                 promql_duration(is_mean ? span.step : job_.reach())));
      if (!all) return pass_on(all);
      keep(*all, some, std::nullopt);
    }
  }
  return {};
}

Result<void> RowFetcher::read_row(const SeriesPull& pull, std::size_t row, double later) {
  const std::string query =
      fmt::format("last_over_time({}[{}])", selector(pull), promql_duration(job_.reach()));
  return server_.instant(query, times_[row] + later).map([&](const std::vector<TimeSeries>& all) {
    keep(all, pull, row);
  });
}

Result<void> for_batches_of(const ScrapedJob& job,
                            const std::function<Result<void>(std::span<const ScrapedPart>)>& work) {
  const std::span<const ScrapedPart> parts = job.parts;
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&]() -> Result<void> {
    for (std::size_t at = 0; (at = next.fetch_add(kPartsAtOnce)) < parts.size();) {
      auto done = work(parts.subspan(at, std::min(kPartsAtOnce, parts.size() - at)));
      if (done) continue;
      next = parts.size();
      return done;
    }
    return {};
  };
  std::vector<std::future<Result<void>>> others;
  for (std::size_t i = 1; i < kQueriesAtOnce && i * kPartsAtOnce < parts.size(); ++i)
    others.push_back(std::async(std::launch::async, take_turns));
  Result<void> outcome = take_turns();
  for (auto& other : others) {
    if (auto done = other.get(); !done) outcome = std::move(done);
  }
  return outcome;
}

}  // namespace strata
