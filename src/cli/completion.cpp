#include "cli/completion.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "catalog/catalog.h"
#include "cli/output.h"
#include "sizing/model.h"

namespace strata {
namespace {

// The name of a value tells what it is: FILE, PATH, DIR, or choices in lower case.
ValueOffer offer_for(const Option& option, const Catalog& catalog) {
  std::string_view name = option.value_name.empty() ? option.name : option.value_name;
  if (has_optional_value(option)) name = name.substr(1, name.size() - 2);
  ValueOffer offer;
  std::vector<std::string> words;
  for (const std::string_view part : split(name, '|')) {
    if (is_one_of(part, {"FILE", "PATH", "MODEL"})) offer.paths = ValueOffer::Paths::files;
    if (part == "DIR") offer.paths = ValueOffer::Paths::folders;
    if (lower(part) == part && std::ranges::all_of(part, is_host_char)) words.emplace_back(part);
  }
  if (option.name == "--profile") {
    for (const auto& [profile, unused] : catalog.profiles()) words.push_back(profile);
  }
  if (option.name == "MODEL") {
    for (const SizedModel& model : models_in(catalog).value_or(std::vector<SizedModel>()))
      words.push_back(model.name);
  }
  if (option.name == "TOPIC") {
    words = {"xid", "sxid"};
    for (const Rule& rule : catalog.rules()) words.push_back(rule.id);
  }
  offer.words = join(words, " ");
  return offer;
}

void add_offers(CompletionPlace& place, const Command& command, const Catalog& catalog) {
  for (const Option& option : named_options(command)) {
    const auto names = split(option.name, ',');
    place.options.push_back({option,
                             {names.begin(), names.end()},
                             is_flag(option) ? ValueOffer{} : offer_for(option, catalog)});
  }
  const auto argument = std::ranges::find_if(command.options, is_positional);
  if (argument != command.options.end()) place.arguments = offer_for(*argument, catalog);
}

std::vector<CompletionPlace> places_of(const std::vector<Command>& commands,
                                       const Catalog& catalog) {
  const std::vector<OutlineEntry> outline = outline_of(commands);
  const Command program{.options = {{"--version", "", "Print the version and the commit", {}}}};
  const Command group;
  std::vector<CompletionPlace> places;
  for (const OutlineEntry& entry : outline) {
    CompletionPlace& place = places.emplace_back(CompletionPlace{.name = entry.name});
    for (const OutlineEntry& other : outline) {
      if (other.is_child_of(entry)) place.commands.push_back(other);
    }
    const Command& otherwise = entry.name.empty() ? program : group;
    add_offers(place, entry.command != nullptr ? *entry.command : otherwise, catalog);
  }
  return places;
}

Result<int> run(const std::vector<std::string>& shells, const std::vector<Command>& commands) {
  const std::string shell = join(shells, " ");
  if (!is_one_of(shell, {"bash", "zsh", "fish"}))
    return failure(fmt::format("name one shell: bash, zsh or fish{}",
                               shell.empty() ? "" : fmt::format(", not \"{}\"", shell)));
  const auto catalog = Catalog::built_in();
  if (!catalog) return pass_on(catalog);
  auto* write = bash_completion;
  if (shell == "zsh") write = zsh_completion;
  if (shell == "fish") write = fish_completion;
  return print(write(places_of(commands, *catalog))).map([] { return kExitPass; });
}

}  // namespace

Command completion_command(const std::vector<Command>& commands) {
  const auto shells = std::make_shared<std::vector<std::string>>();
  return {.name = "completion",
          .summary = "Print the script that completes strata's commands in a shell",
          .examples =
              "  source <(strata completion bash)\n"
              "  source <(strata completion zsh)\n"
              "  strata completion fish > ~/.config/fish/completions/strata.fish",
          .options = {{"SHELL", "bash|zsh|fish", "The shell", shells.get()}},
          .run = [shells, &commands] { return run(*shells, commands); }};
}

}  // namespace strata
