#include "diagnose/suspects.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "parse/format.h"

namespace strata {
namespace {

// One in eight, so that the missing log of a whole node accuses no one.
bool are_few(std::size_t some, std::size_t all) {
  return some > 0 && all >= 3 && some <= std::max<std::size_t>(1, all / 8);
}

std::string ranks_as_subject(const std::set<int>& ranks) {
  return fmt::format("{} {}", ranks.size() == 1 ? "Rank" : "Ranks", compress_ranges(ranks));
}

// Ranks that had entered fewer collectives of the default group than the others.
std::set<int> ranks_behind(std::span<const FileRecords> files) {
  std::map<int, std::int64_t> entered;
  std::int64_t most = 0;
  for (const FileRecords& file : files) {
    for (const Event& event : file.events) {
      if (event.kind != "collective-position" || !event.subject.rank || !event.code) continue;
      if (contains(event.text, "[PG ") && !contains_any(event.text, {"[PG ID 0 ", "[PG 0 "}))
        continue;
      entered[*event.subject.rank] = *event.code;
      most = std::max(most, *event.code);
    }
  }
  std::set<int> behind;
  for (const auto& [rank, count] : entered) {
    if (count < most) behind.insert(rank);
  }
  return behind.size() * 2 < entered.size() ? behind : std::set<int>{};
}

// "Ranks 2, 5 failed to pass monitoredBarrier".
std::set<int> ranks_accused(const Finding& victims) {
  if (!contains(victims.summary, " failed to pass ")) return {};
  const std::string_view lead = before(victims.summary, " failed to pass ");
  std::set<int> ranks;
  for (const auto word : split(tail_while(lead, [](char c) { return !is_alpha(c); }), ',')) {
    if (const auto rank = parse_integer(trim(word))) ranks.insert(*rank);
  }
  return ranks;
}

std::set<int> ranks_silent(const Finding& victims, const Placement& job) {
  std::set<int> spoke = victims.ranks;
  for (const Finding& effect : victims.effects) {
    if (effect.role == Role::wait) spoke.insert(effect.ranks.begin(), effect.ranks.end());
  }
  if (spoke.empty() || *spoke.begin() < 0) return {};
  const auto ranks =
      static_cast<std::size_t>(std::max(job.ranks.value_or(0) - 1, *spoke.rbegin())) + 1;
  if (!are_few(ranks - spoke.size(), ranks)) return {};
  std::set<int> silent;
  for (int rank = 0; static_cast<std::size_t>(rank) < ranks; ++rank) {
    if (!spoke.contains(rank)) silent.insert(rank);
  }
  return silent;
}

// The one host that closed its connections and complained of none itself.
std::string peer_named(std::span<const FileRecords> files) {
  std::set<std::string> peers;
  std::set<std::string> complainers;
  for (const FileRecords& file : files) {
    for (const Event& event : file.events) {
      const std::string_view peer = after(event.detail, "closed by remote peer ");
      if (peer.empty()) continue;
      peers.emplace(peer);
      complainers.insert(event.subject.node);
    }
  }
  std::erase_if(peers, [&](const std::string& peer) {
    return std::ranges::any_of(complainers,
                               [&](const std::string& host) { return same_host(host, peer); });
  });
  return peers.size() == 1 ? *peers.begin() : "";
}

}  // namespace

Suspects suspects_of_cause(const Finding& cause) {
  if (cause.role == Role::model && cause.ranks.size() == 1 && contains(cause.summary, " in local "))
    return {.ranks = cause.ranks};
  if (cause.role == Role::limit || cause.role == Role::model || cause.role == Role::condition)
    return {};
  Suspects suspects{.ranks = cause.ranks};
  // A script may exclude the suspect nodes, which would not cure a bug or a file server.
  if (cause.blame == "application" || cause.layer() == "storage") return suspects;
  suspects.nodes = cause.nodes;
  if (!cause.subject.node.empty()) suspects.nodes.insert(cause.subject.node);
  if (!cause.subject.pci.empty() &&
      starts_with_any(cause.rule, {"node.xid.", "node.gpu.", "node.amdgpu."})) {
    suspects.gpus.insert(cause.subject.pci);
  }
  return suspects;
}

Suspects suspects_among_victims(const Finding& victims, std::span<const FileRecords> files,
                                const Placement& job) {
  Suspects suspects;
  if (victims.role != Role::wait) return suspects;
  suspects.ranks = ranks_accused(victims);
  if (suspects.ranks.empty()) suspects.ranks = ranks_behind(files);
  if (!suspects.ranks.empty()) {
    suspects.reason = ranks_as_subject(suspects.ranks) +
                      " had not reached the collective that the others waited in.";
  } else if (suspects.ranks = ranks_silent(victims, job); !suspects.ranks.empty()) {
    suspects.reason =
        ranks_as_subject(suspects.ranks) + " reported nothing, while all the others complained.";
  } else if (const std::string peer = peer_named(files); !peer.empty()) {
    suspects.nodes.insert(peer);
    suspects.reason =
        fmt::format("{} closed its connections, and reported no lost peer itself.", peer);
  }
  for (const int rank : suspects.ranks) {
    const auto host = job.rank_hosts.find(rank);
    if (host != job.rank_hosts.end() && !host->second.empty()) suspects.nodes.insert(host->second);
  }
  return suspects;
}

std::vector<std::string> evidence_to_collect(const Finding& victims,
                                             std::span<const FileRecords> files) {
  const auto any_file = [&](auto holds) { return std::ranges::any_of(files, holds); };
  std::vector<std::string> wanted;
  // `diagnose --job` has gathered all the output that there is.
  if (!any_file([](const FileRecords& file) { return file.signals && file.signals->is_look; }))
    wanted.emplace_back("The standard output and error of every rank, from all nodes.");
  if (!any_file([](const FileRecords& file) { return file.has_format(kKernelLog); })) {
    wanted.emplace_back(
        "Each node's kernel log: `dmesg -T > $(hostname).dmesg`, or `journalctl -k`.");
  }
  if (!any_file([](const FileRecords& file) { return !file.listing.jobs.empty(); }))
    wanted.emplace_back(
        "The scheduler's record: `sacct -j JOB -o JobID,State,ExitCode,MaxRSS,NodeList`, or "
        "`kubectl describe pod`.");
  if (victims.role != Role::wait) return wanted;
  if (!any_file([](const FileRecords& file) { return file.nccl && file.nccl->info_lines > 0; })) {
    wanted.emplace_back("From a rerun, NCCL's own log: NCCL_DEBUG=INFO.");
  }
  if (victims.rule == "ml.collective.timeout" &&
      !any_file([](const FileRecords& file) { return file.flight_dump.has_value(); })) {
    wanted.emplace_back(
        "From a rerun, flight-recorder dumps (TORCH_NCCL_TRACE_BUFFER_SIZE=2000 "
        "TORCH_NCCL_DUMP_ON_TIMEOUT=1), "
        "and `py-spy dump` of each rank while it hangs.");
  }
  return wanted;
}

Value to_value(const Suspects& suspects) {
  return Value::Object{{"nodes", Value::array_of(suspects.nodes)},
                       {"ranks", Value::array_of(suspects.ranks)},
                       {"gpus", Value::array_of(suspects.gpus)}};
}

}  // namespace strata
