#include "layers/scheduler/formats/pbs_records.h"

#include <algorithm>
#include <set>

#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "layers/scheduler/formats/gpu_counts.h"
#include "layers/scheduler/formats/slurm_cells.h"

namespace strata {
namespace {

// The first of the fields, which blanks separate, that the record has.
std::string_view field(const PbsRecord& record, std::string_view names) {
  for (const std::string_view name : split_words(names)) {
    if (const auto found = record.fields.find(std::string(name)); found != record.fields.end())
      return found->second;
  }
  return {};
}

// The sum over "2:ncpus=8:ngpus=4+1:ngpus=1", or over Torque's "2:ppn=9:gpus=1".
double sum_over_chunks(std::string_view request, std::string_view key) {
  double sum = 0;
  for (const std::string_view chunk : split(request, '+')) {
    sum += parse_number(before(chunk, ":")).value_or(1) *
           parse_number(before(after(":" + std::string(chunk), key), ":")).value_or(0);
  }
  return sum;
}

// Negative statuses are the server's own, and 256 plus a signal is a job that it killed.
std::string ended_state(const PbsRecord& record) {
  const auto status = parse_integer(field(record, "Exit_status exit_status"));
  if (status == 0) return "completed";
  if (status == -29 || contains(field(record, "comment"), "walltime")) return "timeout";
  if (status == -26 || status == -27) return "out_of_memory";
  if (status == -14 || status == -20) return "node_fail";
  return !status || status == 271 ? "cancelled" : "failed";
}

std::string reason_of(const PbsRecord& record, std::string_view state) {
  const std::string_view holds = field(record, "Hold_Types");
  if (state == "W") return "BeginTime";
  if (state != "H") return std::string(field(record, "comment"));
  if (contains(holds, "u")) return "JobHeldUser";
  return contains(holds, "s") && !field(record, "depend").empty() ? "Dependency" : "JobHeldAdmin";
}

void set_state(const PbsRecord& record, std::string_view state, ListedJob& job) {
  if (is_one_of(state, {"Q", "H", "W", "T"})) {
    job.state = "pending";
    job.reason = reason_of(record, state);
    return;
  }
  if (is_one_of(state, {"R", "B"})) job.state = "running";
  if (is_one_of(state, {"S", "U"})) job.state = "suspended";
  if (state == "E") job.state = "completing";
  if (state == "rerun") job.state = "requeued";
  if (is_one_of(state, {"F", "C", "X"})) job.state = ended_state(record);
  job.started = listed_time(field(record, "stime start_time start"));
  job.elapsed_seconds = seconds_in_clock_time(field(record, "resources_used.walltime"));
  if (job.has_ended()) job.ended = listed_time(field(record, "obittime comp_time end mtime"));
  std::set<std::string> hosts;
  for (const std::string_view place : split(field(record, "exec_host"), '+')) {
    if (!place.empty()) hosts.emplace(before(place, "/"));
  }
  job.node_list = join({hosts.begin(), hosts.end()}, ",");
}

// Torque lists "0-8,12/ID" for the cores that each job has.
double cores_in_use(std::string_view jobs) {
  double cores = 0;
  for (const std::string_view part : split(jobs, ','))
    cores += tasks_in_ranges(trim(before(part, "/"))).value_or(0);
  return cores;
}

void set_torque_amounts(const PbsRecord& record, ListedNode& node) {
  node.cpus_allocated = cores_in_use(field(record, "jobs"));
  node.gpus = parse_number(field(record, "gpus")).value_or(0);
  node.memory_bytes = binary_amount(before(after(field(record, "status"), "physmem="), ","));
  const std::string_view status = field(record, "gpu_status");
  if (node.gpus == 0 || node.cpus_allocated == 0 || contains(status, "gpu_state="))
    node.gpus_allocated = 0;
  for (auto rest = after(status, "gpu_state="); !rest.empty(); rest = after(rest, "gpu_state="))
    add_amount(node.gpus_allocated, rest.starts_with("Unallocated") ? 0 : 1);
}

}  // namespace

bool add_pbs_job(const PbsRecord& record, Recorder& out) {
  const std::string_view state = field(record, "job_state");
  if (state.empty()) return false;
  const std::string_view account = field(record, "Account_Name account project");
  ListedJob job{.id = record.name,
                .own_id = record.name,
                .name = std::string(field(record, "Job_Name jobname")),
                .user = std::string(before(field(record, "Job_Owner user"), "@")),
                .account = std::string(account == "_pbs_project_default" ? "" : account),
                .partition = std::string(field(record, "queue")),
                .gpus = parse_number(field(record, "Resource_List.ngpus")),
                .cpus = parse_number(field(record, "Resource_List.ncpus")),
                .memory_bytes = binary_amount(field(record, "Resource_List.mem")),
                .submitted = listed_time(field(record, "ctime qtime")),
                .eligible = listed_time(field(record, "etime"))};
  if (!job.gpus) {
    job.gpus = std::max(sum_over_chunks(field(record, "Resource_List.select"), ":ngpus="),
                        sum_over_chunks(field(record, "Resource_List.nodes"), ":gpus="));
  }
  job.whole_gpus = job.gpus;
  set_state(record, state, job);
  out.records().listing.note_time(listed_time(field(record, "mtime")));
  if (job.state.empty()) return true;  // It has moved to another server.
  if (contains(job.id, "[")) job.whole = before(job.id, "[");
  if (contains(job.id, "[]")) {
    job.kind = ListedJob::Kind::whole;
    const std::string_view counts = field(record, "array_state_count");
    const int queued = integer_after(counts, "Queued:").value_or(1);
    if (state == "B" && queued > 0) {
      ListedJob rest = job;
      rest.state = "pending";
      rest.tasks = queued;
      rest.started = {};
      out.add(std::move(rest));
    }
    job.tasks = job.state == "pending" ? queued : integer_after(counts, "Running:").value_or(1);
  }
  out.add(std::move(job));
  return true;
}

bool add_pbs_node(const PbsRecord& record, Recorder& out) {
  const std::string_view state = field(record, "state");
  if (state.empty() || field(record, "ntype").empty()) return false;
  ListedNode node{.name = record.name,
                  .reason = std::string(field(record, "comment note")),
                  .cpus = parse_number(field(record, "resources_available.ncpus np"))};
  for (const std::string_view queue : split(field(record, "queue resources_available.Qlist"), ','))
    if (!queue.empty()) node.partitions.emplace(queue);
  if (record.fields.contains("np")) {
    set_torque_amounts(record, node);
  } else {
    const auto amount = [&](std::string_view name) { return binary_amount(field(record, name)); };
    node.gpus = amount("resources_available.ngpus").value_or(0);
    node.gpus_allocated = amount("resources_assigned.ngpus").value_or(0);
    node.cpus_allocated = amount("resources_assigned.ncpus").value_or(0);
    node.memory_bytes = amount("resources_available.mem");
    node.memory_allocated_bytes = amount("resources_assigned.mem").value_or(0);
  }
  node.state = node.load();
  // An exclusive job keeps the whole node, whatever it asked for.
  if (contains(state, "job-exclusive")) node.cpus_allocated = node.cpus;
  if (contains_any(state, {"job-", "busy"})) node.state = "allocated";
  if (contains(state, "resv-exclusive")) node.state = "reserved";
  if (contains(state, "sleep")) node.state = "powered_down";
  if (contains_any(state, {"maintenance", "provisioning"})) node.state = "maintenance";
  if (contains_any(state, {"down", "unknown", "stale", "unresolvable"})) node.state = "down";
  if (contains(state, "offline")) node.state = node.load() == "idle" ? "drained" : "draining";
  out.add(std::move(node));
  return true;
}

}  // namespace strata
