#include <fmt/core.h>

#include <memory>

#include "base/quantities.h"
#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "cli/sampling.h"
#include "cli/site.h"
#include "gauge/storage_run.h"

namespace strata {
namespace {

struct BenchStorageArguments {
  ReachInput reach;
  Site site;
  Output output;
  std::vector<std::string> folders;
  std::string root;
  std::string need;
  std::string size;
  std::string duration = "10";
  std::string streams = "16";
  std::string port = std::to_string(kMeetingPort);
};

Result<StorageBench> bench_of(const BenchStorageArguments& arguments,
                              const std::optional<Profile>& profile) {
  if (arguments.folders.size() != 1 || arguments.folders[0].empty())
    return failure("name one folder to measure in, as in `strata bench storage /scratch`");
  StorageBench bench{.folder = arguments.folders[0], .root = arguments.root};
  double streams = 0;
  double port = 0;
  const auto reach =
      set_seconds("--duration", arguments.duration, bench.seconds, 0.01, 3600)
          .and_then([&] { return set_number("--streams", arguments.streams, streams, 1, 256); })
          .and_then([&] { return set_number("--port", arguments.port, port, 1024, 65534); })
          .and_then([&] { return arguments.reach.reach(); });
  if (!reach) return pass_on(reach);
  bench.reach = *reach;
  bench.streams = static_cast<std::int64_t>(streams);
  bench.port = static_cast<std::uint16_t>(port);
  if (const auto root = checked_root(bench.root); !root && reach->via.empty()) return pass_on(root);
  if (bench.folder.starts_with("pvc:") && reach->via != "kubectl")
    return failure(bench.folder + " names a claim of Kubernetes, which takes --via kubectl");
  if (!arguments.size.empty()) {
    const auto mebibytes = parse_mebibytes(arguments.size);
    if (!(mebibytes >= 1 && mebibytes <= (1 << 30)))
      return failure(
          fmt::format("--size takes a size such as 512M or 64G, not \"{}\"", arguments.size));
    bench.bytes = *mebibytes * (1 << 20);
  }
  if (!arguments.need.empty()) {
    bench.need = parse_data_rate(arguments.need);
    bench.need_basis = "--need";
    if (!bench.need)
      return failure(
          fmt::format("--need takes a rate such as 2GB/s or 500MB/s, not \"{}\"", arguments.need));
  } else if (profile && profile->storage_gigabytes > 0) {
    bench.need = *profile->storage_gigabytes * 1e9;
    bench.need_basis = "the profile";
  }
  return bench;
}

Result<Report> measure(const BenchStorageArguments& arguments) {
  const auto site =
      arguments.output.check_targets().and_then([&] { return arguments.site.load(); });
  if (!site) return pass_on(site);
  const auto bench = bench_of(arguments, site->profile);
  return bench.and_then(measure_storage).map([&](const StorageTrial& trial) {
    Report report = judge_storage(trial, *bench, site->catalog);
    apply_waivers(report, *site);
    if (report.verdict != Verdict::fail && !report.skipped.empty())
      report.verdict = Verdict::unknown;
    return report;
  });
}

}  // namespace

Command bench_storage_command() {
  const auto arguments = std::make_shared<BenchStorageArguments>();
  Command command{
      .name = "bench storage",
      .summary = "Measure reads, checkpoint writes and metadata in a folder",
      .examples =
          "  strata bench storage /scratch/me\n"
          "  strata bench storage /scratch/me -w 'gpu[001-016]' --need 2GB/s\n"
          "  strata bench storage pvc:datasets --selector pool=gpu",
      .options = {{"DIR", "", "The folder, or with kubectl pvc:NAME", &arguments->folders},
                  {"--need", "RATE", "What each node's GPUs read, such as 2GB/s", &arguments->need},
                  {"--duration", "SECONDS", "Of each of the four phases (10)",
                   &arguments->duration},
                  {"--size", "SIZE", "The most data for each node (16G, or less if space is short)",
                   &arguments->size},
                  {"--streams", "N", "Threads on each node, with a file each (16)",
                   &arguments->streams},
                  {"--port", "N", "Nodes keep in step on this TCP port (19750)", &arguments->port},
                  {"--root", "DIR", "Read /proc under DIR; the folder is taken as it is",
                   &arguments->root},
                  arguments->site.profile_option(),
                  arguments->output.strict_option()},
      .run = [arguments]() -> Result<int> {
        const auto report = measure(*arguments);
        return report ? arguments->output.deliver(*report)
                      : arguments->output.give_up("bench storage", report.error());
      }};
  arguments->reach.add_options(command.options);
  arguments->output.add_options(command.options);
  arguments->site.add_options(command.options);
  return command;
}

}  // namespace strata
