#include "evidence/contents.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "layers/network/formats/fabric_records.h"
#include "model/displays.h"

namespace strata {
namespace {

std::string text_of(const std::optional<double>& number) {
  return number ? format_number(*number) : "?";
}
std::string text_of(const std::string& text) { return text.empty() ? "?" : text; }

std::string holdings(const FileRecords& file) {
  std::vector<std::string> parts;
  const auto count = [&](std::uint64_t number, std::string_view noun) {
    if (number > 0) parts.push_back(counted(number, noun));
  };
  std::uint64_t events = 0;
  for (const Event& event : file.events) events += event.count;
  count(file.nccl_runs.size(), "NCCL test");
  count(file.gpus.size(), "GPU");
  count(file.ports.size(), "port");
  if (file.fabric) {
    for (const LinkListing& listing : file.fabric->listings)
      count(listing.links.size(), "fabric port");
    if (file.has_format("ibqueryerrors")) count(file.fabric->readings.size(), "counter reading");
  }
  count(file.storage.size(), "I/O record");
  const auto steps = static_cast<std::size_t>(
      std::ranges::count(file.listing.jobs, ListedJob::Kind::step, &ListedJob::kind));
  count(file.listing.jobs.size() - steps, "job");
  count(steps, "job step");
  count(file.listing.nodes.size(), "node");
  count(file.listing.partitions.size(), "partition");
  for (const Machine& machine : file.machines) {
    count(static_cast<std::uint64_t>(machine.cores.value_or(0)), "core");
    count(machine.pci.size(), "placed PCI device");
  }
  if (!file.series.empty()) parts.push_back(fmt::format("{} series", file.series.size()));
  count(events, "event");
  count(file.placement.hosts.size(), "host");
  if (const auto& dump = file.flight_dump)
    parts.push_back(fmt::format("rank {}, {}, {}", dump->rank, counted(dump->entries, "call"),
                                counted(dump->groups.size(), "group")));
  if (const auto& trace = file.trace) {
    parts.push_back(fmt::format("{}, {}, {} of NCCL", counted(trace->events, "trace event"),
                                counted(trace->kernels, "kernel"), trace->nccl_kernels));
  }
  if (file.nccl) {
    const Value setup = to_value(*file.nccl);
    for (const Value& version : setup["versions"].items())
      parts.push_back(fmt::format("NCCL {}", version.text()));
    for (const auto& [network, lines] : file.nccl->networks) parts.push_back("network " + network);
  }
  return parts.empty() ? "nothing of note" : join(parts, ", ");
}

void add_runs(const FileRecords& file, Table& table) {
  for (const NcclRun& run : file.nccl_runs) {
    table.rows.push_back({file.path, text_of(run.collective),
                          run.ranks ? std::to_string(*run.ranks) : "?",
                          text_of(compress_hostlist({run.hosts.begin(), run.hosts.end()})),
                          std::to_string(run.rows.size()), text_of(run.peak_busbw()),
                          run.complete ? text_of(run.avg_busbw) : "no footer"});
  }
}

void add_gpus(const FileRecords& file, Table& table) {
  for (const Gpu& gpu : file.gpus) {
    table.rows.push_back(
        {file.path,
         std::string(trim(gpu.node + " " +
                          (gpu.pci.empty() && gpu.index ? std::to_string(*gpu.index) : gpu.pci))),
         text_of(gpu.name),
         gpu.memory_total_bytes ? format_bytes(static_cast<double>(*gpu.memory_total_bytes)) : "?",
         text_of(gpu.temperature_celsius), text_of(gpu.driver_version)});
  }
}

void add_ports(const FileRecords& file, Table& table) {
  for (const Port& port : file.ports) {
    const auto& rate = port.rate_bits_per_second;
    table.rows.push_back({file.path, std::string(trim(port.node + " " + label_of(port))),
                          text_of(port.state), text_of(port.physical_state),
                          rate ? gigabits(*rate) : "?", text_of(port.link_layer)});
  }
}

void add_storage(const FileRecords& file, Table& table) {
  const auto bytes = [](const Count& count) {
    return count ? format_bytes(static_cast<double>(*count)) : "";
  };
  for (const IoCounters& one : file.storage) {
    const auto busiest = std::ranges::max_element(one.operations, {}, [](const auto& operation) {
      return std::pair(operation.second.seconds.value_or(0), operation.second.count);
    });
    std::string calls;
    if (busiest != one.operations.end() && busiest->second.count > 0) {
      const auto& [count, seconds] = busiest->second;
      calls = fmt::format("{} {}", count, busiest->first);
      if (seconds)
        calls +=
            fmt::format(", mean {} ms", format_number(*seconds * 1e3 / static_cast<double>(count)));
    }
    table.rows.push_back(
        {file.path, std::string(trim(one.node + " " + (one.name.empty() ? one.type : one.name))),
         one.job_id, bytes(one.read_bytes), bytes(one.written_bytes), calls});
  }
}

void add_events(const FileRecords& file, Table& table) {
  std::map<std::string, std::uint64_t> counts;
  std::vector<std::pair<std::string, const Event*>> firsts;
  for (const Event& event : file.events) {
    const bool coded = event.code && (event.kind == "xid" || event.kind == "sxid");
    std::string name =
        coded ? fmt::format("{} {}", event.kind, *event.code) : std::string(event.kind);
    if (!counts.contains(name)) firsts.emplace_back(name, &event);
    counts[name] += event.count;
  }
  for (const auto& [name, first] : firsts) {
    table.rows.push_back({file.path, name, std::to_string(counts[name]),
                          std::to_string(first->at.line),
                          first->at.timed ? to_display(first->at.time) : ""});
  }
}

}  // namespace

Report describe_contents(const Evidence& evidence) {
  Table files{"Files", {"file", "format", "holds"}};
  Table runs{"NCCL tests (GB/s)",
             {"file", "collective", "ranks", "hosts", "rows", "peak busbw", "average"}};
  Table gpus{"GPUs", {"file", "GPU", "name", "memory", "°C", "driver"}};
  Table ports{"Ports", {"file", "port", "state", "link", "gigabits/s", "layer"}};
  Table storage{"Storage", {"file", "of", "job", "read", "written", "most time, or calls"}};
  Table events{"Events", {"file", "kind", "count", "first line", "first time"}};
  for (const FileRecords& file : evidence.files) {
    files.rows.push_back(
        {file.path, join({file.formats.begin(), file.formats.end()}, ", "), holdings(file)});
    add_runs(file, runs);
    add_gpus(file, gpus);
    add_ports(file, ports);
    add_storage(file, storage);
    add_events(file, events);
  }
  Report report{.command = "read",
                .verdict = Verdict::pass,
                .judges = false,
                .headline = "Read " + counted(evidence.files.size(), "file"),
                .tables = {files, runs, gpus, ports, storage, series_table(evidence.files), events},
                .plots = plots_of(evidence.files),
                .skipped = evidence.skipped};
  report.result.add("files", Value::array_of(evidence.files, [](const FileRecords& file) {
                      return to_value(file);
                    }));
  return report;
}

}  // namespace strata
