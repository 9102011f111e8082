#include "layers/scheduler/formats/slurm_cells.h"

#include <algorithm>
#include <map>
#include <string>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

using enum SlurmField;

// In lower case, and without what is no letter.
constexpr std::array<std::pair<SlurmField, std::string_view>, 41> kNames = {{
    {id, "jobid"},
    {own_id, "jobidraw"},
    {array_id, "arrayjobid"},
    {array_tasks, "arraytaskid"},
    {name, "name jobname"},
    {user, "user username userid"},
    {account, "account"},
    {partition, "partition partitions"},
    {state, "state jobstate st"},
    {reason, "reason"},
    {node_list, "nodelist"},
    {nodes_or_reason, "nodelistreason"},
    {node_count, "nodes nnodes numnodes"},
    {task_count, "tasks ntasks numtasks"},
    {cpus, "cpus ncpus numcpus alloccpus cputot"},
    {tres, "tres alloctres tresalloc"},
    {requested_tres, "reqtres"},
    {job_gres, "jobgres allocgres"},
    {gres, "gres trespernode"},
    {gres_per_job, "tresperjob"},
    {gres_per_task, "trespertask"},
    {submit, "submit submittime"},
    {eligible, "eligible eligibletime"},
    {start, "start starttime"},
    {end, "end endtime"},
    {elapsed, "elapsed elapsedraw runtime time timeused"},
    {seen, "lastschedeval lastbusytime"},
    {energy, "consumedenergyraw"},
    {usage_in, "tresusageintot"},
    {usage_out, "tresusageouttot"},
    {node_name, "nodename"},
    {cpus_effective, "cpuefctv"},
    {cpus_allocated, "cpualloc"},
    {cpu_states, "cpusaiot"},
    {memory, "memory realmemory"},
    {memory_allocated, "allocmem"},
    {memory_reserved, "memspeclimit"},
    {configured_tres, "cfgtres"},
    {gres_used, "gresused"},
    {partition_name, "partitionname"},
    {free_text, "constraints features comment admincomment submitline command workdir dependency"},
}};

struct StateName {
  std::string_view word;
  std::string_view code;
  std::string_view state;
};
constexpr std::array<StateName, 24> kStates = {{
    {"COMPLETED", "CD", "completed"},
    {"RUNNING", "R", "running"},
    {"PENDING", "PD", "pending"},
    {"FAILED", "F", "failed"},
    {"CANCELLED", "CA", "cancelled"},
    {"TIMEOUT", "TO", "timeout"},
    {"OUT_OF_MEMORY", "OOM", "out_of_memory"},
    {"NODE_FAIL", "NF", "node_fail"},
    {"PREEMPTED", "PR", "preempted"},
    {"REQUEUED", "RQ", "requeued"},
    {"SUSPENDED", "S", "suspended"},
    {"COMPLETING", "CG", "completing"},
    {"CONFIGURING", "CF", "configuring"},
    {"BOOT_FAIL", "BF", "boot_fail"},
    {"DEADLINE", "DL", "deadline"},
    {"RESIZING", "RS", "resizing"},
    {"REVOKED", "RV", "revoked"},
    {"STOPPED", "ST", "suspended"},
    {"SIGNALING", "SI", "running"},
    {"STAGE_OUT", "SO", "completing"},
    {"REQUEUE_HOLD", "RH", "pending"},
    {"REQUEUE_FED", "RF", "pending"},
    {"RESV_DEL_HOLD", "RD", "pending"},
    {"SPECIAL_EXIT", "SE", "pending"},
}};

}  // namespace

SlurmField slurm_field_named(std::string_view column) {
  static const auto kFields = [] {
    std::map<std::string_view, SlurmField> fields;
    for (const auto& [field, names] : kNames) {
      for (const std::string_view one : split_words(names)) fields[one] = field;
    }
    return fields;
  }();
  std::string key = lower(column);
  std::erase_if(key, [](char c) { return !is_alpha(c); });
  const auto found = kFields.find(key);
  return found == kFields.end() ? none : found->second;
}

void SlurmCells::set(SlurmField field, std::string_view text) {
  text = trim(text);
  const bool is_named = field == name || field == user || field == account || field == partition;
  const bool is_nothing =
      text == "(null)" ||
      (!is_named && is_one_of(text, {"N/A", "n/a", "None", "none", "Unknown", "None assigned"}));
  cells_[index(field)] = is_nothing ? "" : text;
  listed_ |= std::uint64_t{1} << index(field);
}

bool is_slurm_job_id(std::string_view text) {
  if (text.starts_with('0') || consume_while(text, is_digit).empty()) return false;
  if (text.starts_with("_[")) return true;  // A narrow column cuts it short.
  if (consume(text, "_") || consume(text, "+")) consume_while(text, is_digit);
  if (consume(text, ".")) consume_while(text, is_alnum);
  if (consume(text, "+")) consume_while(text, is_digit);
  return text.empty();
}

// sacct says "CANCELLED by 1000", and in a narrow column "OUT_OF_ME+".
std::string_view slurm_job_state(std::string_view text) {
  text = before(text, " ");
  const bool is_cut = text.size() > 4 && text.ends_with('+');
  const bool may_be_cut = is_cut || text.size() == 8;  // As in `squeue -l`.
  if (is_cut) text.remove_suffix(1);
  const auto* const found = std::ranges::find_if(kStates, [&](const StateName& one) {
    return one.word == text || one.code == text || (may_be_cut && one.word.starts_with(text));
  });
  return found == kStates.end() ? "" : found->state;
}

Timestamp listed_time(std::string_view text) {
  constexpr double kNoValue = 4294967294;
  if (text.empty()) return {};
  const auto seconds = parse_integer<std::int64_t>(text);
  if (!seconds) return find_timestamp(text);
  return static_cast<double>(*seconds) < kNoValue ? from_epoch(static_cast<double>(*seconds))
                                                  : Timestamp();
}

}  // namespace strata
