#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "catalog/findings.h"
#include "census/cells.h"
#include "census/queue.h"

namespace strata {
namespace {

std::optional<double> in_state(const GpuStates& states, std::string_view state) {
  if (states.empty() || (state != "unknown" && state != "unavailable" &&
                         states.contains("unknown") && states.at(state) == 0))
    return std::nullopt;
  return states.contains(state) ? states.at(state) : 0;
}

std::string on_gpus(const JobTally& tally, std::string_view word) {
  return tally.gpus > 0 ? fmt::format(" {} {}", word, count_of(*tally.gpus, "GPU")) : "";
}

// Those that the nodes have given to jobs beyond what the listed jobs account for.
double unexplained_gpus(const Queue& queue) {
  return in_state(queue.gpus, "allocated").value_or(0) - queue.all.placed().gpus.value_or(1e18);
}

std::string headline_of(const Queue& queue) {
  std::vector<std::string> parts;
  const JobTally placed = queue.all.placed();
  const JobTally pending = queue.all.pending();
  if (queue.survey.listing.lists_jobs) {
    parts.push_back(
        queue.cells.empty()
            ? fmt::format("No job {}runs or waits",
                          unexplained_gpus(queue) > 0 ? "that this user may see " : "")
            : fmt::format("{} running{}{}, and {} waiting{}", count_of(placed.jobs, "job"),
                          queue.all.by_state.contains("suspended") ? " or suspended" : "",
                          on_gpus(placed, "on"), pending.jobs, on_gpus(pending, "for")));
  }
  double all = 0;
  for (const auto& [state, count] : queue.gpus) all += count;
  if (all > 0 && !queue.gpus.contains("unknown")) {
    parts.push_back(fmt::format("{} of {} free", queue.gpus.at("free"), count_of(all, "GPU")));
  } else if (!queue.survey.listing.nodes.empty()) {
    parts.push_back(counted(queue.survey.listing.nodes.size(), "node"));
  }
  if (!parts.empty()) return join(parts, "; ");
  return queue.partitions.empty() ? "Nothing here tells of the queue"
                                  : counted(queue.partitions.size(), "partition");
}

template <typename Counts>
std::string listed_counts(const Counts& counts) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, replace_all(name, "_", " ")));
  }
  return join(parts, ", ");
}

void add_paragraphs(const Queue& queue, Report& report) {
  const auto add = [&](const char* label, std::string text) {
    if (!text.empty()) report.paragraphs.push_back({label, std::move(text)});
  };
  std::map<std::string, double> states;
  for (const auto& [state, tally] : queue.all.by_state)
    states[state.empty() ? "unknown" : state] = tally.jobs;
  add("Jobs", listed_counts(states));
  if (const Waits& waits = queue.all.waits; waits.quantile(1)) {
    add("Waiting",
        fmt::format("median {}, 95th percentile {}, oldest {}, of the jobs that are ready to start",
                    duration_cell(waits.quantile(0.5)), duration_cell(waits.quantile(0.95)),
                    duration_cell(waits.quantile(1))));
  }
  add("Nodes", listed_counts(queue.node_states));
  add("GPUs", listed_counts(queue.gpus));
  if (queue.survey.time > 0) add("As of", local_minute(queue.survey.time));
}

Value tally_value(const JobTally& tally) {
  return Value::Object{{"jobs", amount_value(tally.jobs)}, {"gpus", amount_value(tally.gpus)}};
}

Value gpus_value(const GpuStates& states) {
  Value object;
  for (const char* state : {"allocated", "free", "stranded", "unavailable", "unknown"})
    object.add(state, amount_value(in_state(states, state)));
  return object;
}

Value share_value(const QueueShare& share) {
  Value states = Value::Object{};
  for (const auto& [state, tally] : share.by_state)
    states.add(state.empty() ? "unknown" : state, tally_value(tally));
  return Value::Object{{"states", states}, {"waiting", share.waits.to_value()}};
}

void add_shares(const Queue& queue, bool of_partitions, Report& report) {
  const bool has_gpus = of_partitions && !queue.partition_gpus.empty();
  const bool has_jobs = queue.survey.listing.lists_jobs;
  Table table{of_partitions ? "Partitions" : "Accounts", {of_partitions ? "partition" : "account"}};
  if (has_jobs)
    table.columns.insert(table.columns.end(),
                         {"running", "GPUs", "waiting", "GPUs", "median", "p95", "oldest"});
  if (has_gpus) table.columns.emplace_back("free GPUs");
  Value list = Value::Array{};
  for (const auto& [name, share] : of_partitions ? queue.partitions : queue.accounts) {
    auto& row = table.rows.emplace_back(1, name_cell(name));
    if (has_jobs) {
      row.insert(row.end(), {count_cell(share.placed().jobs), count_cell(share.placed().gpus),
                             count_cell(share.pending().jobs), count_cell(share.pending().gpus)});
      for (const double part : {0.5, 0.95, 1.0})
        row.push_back(share.waits.quantile(part) ? duration_cell(share.waits.quantile(part)) : "");
    }
    const auto found = queue.partition_gpus.find(name);
    const GpuStates gpus = found == queue.partition_gpus.end() ? GpuStates() : found->second;
    if (has_gpus) row.push_back(count_cell(in_state(gpus, "free")));
    Value object = Value::Object{{"name", Value::or_null(name)}};
    merge_into(object, share_value(share));
    if (of_partitions) object.add("gpus", gpus_value(gpus));
    list.append(std::move(object));
  }
  report.result.add(lower(table.title), std::move(list));
  if (table.columns.size() > 1 && (table.rows.size() != 1 || table.rows[0][0] != name_cell("")))
    report.tables.push_back(std::move(table));
}

void add_partition_settings(const Listing& listing, Report& report) {
  Table table{"Partitions as configured", {"partition", "state", "nodes", "GPUs"}};
  for (const ListedPartition& one : listing.partitions) {
    const auto nodes = expand_hostlist(one.node_list);
    table.rows.push_back({one.name, name_cell(one.state),
                          nodes ? std::to_string(nodes->size()) : "?", count_cell(one.gpus)});
  }
  report.tables.push_back(std::move(table));
}

void add_cells(const Queue& queue, Report& report) {
  Table table{.columns = {"partition", "state", "account", "jobs", "gpus"}};
  Value list = Value::Array{};
  for (const auto& [key, tally] : queue.cells) {
    const auto& [partition, state, account] = key;
    table.rows.push_back(
        {partition, state, account, exact_cell(tally.jobs), exact_cell(tally.gpus)});
    Value object = Value::Object{{"partition", Value::or_null(partition)},
                                 {"state", Value::or_null(state)},
                                 {"account", Value::or_null(account)}};
    merge_into(object, tally_value(tally));
    list.append(std::move(object));
  }
  report.main_table = std::move(table);
  report.result.add("groups", std::move(list));
}

void add_reasons(const Queue& queue, const Catalog& catalog, Report& report) {
  std::vector<const Queue::Waiting*> sorted;
  sorted.reserve(queue.reasons.size());
  for (const auto& [name, waiting] : queue.reasons) sorted.push_back(&waiting);
  std::ranges::stable_sort(sorted, std::greater(), [](const auto* one) { return one->tally.jobs; });
  Table table{"Why jobs wait", {"reason", "jobs", "GPUs", "oldest", "meaning"}};
  Value list = Value::Array{};
  for (const Queue::Waiting* one : sorted) {
    const auto& [name, waits_for, meaning] = one->reason;
    table.rows.push_back({name, count_cell(one->tally.jobs), count_cell(one->tally.gpus),
                          duration_cell(one->waits.quantile(1)), meaning});
    const Value ids = Value::array_of(one->jobs, [](const ListedJob* job) { return job->id; });
    Value object = Value::Object{{"reason", name},
                                 {"meaning", meaning},
                                 {"waits_for", waits_for},
                                 {"waiting", one->waits.to_value()},
                                 {"job_ids", ids}};
    merge_into(object, tally_value(one->tally));
    list.append(std::move(object));
    if (waits_for != "change") continue;
    report.findings.push_back(
        finding_of(catalog.rule("scheduler.queue.never-starts"),
                   fmt::format("{} will not start ({}): {}", count_of(one->tally.jobs, "job"), name,
                               clip(join(ids.texts(), ", "), 120))));
  }
  report.tables.push_back(std::move(table));
  report.result.add("reasons", std::move(list));
}

void add_nodes_out(const Queue& queue, const Catalog& catalog, Report& report) {
  std::map<std::pair<std::string, std::string_view>,
           std::pair<std::set<std::string>, std::optional<double>>>
      groups;
  std::set<std::string> names;
  Value list = Value::Array{};
  for (const ListedNode& node : queue.survey.listing.nodes) {
    if (!is_out_of_service(node)) continue;
    auto& [members, gpus] = groups[{node.state, node.reason}];
    members.insert(node.name);
    add_amount(gpus, node.gpus);
    names.insert(node.name);
    list.append(to_value(node));
  }
  report.result.add("nodes_out", std::move(list));
  if (names.empty()) return;
  Table table{"Out of service", {"nodes", "state", "GPUs", "reason"}};
  for (const auto& [key, group] : groups)
    table.rows.push_back({compress_hostlist(group.first), name_cell(key.first),
                          count_cell(group.second), std::string(key.second)});
  report.tables.push_back(std::move(table));
  report.findings.push_back(
      finding_of(catalog.rule("scheduler.queue.nodes-out"),
                 fmt::format("{} out of service: {}", counted(names.size(), "node"),
                             clip(compress_hostlist(names), 200))));
  report.findings.back().nodes = std::move(names);
}

void add_stranded(const Queue& queue, const Catalog& catalog, Report& report) {
  Table table{"Stranded GPUs", {"node", "GPUs", "out of", "free CPUs", "free memory"}};
  std::set<std::string> names;
  Value list = Value::Array{};
  for (const ListedNode& node : queue.survey.listing.nodes) {
    const auto [gpus, lacks] = stranded_on(node);
    if (gpus <= 0) continue;
    const auto left = [](std::optional<double> all, std::optional<double> taken) {
      return all && taken ? std::optional(std::max(*all - *taken, 0.0)) : std::nullopt;
    };
    table.rows.push_back({node.name, count_cell(gpus), std::string(lacks),
                          count_cell(left(node.cpus, node.cpus_allocated)),
                          bytes_cell(left(node.memory_bytes, node.memory_allocated_bytes))});
    list.append(
        Value::Object{{"node", node.name}, {"gpus", amount_value(gpus)}, {"lacks", lower(lacks)}});
    names.insert(node.name);
  }
  report.result.add("stranded", std::move(list));
  if (names.empty()) return;
  report.tables.push_back(std::move(table));
  Finding finding = finding_of(catalog.rule("scheduler.queue.stranded-gpus"),
                               fmt::format("{} stranded without CPUs or memory, on {}",
                                           count_of(queue.gpus.at("stranded"), "free GPU"),
                                           clip(compress_hostlist(names), 200)));
  if (queue.survey.listing.lists_jobs && queue.all.pending().gpus == 0)
    finding.severity = Severity::info;
  finding.nodes = std::move(names);
  report.findings.push_back(std::move(finding));
}

void add_unseen(const Queue& queue, Report& report) {
  const Listing& listing = queue.survey.listing;
  const JobTally placed = queue.all.placed();
  if (!listing.lists_jobs)
    report.skipped.push_back({"the queue", "none of the files lists jobs that run or wait"});
  if (listing.nodes.empty())
    report.skipped.push_back({"free GPUs and drained nodes", "the nodes were not listed"});
  if (queue.gpus.contains("unknown") || (!listing.nodes.empty() && queue.gpus.empty()))
    report.skipped.push_back(
        {"free GPUs", "the list of nodes does not say which GPUs are allocated"});
  if (!placed.gpus || !queue.all.pending().gpus)
    report.skipped.push_back({"the jobs' GPUs", "the list of jobs does not state them"});
  const double hidden = unexplained_gpus(queue);
  if (listing.lists_jobs && hidden > 0)
    report.skipped.push_back({"the jobs on " + count_of(hidden, "allocated GPU"),
                              "they are hidden from this user, had just started, or hold more than "
                              "they asked for, as with --exclusive"});
}

}  // namespace

Report describe_queue(const Queue& queue, const Catalog& catalog) {
  const Listing& listing = queue.survey.listing;
  Report report{
      .command = "queue", .headline = headline_of(queue), .skipped = queue.survey.skipped};
  report.result = Value::Object{
      {"scheduler", listing.scheduler},
      {"time", queue.survey.time > 0 ? Value(utc_second(queue.survey.time)) : Value()}};
  merge_into(report.result, share_value(queue.all));
  if (!listing.lists_jobs) report.result.at("states") = Value();
  report.result.add("gpus", gpus_value(queue.gpus));
  Value states = listing.nodes.empty() ? Value() : Value::Object{};
  for (const auto& [state, count] : queue.node_states) states.add(state, amount_value(count));
  report.result.add("node_states", std::move(states));
  add_paragraphs(queue, report);
  add_shares(queue, true, report);
  add_partition_settings(listing, report);
  add_shares(queue, false, report);
  add_cells(queue, report);
  add_reasons(queue, catalog, report);
  add_nodes_out(queue, catalog, report);
  add_stranded(queue, catalog, report);
  add_unseen(queue, report);
  report.verdict =
      listing.lists_jobs || !listing.nodes.empty() ? verdict_of(report.findings) : Verdict::unknown;
  if (listing.lists_jobs && queue.cells.empty() && unexplained_gpus(queue) > 0 &&
      report.verdict == Verdict::pass)
    report.verdict = Verdict::unknown;
  report.result.add("partial", queue.survey.is_partial);
  if (queue.survey.is_partial) {
    report.headline += " (from partial data)";
    report.verdict =
        queue.cells.empty() && listing.nodes.empty() ? Verdict::unknown : Verdict::warn;
  }
  return report;
}

}  // namespace strata
