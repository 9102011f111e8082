#include "protect/dataset.h"

#include <fmt/core.h>

#include <filesystem>
#include <memory>

#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/reach_input.h"
#include "protect/seal_file.h"
#include "system/files.h"

namespace strata {
namespace {

struct Arguments {
  std::vector<std::string> folders;
  DatasetTask task;
  ReachInput reach;
  Output output;
  std::string threads;
  std::string time = "1h";
  std::string key;
  std::string digest;
  std::string sample;
  bool is_quick = false;
};

std::string without_last_slashes(std::string path) {
  while (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

Result<DatasetTask> task_of(const Arguments& given) {
  if (given.folders.size() != 1) return failure("name one folder");
  DatasetTask task = given.task;
  task.folder = without_last_slashes(given.folders[0]);
  task.journal = without_last_slashes(task.journal);
  if (!is_folder(task.folder)) return failure(task.folder + ": there is no such folder");
  if (task.manifest.empty()) task.manifest = fmt::format("{}/{}", task.folder, kSealName);
  // A new seal is renamed over it, which must not befall a device or a pipe.
  std::error_code error;
  const auto there = std::filesystem::status(task.manifest, error);
  if (task.manifest == "-" || task.manifest.starts_with("/dev/std") ||
      (exists(there) && !is_regular_file(there)))
    return failure("--manifest takes the name of a file");
  for (std::string& pattern : task.excluded)
    pattern = without_last_slashes(pattern.substr(pattern.starts_with("./") ? 2 : 0));
  const auto threads = given.threads.empty() ? 0 : parse_integer(given.threads);
  if (!given.threads.empty() && !(threads >= 1 && threads <= 256))
    return failure(fmt::format("--threads takes a count from 1 to 256, not \"{}\"", given.threads));
  task.threads = threads.value_or(0);
  const auto seconds = parse_time_limit(given.time);
  if (!(seconds > 0))
    return failure(fmt::format("--time takes a limit such as 2h, not \"{}\"", given.time));
  auto reach = given.reach.reach();
  if (!reach) return pass_on(reach);
  if (reach->via == "kubectl") return failure("nodes share a data set's work over ssh or srun");
  task.reach = std::move(*reach);
  task.reach.limits.seconds = static_cast<double>(*seconds);
  return given.output.check_targets().map([&] { return task; });
}

template <typename Key>
Result<Key> key_in(const std::string& path, Result<Key> (*parse)(std::string_view)) {
  return read_file(path)
      .and_then([&](const std::string& pem) { return parse(pem); })
      .map_error(
          [&](const Error& error) { return Error{error.kind, path + ": " + error.message}; });
}

Result<Report> seal(const Arguments& given, const Catalog& catalog) {
  auto task = task_of(given);
  if (!task) return pass_on(task);
  if (holds_data(task->manifest) && !given.output.is_forced())
    return failure(task->manifest +
                   " exists; `strata dataset verify` checks the data against it, "
                   "and --force replaces it");
  if (task->journal.empty()) task->journal = task->manifest + std::string(kJournalEnding);
  if (given.key.empty()) return seal_dataset(*task, std::nullopt, catalog);
  return key_in(given.key, SigningKey::from_pem).and_then([&](const SigningKey& key) {
    return seal_dataset(*task, key, catalog);
  });
}

Result<SealChecks> checks_of(const Arguments& given) {
  SealChecks checks{.root = replace_all(lower(trim(given.digest)), "sha256:", ""),
                    .is_quick = given.is_quick || !given.sample.empty()};
  if (!given.digest.empty() && !parse_digest(checks.root))
    return failure("--digest takes the root that `dataset seal` printed, of 64 hexadecimal digits");
  if (!given.sample.empty()) {
    const bool is_share = given.sample.ends_with('%');
    const auto number = is_share ? parse_number(trim(before(given.sample, "%")))
                                 : std::optional<double>(parse_integer(given.sample));
    if (!(number > 0) || (is_share && *number > 100))
      return failure(fmt::format("--sample takes a count or a share, as in 500 or 1%, not \"{}\"",
                                 given.sample));
    checks.sample = !is_share ? *number : *number < 100 ? *number / 100 : 1e18;
  }
  if (given.key.empty()) return checks;
  return key_in(given.key, public_key_in).map([&](std::string key) {
    checks.signer = std::move(key);
    return checks;
  });
}

Result<Report> verify(const Arguments& given, const Catalog& catalog) {
  const auto task = task_of(given);
  if (!task) return pass_on(task);
  const auto checks = checks_of(given);
  if (!checks) return pass_on(checks);
  if (checks->is_quick && (!task->journal.empty() || !task->reach.via.empty()))
    return failure("--journal and other nodes are for reading everything, not --quick or --sample");
  if (!task->reach.via.empty() && task->journal.empty())
    return failure("other nodes need --journal DIR, on a file system that they share");
  if (given.task.manifest.empty() && !holds_data(task->manifest))
    return failure(
        fmt::format("{} has no {}; give --manifest, or seal it first", task->folder, kSealName));
  return verify_dataset(*task, *checks, catalog);
}

Command finished(Command command, const std::shared_ptr<Arguments>& given,
                 Result<Report> (*work)(const Arguments&, const Catalog&)) {
  command.options.insert(
      command.options.end(),
      {{"DIR", "", "The data set's folder", &given->folders},
       {"--manifest", "FILE", "In place of DIR/SHA256SUMS.strata", &given->task.manifest},
       {"--threads", "COUNT", "Files read at once on each node (its CPUs, up to 16)",
        &given->threads},
       {"--journal", "DIR", "Where the digests so far are kept, to resume from",
        &given->task.journal},
       {"--time", "LIMIT", "For the other nodes; this one then reads the rest (1h)", &given->time},
       given->output.strict_option()});
  given->output.add_options(command.options);
  given->reach.add_options(command.options);
  std::erase_if(command.options, [](const Option& option) {
    return is_one_of(option.name, {"--selector", "--namespace", "--context", "--kubeconfig",
                                   "--image", "--svg"});
  });
  command.run = [given, work, name = command.name]() -> Result<int> {
    const auto report =
        Catalog::built_in().and_then([&](const Catalog& catalog) { return work(*given, catalog); });
    return report ? given->output.deliver(*report) : given->output.give_up(name, report.error());
  };
  return command;
}

}  // namespace

Command dataset_seal_command() {
  const auto given = std::make_shared<Arguments>();
  return finished(
      {.name = "dataset seal",
       .summary = "Record the SHA-256 of every file of a data set, and one digest of them all",
       .examples = "  strata dataset seal /data/corpus\n"
                   "  strata dataset seal /ro/corpus --manifest corpus.sha256 --key ours.pem\n"
                   "  strata dataset seal /data/corpus --via srun -w 'cpu[01-16]'",
       .options = {{"--key", "FILE", "Sign it with this Ed25519 private key", &given->key},
                   {"--exclude", "PATTERN",
                    "Leave out names such as '*.tmp', or paths such as logs/old",
                    &given->task.excluded}}},
      given, seal);
}

Command dataset_verify_command() {
  const auto given = std::make_shared<Arguments>();
  return finished(
      {.name = "dataset verify",
       .summary = "Name each file that was changed, removed or added since a data set was sealed",
       .examples = "  strata dataset verify /data/corpus\n"
                   "  strata dataset verify /data/corpus --key ours.pub --sample 1%",
       .options = {{"--key", "FILE", "The Ed25519 public key that must have signed it",
                    &given->key},
                   {"--digest", "ROOT", "The root digest that it must have", &given->digest},
                   {"--quick", "", "Read only the files whose time has changed", &given->is_quick},
                   {"--sample", "COUNT|SHARE%", "And so many others, at random", &given->sample}}},
      given, verify);
}

}  // namespace strata
