#include "diagnose/diagnose.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/number.h"
#include "base/text.h"
#include "diagnose/answer.h"
#include "diagnose/bystanders.h"
#include "diagnose/cause.h"
#include "diagnose/comparison.h"
#include "diagnose/exhibits.h"
#include "diagnose/hang.h"
#include "diagnose/locate.h"
#include "diagnose/merge.h"
#include "diagnose/order.h"
#include "diagnose/relevance.h"
#include "diagnose/rules.h"
#include "diagnose/signals.h"
#include "diagnose/survival.h"
#include "diagnose/suspects.h"
#include "diagnose/testimony.h"
#include "diagnose/timeline.h"
#include "diagnose/traces.h"
#include "pace/judge.h"
#include "parse/format.h"

namespace strata {
namespace {

using Files = std::span<const FileRecords>;

std::vector<Finding> weigh(Files files, const Catalog& catalog) {
  std::vector<Finding> findings = apply_rules(files, catalog);
  refine_times(findings, files);
  sort_chronologically(findings, files);
  discount_survived(findings, files, catalog);
  discount_unrelated(findings, files);
  discount_bystanders(findings, files);
  note_silence(findings, files);
  findings = merge_occurrences(std::move(findings));
  fold_follow_on_faults(findings, catalog);
  return findings;
}

bool is_job_output(const FileRecords& file) {
  return !file.series.empty() || file.trace ||
         std::ranges::any_of(file.formats, [](std::string_view format) {
           return is_one_of(format,
                            {"job-log", "nccl-log", "slurm-log", "pbs-log", "pod-status"}) ||
                  starts_with_any(format, {"nccl-tests", "training-"});
         });
}

bool is_system_log(const FileRecords& file) {
  return file.has_format(kKernelLog) || file.has_format("fabric-manager");
}

bool has_end_marker(const FileRecords& file) {
  return std::ranges::any_of(file.events, [](const Event& event) {
    return event.kind == kRunFinished || event.kind == "nccl-test-finished";
  });
}

// Says what a diagnosis without a failure rests on, or that it rests on too little.
void conclude_without_failure(Report& report, const Evidence& evidence, const Placement& job,
                              bool nobody_waits, bool is_running) {
  const bool job_seen = std::ranges::any_of(evidence.files, is_job_output);
  if (report.verdict == Verdict::warn) {
    const Finding& first = report.findings.front();
    report.headline = (first.rule == "ml.run.slower" ? "" : "No failure found. ") + first.summary;
  } else if (!job_seen && nobody_waits && !evidence.damaged) {
    report.headline = "No rank waits in a collective, as far as the dumps show";
  } else if (!job_seen && is_running) {
    report.verdict = Verdict::unknown;
    report.headline = "No fault found, but nothing shows whether the job makes progress";
    report.paragraphs.push_back(
        {"Next",
         "It has logged no step that strata reads. `strata top` shows which ranks are busy, and "
         "with py-spy installed their stacks are listed here."});
    show_stacks(report, evidence.files, job);
  } else if (!job_seen && std::ranges::none_of(evidence.files, is_system_log)) {
    report.verdict = Verdict::unknown;
    report.headline = "These files do not show how a job went: add its output or a kernel log";
  } else if (evidence.damaged) {
    report.verdict = Verdict::unknown;
    report.headline = "No fault found, but a file could be read only in part";
  } else if (!job_seen) {
    report.headline = "No fault found in the system's logs";
  } else if (is_running) {
    report.headline = "No fault found so far";
  } else if (std::ranges::all_of(evidence.files,
                                 [](const auto& file) { return file.trace.has_value(); })) {
    report.headline = evidence.files.size() > 1
                          ? "No straggler and no slow loader in the traced steps"
                          : "No slow loader in the traced steps";
  } else if (std::ranges::any_of(evidence.files, has_end_marker)) {
    report.headline = "No fault found, and the run finished";
  } else {
    report.headline =
        "No fault found. Nothing marks the end of the run, so it may have been cut short";
    report.paragraphs.push_back({"Mind",
                                 "A log does not show a hang that still lasts. If the job runs, "
                                 "ask with `strata diagnose --job ID`."});
  }
}

void note_blind_spots(Report& report, Files files) {
  if (std::ranges::none_of(files,
                           [](const FileRecords& file) { return file.has_format(kKernelLog); })) {
    report.skipped.push_back(
        {std::ranges::any_of(files, [](const auto& file) { return file.signals.has_value(); })
             ? "kernel logs"
             : "node",
         "no kernel log was given, so faults of GPUs, links and mounts may be unseen"});
  } else if (report.has_cause &&
             report.findings.front().action.starts_with("Add that node's kernel log")) {
    report.paragraphs.push_back({"Mind",
                                 "No cause of this is in the kernel logs that were given. Make "
                                 "sure that one is that node's, and covers that time."});
  }
  if (std::ranges::none_of(files, is_job_output)) {
    report.skipped.push_back({"ml", "no output of a job was recognised"});
  } else if (std::ranges::none_of(files, [](const FileRecords& file) {
               return file.find_series(kLoss) != nullptr || !file.nccl_runs.empty();
             })) {
    report.skipped.push_back(
        {"loss", "none was found, so training was not judged; --pattern reads your own lines"});
  }
  std::set<std::string> jobs;
  for (const FileRecords& file : files) {
    jobs.insert(file.job_ids.begin(), file.job_ids.end());
    std::string_view name = after(base_name(file.path), "slurm-");
    if (const auto id = consume_while(name, is_digit); !id.empty() && file.job_ids.empty())
      jobs.emplace(id);
  }
  if (jobs.size() > 1) {
    report.paragraphs.push_back(
        {"Mind",
         fmt::format("These files are from {} ({}), but were read as one. Diagnose each by itself.",
                     counted(jobs.size(), "job"),
                     clip(join({jobs.begin(), jobs.end()}, ", "), 60))});
  }
}

std::vector<Trouble> find_troubles(Report& report, Files files, const PacedJob& job,
                                   const Rhythm& rhythm, std::optional<Evidence>& other,
                                   const Catalog& catalog) {
  const PacedJob theirs = other ? paced_job(other->files) : PacedJob();
  std::vector<Trouble> troubles = judge_pace(job, rhythm, other ? &theirs : nullptr);
  // Dumps name the rank with more certainty than its GPU's use does.
  if (!troubles.empty() && troubles[0].finding.rule == "ml.collective.absent" &&
      std::ranges::any_of(files,
                          [](const FileRecords& file) { return file.flight_dump.has_value(); })) {
    troubles[0].confidence = Confidence::none;
    troubles[0].finding.role = Role::wait;
  }
  if (auto traced = judge_traces(files)) troubles.push_back(std::move(*traced));
  if (other) {
    locate_events(other->files);
    compare_runs(report, troubles, {files, report.findings},
                 {other->files, weigh(other->files, catalog)});
  }
  return troubles;
}

void apply_waivers(Report& report, const std::function<void(Finding&)>& waive) {
  for (Finding& finding : report.findings) {
    if (waive && finding.severity == Severity::warn) waive(finding);
  }
  report.has_cause = report.has_cause && report.findings[0].severity != Severity::info;
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  report.verdict = verdict_of(report.findings);
}

}  // namespace

ReadOptions options_for_diagnosis() {
  return {.fold_bursts = true, .repeats_kept = 16, .events_kept = 12000, .records_kept = 2048};
}

Report diagnose(Evidence evidence, const Catalog& catalog, DiagnosisOptions options) {
  if (evidence.files.empty()) {
    return {.command = "diagnose",
            .headline = "Nothing that could be gathered shows how the job goes",
            .skipped = evidence.skipped};
  }
  const Placement job = locate_events(evidence.files);
  const Files files = evidence.files;
  Report report{
      .command = "diagnose", .findings = weigh(files, catalog), .skipped = evidence.skipped};
  report.has_cause = put_cause_first(report.findings, job, catalog);
  const PacedJob paced = paced_job(files);
  // A bundle of a job that ran as it was saved.
  for (const FileRecords& file : files) options.is_running |= file.signals && file.signals->is_look;
  const Rhythm rhythm = rhythm_of(paced.steps);
  const auto troubles = find_troubles(report, files, paced, rhythm, options.other, catalog);
  Confidence confidence = weigh_signals(report, troubles, catalog);
  const std::string rule_of_signals = report.has_cause ? report.findings[0].rule : "";
  const bool nobody_waits = weigh_dumps(report, files, job, catalog);
  weigh_testimony(report, files, job, catalog);
  if (report.has_cause && report.findings[0].rule != rule_of_signals) confidence = Confidence::none;
  apply_waivers(report, options.waive);

  Suspects suspects;
  std::vector<std::string> to_collect;
  if (report.has_cause) {
    report.headline = report.findings.front().summary;
    suspects = suspects_of_cause(report.findings.front());
    // Dumps can show ranks that hold up the job in different ways.
    for (const Finding& other : report.findings) {
      if (other.severity != Severity::fail || !files[other.file].flight_dump) continue;
      suspects.ranks.merge(suspects_of_cause(other).ranks);
      suspects.nodes.merge(suspects_of_cause(other).nodes);
    }
  } else if (report.verdict == Verdict::fail) {
    const Finding& victims = report.findings.front();
    report.headline = victims.rule == "ml.job.hung" ? victims.summary + ", and no cause was found"
                      : victims.role == Role::wait
                          ? "The job failed, but these files cannot tell who was at fault"
                          : "The job failed, but these files cannot tell why";
    suspects = suspects_among_victims(victims, files, job);
    to_collect = evidence_to_collect(victims, files);
    if (!suspects.reason.empty()) report.paragraphs.push_back({"Suspect", suspects.reason});
    for (const std::string& item : to_collect) report.paragraphs.push_back({"Collect", item});
  } else {
    conclude_without_failure(report, evidence, job, nobody_waits, options.is_running);
  }
  complete_answer(report, {files, job, paced, troubles, suspects, confidence});
  note_blind_spots(report, files);
  report.timeline = build_timeline(report, files);
  show_series(report, files);
  show_pace(report, paced, rhythm, troubles);
  if (options.is_running && report.verdict != Verdict::fail) note_progress(report, paced, rhythm);
  show_traces(report, files);

  report.result.add("cause", report.has_cause ? to_value(report.findings.front()) : Value());
  report.result.add("suspects", to_value(suspects));
  report.result.add("collect", Value::array_of(to_collect));
  report.result.add("timeline", Value::array_of(report.timeline,
                                                [](const auto& entry) { return to_value(entry); }));
  report.result.add(
      "files", Value::array_of(files, [](const FileRecords& file) {
        return Value(Value::Object{{"path", file.path}, {"format", file.formats.front()}});
      }));
  return report;
}

}  // namespace strata
