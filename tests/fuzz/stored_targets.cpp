// What strata saves and reads again, and what it is told by servers, schedulers and the kernel.
#include "accept/record.h"
#include "audit/ml/advisories.h"
#include "audit/ml/assignments.h"
#include "audit/ml/checkpoint_scan.h"
#include "audit/node/baseline.h"
#include "base/json.h"
#include "collective/journal.h"
#include "fuzz/targets.h"
#include "history/prometheus_answer.h"
#include "layers/scheduler/formats/cgroups.h"
#include "layers/scheduler/formats/controller_record.h"
#include "layers/scheduler/formats/slurm_gres.h"
#include "layers/scheduler/signals/processes.h"
#include "model/labels.h"
#include "protect/seal_file.h"
#include "scaling/study.h"
#include "system/kernel_files.h"
#include "top/node_view.h"
#include "top/wire.h"

namespace strata {
namespace {

bool seal(std::string_view text) {
  const std::string path = as_file("seal", text);
  const auto pass_over = [](const DataFile&) {};
  read_journal(path, pass_over);
  const auto excluded = exclusions_of_seal(path);
  if (!excluded) return false;
  const auto summary = read_seal(path, *excluded, pass_over);
  return summary && summary->damage.empty();
}

bool study(std::string_view text) {
  return read_study(as_file(std::string(kStudyFile), text).parent_path()).has_value();
}

bool nccl_journal(std::string_view text) {
  return read_journal(as_file("strata-nccl-run.json", text).parent_path()).has_value();
}

bool acceptance(std::string_view text) {
  const auto folder = as_file("raw/strata-accept.json", text).parent_path().parent_path();
  return load_record(folder).has_value();
}

bool node_messages(std::string_view bytes) {
  bool has_view = false;
  Unframer().feed(bytes, [&](const std::string&, const std::string& message) {
    if (const auto object = parse_json(message))
      has_view = !to_value(node_view_in(*object)).is_null();
  });
  return has_view;
}

bool proc_files(std::string_view text) {
  keyed_number(text, "MemTotal:");
  variable_in(text, "RANK");
  const bool has_owner = owner_in_cgroups(text).has_value();
  const bool is_stat = parse_process_stat(text).has_value();
  return stalled_seconds(text) || has_owner || is_stat;
}

bool scheduler_settings(std::string_view text) {
  cpus_in_job_details(text, "g1");
  const std::vector<SlurmLine> lines = parse_slurm_lines("slurm.conf", text);
  order_in_gres_conf(lines, "g1");
  const bool has_record = record_in_squeue(text, "7").has_value() || record_in_qstat(text);
  const bool has_gpus = gpus_in_job_details(text, "g1").has_value();
  return !lines.empty() || has_gpus || has_record;
}

bool checkpoint(std::string_view bytes) {
  return scan_checkpoint("model.pt", SeekableBytes::of(bytes), true).is_checkpoint;
}

bool osv(std::string_view text) {
  const auto advisories = Advisories::load({as_file("osv.json", text)});
  return advisories && !advisories->match("pypi/sample", "1.5").affecting.empty();
}

bool assignments(std::string_view script) {
  const auto found = find_assignments(script, {{"HOME", "/home/a"}});
  return found && !found->empty();
}

}  // namespace

std::vector<FuzzTarget> stored_targets() {
  using Text = std::string_view;
  return {
      {"seal", seal},
      {"baseline", [](Text text) { return parse_baseline("b.json", text, "").has_value(); }},
      {"study", study},
      {"nccl-journal", nccl_journal},
      {"acceptance", acceptance},
      {"node-messages", node_messages},
      {"prometheus-answer",
       [](Text text) { return parse_prometheus_answer(text).has_value(); },
       {"tests/history"}},
      {"labels", [](Text text) { return !split_labels(text).empty(); }},
      {"proc-files", proc_files, {"tests/monitor"}},
      {"scheduler-settings", scheduler_settings, {"tests/support/listings.h"}},
      {"checkpoint", checkpoint},
      {"osv", osv},
      {"assignments", assignments, {"tests/audit/ml_startup_test.cpp", "tests/fuzz/cases/script"}},
  };
}

}  // namespace strata
