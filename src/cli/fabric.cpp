#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/number_input.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "cli/sampling.h"
#include "cli/site.h"
#include "fabric/ask.h"
#include "fabric/inspection.h"
#include "fabric/neighbourhoods.h"
#include "gauge/figure.h"
#include "system/files.h"

namespace strata {
namespace {

struct FabricArguments {
  std::vector<std::string> paths;
  std::vector<std::string> baseline;
  std::string folder;
  std::string topology;
  std::string interval;
  std::string timeout = "120";
  FabricQuestion question;
  ReachInput reach;
  Site site;
  Output output;
};

// Files of an earlier run would be read back with the new ones.
Result<void> check_targets(const FabricArguments& given) {
  if (!given.folder.empty() && !given.paths.empty())
    return failure("--output saves what the tools say, so it does not go with --from");
  if (const auto files = find_files(given.folder);
      !given.folder.empty() && files && !files->empty())
    return failure(fmt::format("{} is not empty; choose another --output", given.folder));
  if (given.topology == "-" && given.output.is_json())
    return failure("--slurm-topology - and --json would both write to standard output");
  if (given.topology != "-" && holds_data(given.topology) && !given.output.is_forced())
    return failure(fmt::format("{} exists; choose another name, or add --force", given.topology));
  return given.output.check_targets();
}

Result<void> save(const std::string& folder, std::vector<FetchedFile>& files) {
  Result<void> saved = make_folder(folder);
  for (FetchedFile& file : files) {
    file.path = folder + (folder.ends_with('/') ? "" : "/") + file.path;
    if (saved) saved = write_file(file.path, file.bytes);
  }
  return saved ? saved
               : failure(fmt::format("cannot write in {}: {}", folder, saved.error().message));
}

Result<Evidence> collect(const FabricArguments& given, FabricQuestion question) {
  const auto reach = given.reach.reach();
  if (!reach) return pass_on(reach);
  if (!given.paths.empty()) {
    if (!reach->via.empty() || !question.root.empty() || !question.device.empty())
      return failure(
          "--from reads saved files, so it does not go with --nodelist, --via, --root or --device");
    auto evidence = gather(given.paths, {});
    if (evidence && std::ranges::none_of(evidence->files,
                                         [](const auto& file) { return file.fabric != nullptr; }))
      return failure(
          join(given.paths, ", ") +
          ": there is no output of ibnetdiscover, iblinkinfo, ibqueryerrors or perfquery in it");
    return evidence;
  }
  if (const auto root = checked_root(question.root); !root && reach->via.empty())
    return pass_on(root);
  if (question.root == "/") question.root.clear();
  auto files = ask_fabric(question, *reach);
  if (!files) return pass_on(files);
  std::ranges::sort(*files, {}, &FetchedFile::path);  // As a folder is read.
  const auto saved = given.folder.empty() ? Result<void>{} : save(given.folder, *files);
  return saved.and_then([&] { return gather({}, {}, *files); });
}

std::vector<Figure> figures_of(const FabricInspection& seen) {
  std::vector<Figure> figures;
  if (seen.fabric.devices.empty()) return figures;
  const auto& promise = seen.standards.oversubscription;
  const auto& ratio = seen.oversubscription;
  figures.push_back({"network", "", "", "oversubscription", "ratio", ratio, promise,
                     promise ? "the profile" : "",
                     !promise || !ratio                 ? Verdict::unknown
                     : *ratio <= *promise * kRatioSlack ? Verdict::pass
                                                        : Verdict::fail});
  const auto count = [&](const char* name, std::size_t number, Severity worst) {
    figures.push_back({"network", "", "", name, "count", static_cast<double>(number), 0,
                       "a sound fabric", verdict_of({Finding{.severity = worst}})});
  };
  Severity worst = Severity::info;
  for (const auto& [cable, finding] : seen.cable_findings)
    worst = std::max(worst, seen.findings[finding].severity);
  count("bad_links", seen.cable_findings.size(), worst);
  worst = Severity::info;
  std::size_t missing = 0;
  for (const auto& absence : seen.absences) {
    missing += static_cast<std::size_t>(absence.cables);
    worst = std::max(worst, seen.findings[absence.finding].severity);
  }
  if (seen.fabric.gap.empty()) count("missing_uplinks", missing, worst);
  return figures;
}

Result<Report> check_fabric(const FabricArguments& given) {
  FabricQuestion question = given.question;
  const auto site =
      set_seconds("--timeout", given.timeout, question.timeout_seconds, 0.1, 3600)
          .and_then([&] {
            return set_seconds("--interval", given.interval.empty() ? "10" : given.interval,
                               question.interval_seconds, 0,
                               given.paths.empty() ? 86400 : 10 * kYearSeconds);
          })
          .and_then([&] { return check_targets(given); })
          .and_then([&] { return given.site.load(); });
  if (!site) return pass_on(site);
  FabricStandards standards{site->catalog,
                            site->profile ? site->profile->oversubscription : std::nullopt};
  if (!given.interval.empty() && question.interval_seconds > 0)
    standards.seconds = question.interval_seconds;
  if (!given.baseline.empty()) {
    auto baseline = read_fabric(given.baseline);
    if (!baseline) return pass_on(baseline);
    standards.baseline = std::move(*baseline);
  }
  const auto evidence = collect(given, question);
  const auto fabric = evidence.and_then(fabric_in);
  if (!fabric) return pass_on(fabric);
  if (!given.topology.empty() && !fabric->devices.empty()) {
    const auto written = slurm_topology(*fabric).and_then(
        [&](const std::string& text) { return given.output.save_product(given.topology, text); });
    if (!written) return pass_on(written);
  }
  const FabricInspection seen = inspect(*fabric, *evidence, standards);
  Report report = fabric_report(seen, *evidence);
  if (!given.topology.empty() && fabric->devices.empty())
    report.skipped.push_back({given.topology, "it was not written, for lack of a tree"});
  add_figures(figures_of(seen), report);
  apply_waivers(report, *site);
  if (report.verdict == Verdict::pass && !std::get<bool>(report.result["complete"].content()))
    report.verdict = Verdict::unknown;
  return report;
}

Result<int> run(const FabricArguments& given) {
  const auto report = check_fabric(given);
  if (!report) return given.output.give_up("fabric", report.error());
  return given.output.deliver(
      *report, given.topology == "-" ? Output::Stream::error : Output::Stream::output);
}

}  // namespace

Command fabric_command() {
  const auto given = std::make_shared<FabricArguments>();
  Command command{
      .name = "fabric",
      .summary = "Check an InfiniBand tree: its oversubscription, cables and errors",
      .examples =
          "  strata fabric --output accepted --html fabric.html\n"
          "  strata fabric -w 'gpu[001-004]' --baseline accepted\n"
          "  strata fabric --from ibnetdiscover.txt --slurm-topology topology.conf\n"
          "  strata fabric links.txt errors-before.txt errors-after.txt --interval 600",
      .options = {{"PATH", "", "The same as --from", &given->paths},
                  {"--from", "PATH", "Saved output of the InfiniBand tools, older readings first",
                   &given->paths},
                  given->site.profile_option(),
                  {"--baseline", "PATH", "An earlier listing or --output, to show what changed",
                   &given->baseline},
                  {"-o,--output", "DIR", "Save what the tools say, for --from and --baseline",
                   &given->folder},
                  {"--slurm-topology", "FILE", "Write Slurm's topology.conf", &given->topology},
                  {"--interval", "SECONDS",
                   "Between the two readings of counters; 0 for one reading (10)",
                   &given->interval},
                  {"--timeout", "SECONDS", "How long a tool may take (120)", &given->timeout},
                  {"--device", "NAME[:PORT]", "The adapter whose subnet is meant (the fastest)",
                   &given->question.device},
                  {"--root", "DIR", "Look for ports in /sys under DIR", &given->question.root},
                  given->output.strict_option()},
      .run = [given] { return run(*given); }};
  given->output.add_options(command.options);
  given->reach.add_options(command.options);
  given->site.add_options(command.options);
  return command;
}

}  // namespace strata
