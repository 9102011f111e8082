#include "cli/nccl_input.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "collective/judge.h"

namespace strata {
namespace {

Result<void> read_size(std::optional<std::int64_t>& bytes, std::string_view option,
                       const std::string& text) {
  if (text.empty()) return {};
  bytes = parse_message_size(text);
  if (bytes) return {};
  return failure(fmt::format("{} takes a size such as 1K or 8G, not \"{}\"", option, text));
}

Result<void> read_count(int& count, std::string_view option, const std::string& text, int least,
                        int most) {
  count = parse_integer(text).value_or(0);
  if (count >= least && count <= most) return {};
  return failure(
      fmt::format("{} takes a whole number from {} to {}, not \"{}\"", option, least, most, text));
}

Result<void> read_share(std::optional<double>& share, std::string_view option,
                        const std::string& text) {
  if (text.empty()) return {};
  const auto percent = parse_number(before(text, "%"));
  if (!(percent > 1 && percent <= 100))
    return failure(fmt::format("{} takes a percentage such as 85, not \"{}\"", option, text));
  share = *percent / 100;
  return {};
}

}  // namespace

void TestInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--collective", "NAME", "Any of nccl-tests, such as all_reduce (all_gather)",
        &given_.collective},
       {"--min-bytes", "SIZE", "The first message size (1K, or the profile's)", &min_bytes_},
       {"--max-bytes", "SIZE", "The last (8G, or the profile's)", &max_bytes_},
       {"--factor", "N", "From one size to the next (2)", &factor_},
       {"--iterations", "N", "For each size (20)", &iterations_},
       {"--algorithm", "ring|tree", "Make NCCL use this one", &given_.algorithm},
       {"--tests", "DIR", "The folder of nccl-tests' programs, if they are not on PATH",
        &given_.folder},
       {"--node-pool", "NAME", "GKE's node pool, or any (the profile's)", &given_.node_pool},
       {"--sidecar-image", "IMAGE", "For TCPX or TCPXO (the profile's)", &given_.sidecar_image},
       {"--via", "ssh|srun|kubectl", "Another way to say --for; ssh starts mpirun here", &via_}});
  job_.add_options(options, {"preset", "ranks-per-gpu", "ranks-per-node", "mps", "scratch",
                             "workload", "replicas", "grant", "--"});
  for (Option& option : options) {
    if (option.name == "--nodes") option.help = "How many nodes (2, or those of -w)";
    if (option.name == "--gpus-per-node") option.help = "Each has a rank (all those of the node)";
  }
}

Result<Expectations> TestInput::load_site() const {
  return job_.describe({}).and_then([&](const Description& job) { return job_.load_site(job); });
}

Result<TestSettings> TestInput::settings(const Expectations& site) const {
  TestSettings settings = given_;
  settings.profile = site.profile;
  settings.collective = collective_named(given_.collective);
  settings.algorithm = lower(settings.algorithm);
  if (settings.collective.empty())
    return failure(
        fmt::format("nccl-tests has no collective \"{}\"; try all_gather, all_reduce, "
                    "reduce_scatter, alltoall or sendrecv",
                    given_.collective));
  if (!is_one_of(via_, {"", "ssh", "srun", "kubectl"}))
    return failure("--via takes ssh, srun or kubectl");
  if (!is_one_of(settings.algorithm, {"", "ring", "tree"}))
    return failure("--algorithm takes ring or tree");
  if (settings.algorithm == "tree" && settings.collective != "all_reduce")
    return failure("only all_reduce has a tree algorithm");
  for (const auto& read :
       {read_size(settings.min_bytes, "--min-bytes", min_bytes_),
        read_size(settings.max_bytes, "--max-bytes", max_bytes_),
        read_count(settings.factor, "--factor", factor_, 2, 1024),
        read_count(settings.iterations, "--iterations", iterations_, 1, 100000)}) {
    if (!read) return pass_on(read);
  }
  auto job = job_.describe({.scheduler = via_ == "srun"      ? "slurm"
                                         : via_ == "kubectl" ? "kubernetes"
                                                             : via_});
  if (!job) return pass_on(job);
  if (job->scheduler == "ssh" && job->nodelist.empty())
    return failure("--via ssh takes its nodes from -w");
  if (!job->nodes && job->nodelist.empty()) job->nodes = 2;
  auto shapes = job_.shapes(*job, site);
  if (!shapes) return pass_on(shapes);
  settings.job = std::move(*job);
  settings.shapes = std::move(*shapes);
  return settings;
}

void YardstickInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--baseline", "PATH", "Logs of an earlier, good run", &baseline_},
       {"--fabric", "PATH", "Saved ibnetdiscover or strata fabric --output, to blame switches too",
        &fabric_},
       {"--nics", "NxGBITS", "A node's NICs, as in 8x400, for the ceiling (the profile's)", &nics_},
       {"--warn-below", "PERCENT", "Of a curve (90) or of the ceiling (70)", &warn_below_},
       {"--fail-below", "PERCENT", "Of a curve (75) or of the ceiling (50)", &fail_below_}});
}

Result<Standards> YardstickInput::standards(const Expectations& site,
                                            const std::string& algorithm) const {
  Standards standards{
      .catalog = site.catalog, .profile = site.profile, .algorithm = lower(algorithm)};
  if (!is_one_of(standards.algorithm, {"", "ring", "tree"}))
    return failure("--algorithm takes ring or tree");
  for (const auto& read : {read_share(standards.warn_below, "--warn-below", warn_below_),
                           read_share(standards.fail_below, "--fail-below", fail_below_)}) {
    if (!read) return pass_on(read);
  }
  // Lowering the warning alone lowers the failure with it.
  if (standards.warn_below < 0.75 && standards.warn_below && !standards.fail_below)
    standards.fail_below = std::min(*standards.warn_below, 0.5);
  if (!nics_.empty()) {
    const std::string text = lower(nics_);
    standards.nics = parse_integer<std::uint8_t>(before(text, "x"));
    standards.nic_gigabits = parse_integer<std::uint16_t>(before(after(text, "x"), "g"));
    if (!(standards.nics > 0 && standards.nic_gigabits > 0))
      return failure(fmt::format("--nics takes a count and Gb/s, as in 8x400, not \"{}\"", nics_));
  }
  if (!fabric_.empty()) {
    auto fabric = read_neighbourhoods(fabric_, site.catalog);
    if (!fabric) return pass_on(fabric);
    standards.fabric = std::move(*fabric);
  }
  if (baseline_.empty()) return standards;
  return read_logs(baseline_).map([&](Logs logs) {
    standards.baseline = std::move(logs.measurements);
    return std::move(standards);
  });
}

}  // namespace strata
