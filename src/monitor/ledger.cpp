#include "monitor/ledger.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "monitor/attribution.h"

namespace strata {
namespace {

constexpr double kWeek = 7 * 24 * 3600;

// What the node counts, the figure that a lone job gets of it, and that figure's series.
struct NodeCount {
  std::string_view source;
  std::string_view figure;
  std::string_view name;
};
constexpr std::array<NodeCount, 4> kNodeCounts = {{
    {"strata_network_sent_bytes_total", "network_sent_bytes",
     "strata_job_network_sent_bytes_total"},
    {"strata_network_received_bytes_total", "network_received_bytes",
     "strata_job_network_received_bytes_total"},
    {"strata_storage_read_bytes_total", "mount_read_bytes", "strata_job_mount_read_bytes_total"},
    {"strata_storage_written_bytes_total", "mount_written_bytes",
     "strata_job_mount_written_bytes_total"},
}};

std::string_view flag(bool value) { return value ? "true" : "false"; }

void add_figure(JobSummary& summary, std::string_view name, double more) {
  double& figure = summary.figures[std::string(name)];
  figure = std::round((figure + more) * 1e3) / 1e3;
}

// By rank: the GPU on which it has the most memory. Many leave a small context on GPU 0 too.
using Favourites = std::map<int, std::pair<double, const WatchedGpu*>>;

void note_user(const RunningJob& job, int pid, Favourites::mapped_type use,
               Favourites& favourites) {
  for (const auto& [rank, pids] : job.rank_pids) {
    if (std::ranges::count(pids, pid) == 0) continue;
    auto& known = favourites.try_emplace(rank, use).first->second;
    if (use.first > known.first) known = use;
  }
}

}  // namespace

struct Ledger::Devices {
  struct Gpu {
    std::optional<double> utilization;
    std::optional<double> sm_active;
    std::optional<double> joules;
    int holders = 0;
  };
  double elapsed = 0;
  std::span<const WatchedGpu> watched;
  std::vector<Gpu> gpus;
  std::vector<std::string> ports;  // Their labels.
  std::vector<std::string_view> mounts;
  std::array<std::optional<double>, kNodeCounts.size()> rises;
};

void Ledger::remember(JobSummary summary) {
  remembered_.push_back(std::move(summary));
  if (remembered_.size() > kMostRemembered) remembered_.pop_front();
}

Ledger::Account& Ledger::open(const RunningJob& job) {
  const auto [found, is_new] = accounts_.try_emplace({job.scheduler, job.id});
  Account& account = found->second;
  JobSummary& summary = account.summary;
  if (is_new) {
    const auto earlier = std::ranges::find_if(remembered_, [&](const JobSummary& one) {
      return one.job.scheduler == job.scheduler && one.job.id == job.id &&
             one.job.user == job.user && one.last_seen > job.started - kWeek;
    });
    summary.job.started = std::round(job.started * 100) / 100;
    if (earlier != remembered_.end()) {
      summary = std::move(*earlier);
      remembered_.erase(earlier);
      // Processes that lived through the gap still hold their own counts.
      if (job.started > summary.last_seen) account.earlier = summary.figures;
    }
  }
  if (summary.job.labels != job.labels || summary.job.verified != job.verified ||
      summary.job.details != job.details) {
    summary.job = {job.scheduler, job.id,      job.user, job.account,
                   job.verified,  job.details, job.uid,  summary.job.started};
    summary.job.labels = job.labels;
  }
  return account;
}

Ledger::Devices Ledger::read_devices(const Snapshot& snapshot) {
  Devices devices{.watched = snapshot.gpus,
                  .gpus = std::vector<Devices::Gpu>(snapshot.gpus.size())};
  std::map<std::string, SteadyCounter> known = std::exchange(counters_, {});
  const auto rise_of = [&](const Reading& reading) {
    const std::string key = std::string(reading.name) + reading.labels;
    auto node = known.extract(key);
    SteadyCounter& counter =
        node ? counters_.insert(std::move(node)).position->second : counters_[key];
    counter.follow(reading.value);
    return counter.rise();
  };
  const auto gpu_of = [&](const Reading& reading) -> Devices::Gpu& {
    const auto found = std::ranges::find(snapshot.gpus, reading.labels, &WatchedGpu::labels);
    return devices.gpus.at(static_cast<std::size_t>(found - snapshot.gpus.begin()));
  };
  snapshot.for_each([&](const Reading& reading) {
    const std::string_view name = reading.name;
    if (name == "strata_gpu_utilization_ratio") gpu_of(reading).utilization = reading.value;
    if (name == "strata_gpu_sm_active_ratio") gpu_of(reading).sm_active = reading.value;
    if (name == "strata_gpu_energy_joules_total") gpu_of(reading).joules = rise_of(reading);
    if (name == "strata_network_up" && reading.value > 0) devices.ports.push_back(reading.labels);
    if (name == "strata_storage_mount_info")
      devices.mounts.push_back(before(reading.labels, ",source=\""));
    for (std::size_t i = 0; i < kNodeCounts.size(); ++i) {
      if (name == kNodeCounts[i].source)
        devices.rises[i] = devices.rises[i].value_or(0) + rise_of(reading);
    }
  });
  return devices;
}

void Ledger::charge_gpus(Account& account, const RunningJob& job, const Devices& devices,
                         const std::set<std::size_t>& held, Harvest& out) {
  JobSummary& summary = account.summary;
  Favourites favourites;
  for (const std::size_t place : held) {
    const WatchedGpu& gpu = devices.watched[place];
    const Devices::Gpu& now = devices.gpus[place];
    const bool shared = now.holders > 1;
    summary.gpus[key_of(gpu)] = shared;
    const std::string labels = job.labels + "," + gpu.labels;
    out.add("strata_job_gpu_info", with_labels(labels, {{"shared", flag(shared)}}), 1);
    double processes = 0;
    std::optional<double> memory = 0;
    for (const auto& [pid, bytes] : gpu.processes) {
      if (!std::ranges::binary_search(job.pids, pid)) continue;
      ++processes;
      note_user(job, pid, {bytes.value_or(0), &gpu}, favourites);
      memory = memory && bytes ? std::optional(*memory + *bytes) : std::nullopt;
    }
    if (processes > 0) account.used_gpus.insert(key_of(gpu));
    if (!gpu.is_silent) {
      out.add("strata_job_gpu_processes", labels, processes);
      out.add("strata_job_gpu_memory_used_bytes", labels, memory);
    }

    const double seconds = devices.elapsed * gpu.share / now.holders;
    add_figure(summary, "gpu_seconds", seconds);
    if (!gpu.is_silent) add_figure(summary, "gpu_unused_seconds", processes > 0 ? 0 : seconds);
    if (shared) continue;
    if (now.joules) add_figure(summary, "gpu_energy_joules", *now.joules);
    if (now.sm_active) add_figure(summary, "gpu_sm_active_seconds", seconds * *now.sm_active);
    if (!now.utilization) continue;
    add_figure(summary, "gpu_busy_seconds", seconds * *now.utilization);
    add_figure(summary, "gpu_idle_seconds", seconds * (1 - *now.utilization));
  }
  for (const auto& [rank, use] : favourites) {
    out.add("strata_rank_gpu_info",
            with_labels(job.labels, {{"rank", std::to_string(rank)}}) + "," + use.second->labels,
            1);
  }
  out.add("strata_job_gpu_seconds_total", job.labels, summary.figure("gpu_seconds"));
  out.add("strata_job_gpu_busy_seconds_total", job.labels, summary.figure("gpu_busy_seconds"));
  out.add("strata_job_gpu_idle_seconds_total", job.labels, summary.figure("gpu_idle_seconds"));
  out.add("strata_job_gpu_unused_seconds_total", job.labels, summary.figure("gpu_unused_seconds"));
  out.add("strata_job_gpu_energy_joules_total", job.labels, summary.figure("gpu_energy_joules"));
}

void Ledger::charge_node(Account& account, const Devices& devices, Harvest& out) {
  JobSummary& summary = account.summary;
  const std::string& owner = summary.job.labels;
  const std::string_view mark = summary.is_alone ? R"(,shared="false")" : R"(,shared="true")";
  const auto join = [&](std::string_view name, std::string_view device) {
    std::string labels;
    labels.reserve(owner.size() + 1 + device.size() + mark.size());
    out.add(name, std::move(labels.append(owner).append(",").append(device).append(mark)), 1);
  };
  for (const std::string& port : devices.ports) join("strata_job_port_info", port);
  for (const std::string_view mount : devices.mounts) join("strata_job_mount_info", mount);
  // What rose since the last sample is this job's only if it was alone then too.
  const bool is_charged = std::exchange(account.was_alone, summary.is_alone) && summary.is_alone;
  if (is_charged) add_figure(summary, "alone_seconds", devices.elapsed);
  for (std::size_t i = 0; i < kNodeCounts.size(); ++i) {
    if (is_charged && devices.rises[i])
      add_figure(summary, kNodeCounts[i].figure, *devices.rises[i]);
    out.add(kNodeCounts[i].name, owner, summary.figure(kNodeCounts[i].figure));
  }
}

void Ledger::note_faults(JobSummary& summary, const std::vector<FaultWatch::Fault>& faults,
                         double time) {
  for (const auto& fault : faults) {
    const auto is_hit = [&](const auto& gpu) { return before(gpu.first, "/") == fault.gpu; };
    if (fault.gpu.empty() || std::ranges::any_of(summary.gpus, is_hit))
      summary.faults[std::string(fault.layer)] = std::round(time);
  }
  if (!std::isfinite(summary.figure("loss").value_or(0))) summary.faults["ml"] = std::round(time);
}

void Ledger::note_findings(const Harvest& verdicts) {
  for (const Reading& reading : verdicts.readings) {
    if (reading.name != "strata_job_finding") continue;
    for (auto& [key, account] : accounts_) {
      if (key.second == label_in(reading.labels, "job_id"))
        account.summary.findings.insert(label_in(reading.labels, "rule"));
    }
  }
}

void Ledger::copy_figure(Account& account, const Reading& reading) {
  auto& figures = account.summary.figures;
  std::string_view name = reading.name;
  if (consume(name, "strata_model_")) {
    if (name == "throughput") account.summary.throughput_unit = label_in(reading.labels, "unit");
    figures[std::string(before(name, "_total"))] = reading.value;
    return;
  }
  consume(name, "strata_job_");
  if (name == "memory_bytes") name = "peak_memory_bytes";
  if (!is_one_of(name, {"peak_memory_bytes", "cpu_seconds_total", "read_bytes_total",
                        "written_bytes_total"}))
    return;
  const std::string key(before(name, "_total"));
  const auto earlier = key == name ? account.earlier.end() : account.earlier.find(key);
  figures[key] = std::max(figures[key],
                          reading.value + (earlier == account.earlier.end() ? 0 : earlier->second));
}

void Ledger::settle(const Harvest* listed, double elapsed, Snapshot& snapshot) {
  Devices devices = read_devices(snapshot);
  devices.elapsed = elapsed;
  if (listed == nullptr) {
    for (auto& [key, account] : accounts_) account.was_alone = false;
    return;
  }
  const std::vector<RunningJob>& jobs = listed->jobs;
  std::vector<std::set<std::string>> used;
  std::map<std::string_view, Account*> by_labels;
  for (const RunningJob& job : jobs) {
    Account& account = open(job);
    account.summary.last_seen = snapshot.time;
    account.summary.is_alone = jobs.size() + listed->unlisted_jobs == 1;
    used.push_back(account.used_gpus);
    by_labels[job.labels] = &account;
  }
  // A fault may end its job within the same sample.
  const auto faults = fault_watch_.look(snapshot);
  for (auto& [key, account] : accounts_) note_faults(account.summary, faults, snapshot.time);
  std::erase_if(accounts_, [&](const auto& one) {
    if (one.second.summary.last_seen == snapshot.time) return false;
    snapshot.ended.push_back(one.second.summary);
    remember(one.second.summary);
    return true;
  });
  snapshot.for_each([&](const Reading& reading) {
    if (!starts_with_any(reading.name, {"strata_job_", "strata_model_"})) return;
    const auto owner = by_labels.find(before(reading.labels, ",unit=\""));
    if (owner != by_labels.end()) copy_figure(*owner->second, reading);
  });

  const auto held = attribute_gpus(jobs, used, snapshot.gpus);
  for (const auto& places : held) {
    for (const std::size_t place : places) ++devices.gpus[place].holders;
  }
  auto joins = std::make_shared<Harvest>();
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Account& account = accounts_[{jobs[i].scheduler, jobs[i].id}];
    joins->add("strata_job_start_time_seconds", jobs[i].labels, account.summary.job.started);
    charge_gpus(account, jobs[i], devices, held[i], *joins);
    charge_node(account, devices, *joins);
    add_fault_times(account.summary, *joins);
    snapshot.jobs.push_back(account.summary);
  }
  snapshot.harvests.push_back(std::move(joins));
}

}  // namespace strata
