#include "inquest/dossier.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/compression.h"
#include "base/hostlist.h"
#include "base/tar_writer.h"
#include "base/text.h"
#include "inquest/witness.h"
#include "parse/format.h"
#include "parse/process_exit.h"
#include "system/files.h"
#include "system/users.h"
#include "top/links.h"

namespace strata {
namespace {

constexpr std::string_view kListing = "job-record.txt";
constexpr std::uint64_t kMostBundledFile = 256 * limits::kMiB;
constexpr std::size_t kMostBundle = 1024 * limits::kMiB;

// Why the nodes cannot be entered; empty if they can, by `reach.via`.
std::string settle_way(const JobRecord& job, Reach& reach) {
  const bool is_root = geteuid() == 0;
  if (!is_root && !job.user.empty() && job.user != name_of_user(geteuid()))
    return fmt::format("the job is {}'s, and only they and root may enter them", job.user);
  const bool runs =
      job.status.phase == JobStatus::Phase::running && job.status.state != "SUSPENDED";
  if (reach.via.empty() && !runs && !is_root)
    return "the job does not run, so the scheduler lets nobody in; try --via ssh";
  if (reach.via.empty()) reach.via = runs && job.target.scheduler == "slurm" ? "srun" : "ssh";
  return find_program(reach.via).empty() ? reach.via + " is not on PATH" : "";
}

void hear_witnesses(const JobRecord& job, const InquestOptions& options, Dossier& dossier) {
  std::set<std::string> awaited;
  for (const Place& place : job.target.places) awaited.insert(place.name);
  std::map<std::pair<std::string, std::string>, std::set<std::string>> unseen;
  std::map<std::string, Value> said;
  const double seconds =
      job.status.state == "SUSPENDED" || job.status.ended() ? 0 : options.look_seconds;
  Links links(job.target, {options.reach, options.agent_socket, seconds, kWitness},
              {.view =
                   [&](const std::string& place, const Value& message) {
                     if (awaited.erase(place) > 0) said[place] = message;
                   },
               .lost =
                   [&](const std::string& place, const std::string& why) {
                     if (awaited.erase(place) > 0) unseen[{"everything", why}].insert(place);
                   }});
  const double deadline = steady_seconds() + seconds + options.reach.limits.seconds;
  while (!awaited.empty() && steady_seconds() < deadline) links.pump(deadline - steady_seconds());
  if (!awaited.empty()) unseen[{"everything", "no answer in time"}] = awaited;

  bool has_status = false;
  for (const auto& [place, message] : said) {
    for (const auto& [name, text] : message["files"].members()) {
      // Each node tells of the whole job.
      if (name == "nccl-status.txt" && std::exchange(has_status, true)) continue;
      dossier.fetched.push_back(
          {fmt::format("{}/{}", place, base_name(name)), std::string(text.text())});
    }
    for (const auto& [what, why] : message["unseen"].members())
      unseen[{clip(what, 60), clip(why.text(), 200)}].insert(place);
  }
  for (const auto& [reason, places] : unseen) {
    if (has_status && reason.first == "NCCL's status") continue;
    dossier.unseen.push_back(
        {fmt::format("{} on {}", reason.first, clip(compress_hostlist(places), 80)),
         reason.second});
  }
}

}  // namespace

void add_job_to_evidence(Evidence& evidence, const JobRecord& job, const Dossier& dossier) {
  std::erase_if(evidence.skipped, [](const Skipped& one) { return one.what == kListing; });
  evidence.skipped.insert(evidence.skipped.end(), dossier.unseen.begin(), dossier.unseen.end());
  const std::map<std::string_view, std::string_view> kinds = {
      {"TIMEOUT", "time-limit"},    {"PREEMPTED", "preempted"}, {"NODE_FAIL", "node-failure"},
      {"OUT_OF_MEMORY", "job-oom"}, {"CANCELLED", "cancelled"}, {"COMPLETED", kRunFinished},
      {"Finished", kRunFinished},   {"FAILED", "exit"},         {"Failed", "exit"}};
  const auto kind = kinds.find(job.status.state);
  if (kind == kinds.end()) return;
  // A script may end well after its program has failed.
  for (const FileRecords& file : evidence.files) {
    if (std::ranges::any_of(file.events, [&](const Event& event) {
          return event.kind == kind->second ||
                 (kind->second == kRunFinished && !file.has_format(kKernelLog) &&
                  !event.kind.starts_with("checkpoint-"));
        }))
      return;
  }
  Event event{.kind = kind->second, .text = "the job ended as " + job.status.state};
  if (event.kind == "exit")
    set_process_exit(event, std::to_string(job.status.exit_code.value_or(1)));
  evidence.files.push_back({.path = std::string(kListing),
                            .formats = {job.target.scheduler == "pbs" ? "pbs-log" : "slurm-log"},
                            .events = {std::move(event)}});
}

Dossier collect_dossier(const JobRecord& job, InquestOptions options) {
  Dossier dossier{.paths = job.logs};
  const bool is_of_pods = job.target.scheduler == "kubernetes";
  dossier.fetched.push_back({is_of_pods ? "pods.log" : std::string(kListing), job.listing});
  if (job.logs.empty() && !is_of_pods)
    dossier.unseen.push_back({"the job's output", "there is none that can be read from here"});
  const std::string own_id = job.target.places.empty() ? job.target.id : job.target.places[0].job;
  if (const std::string folder = fmt::format("{}/strata-{}", job.folder, own_id);
      !job.folder.empty() && is_folder(folder)) {
    dossier.paths.push_back(folder);
  } else {
    dossier.unseen.push_back({"recordings", "none is in the job's folder; name yours as a PATH"});
  }
  if (job.target.places.empty() || !options.enters_nodes) return dossier;
  if (const std::string why = settle_way(job, options.reach); !why.empty()) {
    dossier.unseen.push_back({"the job's nodes", why});
  } else {
    hear_witnesses(job, options, dossier);
  }
  return dossier;
}

void add_job_record(Report& report, const JobRecord& job) {
  const JobStatus& status = job.status;
  std::erase_if(report.paragraphs, [&](const Paragraph& one) {
    // Its output and record.
    return !job.listing.empty() && one.label == "Collect" && one.text.starts_with("The ");
  });
  const std::string nodes = compress_hostlist({status.nodes.begin(), status.nodes.end()});
  const std::string state = status.state.empty() ? "was last seen"
                            : status.ended()     ? "ended as " + status.state
                                                 : "is " + lower(status.state);
  report.paragraphs.insert(report.paragraphs.begin(),
                           {"Job", fmt::format("{} {}{}.", job.target.id, state,
                                               nodes.empty() ? "" : " on " + clip(nodes, 80))});
  report.result.add("job", Value::Object{{"id", job.target.id},
                                         {"scheduler", job.target.scheduler},
                                         {"state", Value::or_null(status.state)},
                                         {"exit_code", status.exit_code},
                                         {"nodes", Value::array_of(status.nodes)}});
}

std::string bundle_of(const Dossier& dossier, const std::string& folder,
                      std::vector<Skipped>& left_out) {
  const auto now = static_cast<std::int64_t>(seconds_since_1970());
  std::string packed;
  std::set<std::string> names;
  // Each member is a gzip stream of its own, so only one is ever held unpacked.
  const auto add = [&](const std::string& path, std::string_view content) {
    std::string name = folder + "/" + path;
    for (int number = 2; !names.insert(name).second; ++number)
      name = fmt::format("{}/{}/{}", folder, number, path);
    packed += gzip(tar_member(name, content, now));
  };
  for (const FetchedFile& file : dossier.fetched) add(file.path, file.bytes);
  for (std::string path : dossier.paths) {
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    for (const FoundFile& file : find_files(path).value_or(std::vector<FoundFile>())) {
      const auto content = packed.size() < kMostBundle ? read_file(file.path, kMostBundledFile)
                                                       : failure("the bundle has reached 1 GiB");
      if (content) {
        add(replace_all(file.path.substr(folder_of(path).size()), "../", ""), *content);
      } else {
        left_out.push_back({file.path, "not in the bundle: " + content.error().message});
      }
    }
  }
  return packed + gzip(end_of_tar());
}

}  // namespace strata
