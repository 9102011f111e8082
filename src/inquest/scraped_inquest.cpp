#include "inquest/scraped_inquest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "history/scraped_gaps.h"
#include "history/scraped_recording.h"
#include "system/process.h"

namespace strata {
namespace {

// How a job ended is not among the metrics.
JobRecord record_of(const ScrapedJob& job) {
  JobRecord record{.target = {job.scheduler, job.id, job.name}, .user = job.user};
  record.status.phase = job.is_running ? JobStatus::Phase::running : JobStatus::Phase::succeeded;
  record.status.state = job.is_running ? "RUNNING" : "";
  for (const ScrapedPart& part : job.parts) record.status.nodes.push_back(part.name);
  return record;
}

// The status of a heterogeneous job has only the nodes of its first part.
std::vector<std::string> nodes_of(const JobRecord& record) {
  std::set<std::string> nodes(record.status.nodes.begin(), record.status.nodes.end());
  for (const Place& place : record.target.places) nodes.insert(place.name);
  return {nodes.begin(), nodes.end()};
}

Result<void> fetch_signals(const Prometheus& server, ScrapedInquest& inquest) {
  const ScrapedJob& job = inquest.job;
  auto recordings = scraped_recordings_of(server, job);
  if (!recordings) return pass_on(recordings);
  const auto gaps = find_scrape_gaps(server, job);
  if (!gaps) return pass_on(gaps);
  inquest.step_seconds = recordings->step;
  inquest.gaps = find_unscraped_nodes(job, recordings->ranks);
  std::ranges::copy(*gaps, std::back_inserter(inquest.gaps));
  std::set<std::string> brief;
  for (const ScrapedPart& part : job.parts) {
    if (!part.job_id.empty() && !recordings->texts.contains(part.name)) brief.insert(part.name);
  }
  if (!brief.empty()) {
    inquest.gaps.push_back({"signals of " + clip(compress_hostlist(brief), 80),
                            "the job was there for too few scrapes"});
  }
  if (job.last - job.first < 3 * job.interval)
    inquest.gaps.push_back({"the job's course", "the server has under four scrapes of it"});
  if (inquest.is_scheduled && !inquest.record.status.ended() && !job.is_running) {
    inquest.gaps.push_back(
        {"the job's present state", "the server's samples of it end at " +
                                        to_display(from_epoch(std::round(job.last))) + " UTC"});
  }
  for (auto& [name, text] : recordings->texts)
    inquest.recordings.push_back(
        {replace_all(name, "/", "_") + "/prometheus.jsonl", std::move(text)});
  return {};
}

// What was not seen throughout is not cleared.
void withhold_pass(Report& report) {
  if (report.verdict != Verdict::pass) return;
  report.verdict = Verdict::unknown;
  report.headline = "No fault found, but the server has only part of the job's signals";
  std::erase_if(report.paragraphs, [](const Paragraph& one) { return one.label == "Layers"; });
  if (auto* layers = report.result.at("layers").editable_members()) {
    for (Value::Member& layer : *layers) layer.value = "unseen";
  }
  for (const char* key : {"lost_seconds", "gpu_hours_lost"}) report.result.at(key) = Value();
}

}  // namespace

Result<ScrapedInquest> ask_server(const Prometheus& server, const std::string& id,
                                  std::optional<JobRecord> record) {
  auto job = find_scraped_job(server, id, seconds_since_1970());
  if (!job) return pass_on(job);
  ScrapedInquest inquest{.server = server.name(), .job = std::move(*job)};
  if (inquest.job.parts.empty() && !record) return no_series_of(server, id);
  if (record) {
    const auto is_same = add_scheduled_nodes(server, inquest.job, nodes_of(*record));
    if (!is_same) return pass_on(is_same);
    inquest.is_scheduled = *is_same || inquest.job.parts.empty();
  }
  inquest.record = inquest.is_scheduled && record ? std::move(*record) : record_of(inquest.job);
  if (inquest.job.parts.empty()) {
    inquest.gaps.push_back({"signals", no_series_of(server, id).value().message});
  } else if (const auto fetched = fetch_signals(server, inquest); !fetched) {
    return pass_on(fetched);
  }
  std::ranges::copy(server.warnings(), std::back_inserter(inquest.gaps));
  return inquest;
}

Dossier collect_dossier(ScrapedInquest& inquest, InquestOptions options) {
  Dossier dossier;
  if (inquest.is_scheduled) {
    options.enters_nodes = !options.reach.via.empty();
    dossier = collect_dossier(inquest.record, std::move(options));
    std::erase_if(dossier.unseen, [](const Skipped& one) { return one.what == "recordings"; });
  } else {
    dossier.unseen = {{"the job's output and record",
                       "no scheduler here knows this job; name its files as a PATH"}};
  }
  dossier.unseen.insert(dossier.unseen.begin(), inquest.gaps.begin(), inquest.gaps.end());
  std::ranges::move(std::exchange(inquest.recordings, {}), std::back_inserter(dossier.fetched));
  return dossier;
}

void add_scraped_job(Report& report, const ScrapedInquest& inquest) {
  const ScrapedJob& job = inquest.job;
  if (!inquest.gaps.empty()) withhold_pass(report);
  const auto known = [&](double value) { return job.parts.empty() ? Value() : Value(value); };
  if (!job.parts.empty()) {
    const auto moment = [](double time) { return to_display(from_epoch(std::round(time))); };
    report.paragraphs.insert(
        report.paragraphs.begin(),
        {"Signals",
         fmt::format("From {}, {} to {} UTC, every {}.", inquest.server, moment(job.first),
                     moment(job.last), format_duration(inquest.step_seconds))});
  }
  add_job_record(report, inquest.record);
  report.result.add("prometheus", Value::Object{{"url", inquest.server},
                                                {"first_time", known(job.first)},
                                                {"last_time", known(job.last)},
                                                {"scrape_interval_seconds", known(job.interval)},
                                                {"step_seconds", known(inquest.step_seconds)},
                                                {"partial", !inquest.gaps.empty()}});
}

}  // namespace strata
