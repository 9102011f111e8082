#include "diagnose/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "diagnose/order.h"

namespace strata {
namespace {

constexpr std::size_t kMostEntries = 200;
constexpr std::size_t kFilesWithMilestones = 2;

// A milestone goes through the sort as a finding without a rule.
void add_milestone(std::vector<Finding>& items, std::span<const FileRecords> files,
                   std::size_t file, const Moment& at, std::string what) {
  items.push_back({.summary = std::move(what),
                   .evidence = {{files[file].path, at.line, ""}},
                   .file = file,
                   .at = at});
}

void add_milestones(std::vector<Finding>& items, std::span<const FileRecords> files,
                    std::size_t index) {
  const FileRecords& file = files[index];
  if (file.first_progress && file.last_progress) {
    if (file.training_records > 1) {
      add_milestone(items, files, index, file.first_progress->at,
                    fmt::format("First step logged ({})", file.first_progress->step));
    }
    add_milestone(items, files, index, file.last_progress->at,
                  fmt::format("Last step logged ({})", file.last_progress->step));
  }
  for (const auto& [kind, what] :
       {std::pair{kCheckpointSaved, "Last checkpoint saved"}, {kRunFinished, "The run finished"}}) {
    const auto last = std::find_if(file.events.rbegin(), file.events.rend(),
                                   [k = kind](const Event& e) { return e.kind == k; });
    if (last != file.events.rend()) add_milestone(items, files, index, last->at, what);
  }
}

void add_finding(std::vector<Finding>& items, std::span<const FileRecords> files,
                 const Finding& finding, bool is_cause) {
  // A snapshot has no place in time.
  if (files[finding.file].flight_dump || files[finding.file].trace) return;
  if (finding.rule.starts_with("network.port.") || finding.rule == "node.gpu.memory-errors") return;
  items.push_back({.rule = finding.rule,
                   .severity = finding.severity,
                   .summary = finding.summary,
                   .evidence = {finding.evidence.front()},
                   .file = finding.file,
                   .at = finding.at,
                   .variant = is_cause ? "cause" : ""});
}

}  // namespace

std::vector<TimelineEntry> build_timeline(const Report& report,
                                          std::span<const FileRecords> files) {
  std::vector<std::size_t> longest(files.size());
  std::iota(longest.begin(), longest.end(), 0);
  std::ranges::stable_sort(longest, std::greater{},
                           [&](std::size_t i) { return files[i].training_records; });
  // A recording repeats the job's output.
  const bool is_recorded =
      std::ranges::any_of(files, [](const auto& file) { return file.signals.has_value(); });
  longest.resize(std::min(longest.size(), is_recorded ? 1 : kFilesWithMilestones));

  std::vector<Finding> items;
  for (const std::size_t index : longest) add_milestones(items, files, index);
  for (const Finding& finding : report.findings) {
    if (items.size() >= kMostEntries) break;
    add_finding(items, files, finding, report.has_cause && &finding == report.findings.data());
    for (const Finding& effect : finding.effects) {
      if (items.size() < kMostEntries) add_finding(items, files, effect, false);
    }
  }
  sort_chronologically(items, files);
  // Steps without a time still came before the hang.
  std::stable_partition(std::ranges::find(items, "ml.job.hung", &Finding::rule), items.end(),
                        [](const Finding& one) { return one.rule.empty() && !one.at.timed; });
  // A hang begins with the last step, and so before the untimed lines that follow that.
  const auto cause = std::ranges::find(items, "cause", &Finding::variant);
  if (cause != items.end() && files[cause->file].signals) {
    const auto first = std::find_if(items.begin(), cause, [&](const Finding& one) {
      return !one.rule.empty() && !one.at.timed && seconds_between(one.at.time, cause->at.time) < 2;
    });
    std::rotate(first, cause, cause + 1);
  }

  std::vector<TimelineEntry> timeline;
  timeline.reserve(items.size());
  for (const Finding& item : items) {
    timeline.push_back({.time = item.at.time,
                        .timed = item.at.timed,
                        .layer = std::string(item.rule.empty() ? "ml" : item.layer()),
                        .rule = item.rule,
                        .severity = item.severity,
                        .is_cause = item.variant == "cause",
                        .what = item.summary,
                        .where = item.evidence.front()});
  }
  return timeline;
}

Value to_value(const TimelineEntry& entry) {
  Value value = Value::Object{};
  add_time(value, entry.timed ? entry.time : Timestamp{});
  value.add("not_before", Value::or_null(entry.timed ? "" : to_iso(entry.time)));
  value.add("layer", entry.layer);
  value.add("rule", Value::or_null(entry.rule));
  value.add("severity", name_of(entry.severity));
  value.add("cause", entry.is_cause);
  value.add("summary", entry.what);
  value.add("source", entry.where.source);
  value.add("line", entry.where.line > 0 ? Value(entry.where.line) : Value());
  return value;
}

}  // namespace strata
