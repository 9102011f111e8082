#include "monitor/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/query_string.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "monitor/attribution.h"
#include "monitor/plots.h"
#include "report/html.h"

namespace strata {
namespace {

using Number = std::optional<double>;
constexpr std::size_t kMostEnded = 10;

std::string percent(Number ratio) { return ratio ? fmt::format("{:.0f}%", *ratio * 100) : "–"; }
std::string plain(Number value) { return value ? format_number(*value) : "–"; }
std::string whole(Number value) { return value ? fmt::format("{:.0f}", *value) : "–"; }
std::string bytes(Number count) { return count ? format_bytes(*count) : "–"; }
std::string per_second(Number count) { return count ? bytes(std::round(*count)) + "/s" : "–"; }
std::string duration(Number seconds) {
  if (!seconds) return "–";
  return *seconds < 1 ? fmt::format("{:.3g} ms", std::min(*seconds * 1e3, 999.0))
                      : format_duration(*seconds);
}

std::string ago(Number seconds) {
  if (!seconds) return "–";
  return *seconds < 1 ? "just now" : format_duration(std::round(*seconds)) + " ago";
}

class Page {
 public:
  Page(const Snapshot& snapshot, const Viewer& viewer, const std::vector<TimeSeries>& series)
      : snapshot_(snapshot), viewer_(viewer), series_(series) {}

  Table jobs(std::string title, std::span<const JobSummary> summaries, bool are_running) const {
    Table table{std::move(title),
                {"job", "user", "account", "here for", "GPUs", "busy", "step", "loss", "step time",
                 are_running ? "last step" : "ended", "read", "written"}};
    for (const JobSummary& one : summaries) {
      const Number age =
          are_running ? one.figure("last_step_age_seconds") : snapshot_.time - one.last_seen;
      table.rows.push_back(
          {one.job.id, one.job.user,
           one.job.account + (one.job.verified || one.job.account.empty() ? "" : " (claimed)"),
           format_duration(std::round(one.last_seen - one.job.started)),
           std::to_string(one.gpus.size()), percent(one.gpu_utilization()),
           whole(one.figure("step")), plain(one.figure("loss")),
           duration(one.figure("step_seconds")), ago(age), bytes(one.figure("read_bytes")),
           bytes(one.figure("written_bytes"))});
    }
    return table;
  }

  Table gpus(const JobSummary* only) const {
    Table table{
        "GPUs",
        {"GPU", "name", "job", "utilisation", "SMs", "tensor", "memory", "watts", "°C", "Xids"}};
    for (const WatchedGpu& gpu : snapshot_.gpus) {
      if (only != nullptr && !only->gpus.contains(key_of(gpu))) continue;
      const auto now = [&](std::string_view name) { return snapshot_.find(name, gpu.labels); };
      table.rows.push_back({gpu.instance.empty() ? std::to_string(gpu.index)
                                                 : fmt::format("{}/{}", gpu.index, gpu.instance),
                            gpu.instance.empty() ? gpu.name : "MIG " + gpu.profile,
                            now("strata_gpu_up") == 0 ? "LOST" : holders_of(gpu),
                            percent(now("strata_gpu_utilization_ratio")),
                            percent(now("strata_gpu_sm_active_ratio")),
                            percent(now("strata_gpu_tensor_active_ratio")),
                            bytes(now("strata_gpu_memory_used_bytes")) + " of " +
                                bytes(now("strata_gpu_memory_total_bytes")),
                            whole(now("strata_gpu_power_watts")),
                            whole(now("strata_gpu_temperature_celsius")), xids_of(gpu)});
    }
    return table;
  }

  Table ports() const {
    Table table{"Ports" + charged_to(),
                {"port", "layer", "state", "gigabits/s", "sent", "received", "errors"}};
    snapshot_.for_each([&](const Reading& port) {
      if (port.name != "strata_network_port_info") return;
      const std::string labels(before(before(port.labels, ",link_layer="), ",state="));
      const std::string number = label_in(labels, "port");
      const Number speed = snapshot_.find("strata_network_rate_bytes_per_second", labels);
      table.rows.push_back({label_in(labels, "device") + (number.empty() ? "" : ":" + number),
                            label_in(port.labels, "link_layer"), label_in(port.labels, "state"),
                            plain(speed ? Number(*speed * 8 / 1e9) : speed),
                            per_second(rate("strata_network_sent_bytes_total", labels)),
                            per_second(rate("strata_network_received_bytes_total", labels)),
                            errors_of(labels)});
    });
    return table;
  }

  Table mounts() const {
    Table table{"Mounts" + charged_to(), {"mount", "type", "read", "written", "metadata latency"}};
    snapshot_.for_each([&](const Reading& mount) {
      if (mount.name != "strata_storage_mount_info") return;
      const std::string labels(before(mount.labels, ",source=\""));
      const Number calls = rate("strata_storage_metadata_operations_total", labels);
      const Number seconds = rate("strata_storage_metadata_seconds_total", labels);
      table.rows.push_back(
          {label_in(labels, "mount"), label_in(labels, "type"),
           per_second(rate("strata_storage_read_bytes_total", labels)),
           per_second(rate("strata_storage_written_bytes_total", labels)),
           duration(calls > 0 && seconds
                        ? *seconds / *calls
                        : snapshot_.find("strata_storage_probe_seconds", labels))});
    });
    return table;
  }

 private:
  std::string charged_to() const {
    if (snapshot_.jobs.size() > 1) return ", shared by all jobs";
    const bool is_named = snapshot_.jobs.size() == 1 && viewer_.sees(snapshot_.jobs[0].job);
    return is_named ? ", charged to job " + snapshot_.jobs[0].job.id : "";
  }

  Number rate(std::string_view name, std::string_view labels) const {
    const auto found = std::ranges::find_if(
        series_, [&](const TimeSeries& one) { return one.name == name && one.labels == labels; });
    if (found == series_.end() || !snapshot_.find(name, labels)) return std::nullopt;
    const auto rates = rates_of(*found);
    return rates.empty() ? Number() : rates.back().value;
  }

  std::string holders_of(const WatchedGpu& gpu) const {
    std::vector<std::string> holders;
    snapshot_.for_each([&](const Reading& one) {
      if (one.name != "strata_job_gpu_info" || !contains(one.labels, gpu.labels + ",shared="))
        return;
      const bool is_unused =
          snapshot_.find("strata_job_gpu_processes", before(one.labels, ",shared=")) == 0;
      holders.push_back(!viewer_.sees_series(one.labels)
                            ? "another user's"
                            : label_in(one.labels, "job_id") + (is_unused ? " (unused)" : ""));
    });
    if (!holders.empty() || gpu.share == 0) return join(holders, ", ");
    return gpu.processes.empty() ? "none" : "outside any job";
  }

  std::string xids_of(const WatchedGpu& gpu) const {
    std::vector<std::string> codes;
    snapshot_.for_each([&](const Reading& one) {
      if (one.name == "strata_gpu_xid_errors_total" && one.labels.starts_with(gpu.labels + ","))
        codes.push_back(label_in(one.labels, "code"));
    });
    return join(codes, ", ");
  }

  std::string errors_of(const std::string& port) const {
    Number total;
    bool is_saturated = false;
    snapshot_.for_each([&](const Reading& one) {
      if (!one.labels.starts_with(port + ",counter=")) return;
      if (one.name == "strata_network_errors_total") total = total.value_or(0) + one.value;
      is_saturated = is_saturated || one.name == "strata_network_counter_saturated";
    });
    return whole(total) + (is_saturated ? ", and a counter is full" : "");
  }

  const Snapshot& snapshot_;
  const Viewer& viewer_;
  const std::vector<TimeSeries>& series_;
};

std::vector<PageLink> links_of(const PageQuery& query, std::span<const JobSummary> jobs) {
  const auto link = [&](std::string label, const std::string& job, double seconds) {
    return PageLink{std::move(label),
                    fmt::format("?{}seconds={}",
                                job.empty() ? "" : "job_id=" + percent_encoded(job) + "&", seconds),
                    job == query.job_id && seconds == query.seconds};
  };
  std::vector<PageLink> links = {link("Node", "", query.seconds)};
  for (const JobSummary& one : jobs.first(std::min<std::size_t>(jobs.size(), 24)))
    links.push_back(link("Job " + one.job.id, one.job.id, query.seconds));
  for (const auto& [label, seconds] :
       {std::pair{"15 min", 900}, {"2 hours", 7200}, {"Day", 86400}, {"Week", 604800}})
    links.push_back(link(label, query.job_id, seconds));
  return links;
}

}  // namespace

std::string page_of(const Snapshot& snapshot, const History& history, const Viewer& viewer,
                    const PageQuery& query) {
  Report report{.command = "agent", .judges = false};
  std::vector<JobSummary> running = snapshot.jobs;
  std::erase_if(running, [&](const JobSummary& one) { return !viewer.sees(one.job); });
  const JobQuery latest{query.job_id, viewer.user.value_or(""), 0,
                        static_cast<double>(running.size() + kMostEnded)};
  std::vector<JobSummary> ended = history.jobs(latest).value_or(std::vector<JobSummary>());
  std::erase_if(ended, [&](const JobSummary& one) {
    return std::ranges::any_of(running,
                               [&](const JobSummary& now) { return now.job.id == one.job.id; });
  });
  std::vector<JobSummary> linked = running;
  linked.insert(linked.end(), ended.begin(), ended.end());

  const JobSummary* only = nullptr;
  if (!query.job_id.empty()) {
    std::erase_if(running, [&](const JobSummary& one) { return one.job.id != query.job_id; });
    if (!running.empty() || !ended.empty()) only = running.empty() ? ended.data() : running.data();
  }
  const double until = only != nullptr ? only->last_seen : snapshot.time;
  const double since = std::max(until - query.seconds, only != nullptr ? only->job.started : 0);
  auto series =
      history.series({[&](std::string_view name, std::string_view labels) {
                        return is_plotted(name, labels, only) && viewer.sees_series(labels);
                      },
                      since, until, std::max(std::round(query.seconds / 450), 1.0)});
  if (!series) report.skipped.push_back({"history", std::exchange(series, {}).error().message});
  report.plots = plots_of(*series, until);

  const Page page(snapshot, viewer, *series);
  report.tables = {page.jobs("Jobs", running, true)};
  if (only == nullptr || !running.empty())
    report.tables.insert(report.tables.end(), {page.gpus(only), page.ports(), page.mounts()});
  report.tables.push_back(page.jobs("Jobs that have ended", ended, false));
  report.headline = fmt::format("{}: {}", snapshot.node, counted(running.size(), "job"));
  if (viewer.user) report.headline += " of " + *viewer.user;
  if (!query.job_id.empty())
    report.headline = fmt::format("{} {} on {}", only != nullptr ? "Job" : "There is no job",
                                  query.job_id, snapshot.node);
  report.paragraphs = {{"Sampled", to_display(from_epoch(snapshot.time)) + " UTC"}};
  for (const JobSummary& one : running) {
    if (const Number loss = one.figure("loss"); loss && !std::isfinite(*loss))
      report.paragraphs.push_back(
          {"Trouble", fmt::format("The loss of job {} is {}", one.job.id, plain(loss))});
  }
  for (const auto& [labels, error] : snapshot.errors) {
    if (!viewer.sees_series(labels)) continue;
    const std::string of = label_in(labels, "mount") + label_in(labels, "job_id");
    report.paragraphs.push_back(
        {"Not read", fmt::format("{}{}{}: {}", label_in(labels, "collector"),
                                 of.empty() ? "" : " of ", of, error)});
  }
  return render_live_html(report, links_of(query, linked), query.seconds > 900 ? 30 : 3);
}

}  // namespace strata
