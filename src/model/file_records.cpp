#include "model/file_records.h"

#include <algorithm>

namespace strata {
namespace {

template <typename Record>
Value list(const std::vector<Record>& records) {
  return Value::array_of(records, [](const Record& record) { return to_value(record); });
}

Value named(const char* key, const std::string& text) { return Value::Object{{key, text}}; }

// With what a Lustre server's targets have counted for them together.
Value jobs_in(const FileRecords& file) {
  std::map<std::string, IoCounters> totals;
  for (const std::string& id : file.job_ids) totals[id];
  for (const IoCounters& one : file.storage) {
    if (one.job_id.empty()) continue;
    add_count(totals[one.job_id].read_bytes, one.read_bytes);
    add_count(totals[one.job_id].written_bytes, one.written_bytes);
  }
  Value jobs = list(file.listing.jobs);
  for (const ListedJob& job : file.listing.jobs) totals.erase(job.id);
  for (const auto& [id, total] : totals) {
    Value object = named("id", id);
    if (total.read_bytes) object.add("read_bytes", total.read_bytes);
    if (total.written_bytes) object.add("written_bytes", total.written_bytes);
    jobs.append(std::move(object));
  }
  return jobs;
}

Value nodes_in(const FileRecords& file) {
  Value::Array nodes = list(file.machines).items();
  for (const ListedNode& node : file.listing.nodes) nodes.push_back(to_value(node));
  for (const std::string& host : file.placement.hosts) {
    if (std::ranges::count(file.machines, host, &Machine::name) == 0)
      nodes.push_back(named("name", host));
  }
  return nodes;
}

}  // namespace

const Series* FileRecords::find_series(std::string_view name) const {
  const auto found = std::ranges::find(series, name, &Series::name);
  return found == series.end() ? nullptr : &*found;
}

bool FileRecords::has_format(std::string_view name) const {
  return std::ranges::find(formats, name) != formats.end();
}

Value to_value(const FileRecords& file) {
  return Value::Object{
      {"path", file.path},
      {"format", file.formats.empty() ? Value() : Value(file.formats.front())},
      {"formats", Value::array_of(file.formats)},
      {"nccl_runs", list(file.nccl_runs)},
      {"gpus", list(file.gpus)},
      {"ports", list(file.ports)},
      {"events", list(file.events)},
      {"series", list(file.series)},
      {"storage", list(file.storage)},
      {"jobs", jobs_in(file)},
      {"nodes", nodes_in(file)},
      {"partitions", list(file.listing.partitions)},
      {"nccl", file.nccl ? to_value(*file.nccl) : Value()},
      {"flight_recorder", file.flight_dump ? to_value(*file.flight_dump) : Value()},
      {"trace", file.trace ? to_value(*file.trace) : Value()}};
}

}  // namespace strata
