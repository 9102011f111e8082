#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "base/utf8.h"
#include "cli/command.h"
#include "cli/outline.h"
#include "cli/stray_option.h"
#include "cli/version.h"

namespace strata {
namespace {

int complain(std::string_view message) {
  for (const std::string_view line : split(message, '\n'))
    fmt::print(stderr, "strata: {}\n", printable(line));
  return kExitBadInput;
}

// CLI11 reads the argument "[a,b]" as two. A NUL, which no argument can hold, keeps it whole.
std::vector<std::string> guarded_arguments(int argc, char** argv) {
  std::vector<std::string> reversed;
  for (int i = argc - 1; i > 0; --i) {
    if (reversed.emplace_back(argv[i]).ends_with(']')) reversed.back() += '\0';
  }
  return reversed;
}

std::string as_typed(const std::string& argument) {
  return argument.substr(0, argument.find('\0'));
}

void add_option(CLI::App& app, const Option& option) {
  const std::string name(option.name);
  const std::string help(option.help);
  if (bool* const* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(name, **flag, help);
    return;
  }
  CLI::Option* added = nullptr;
  if (std::string* const* value = std::get_if<std::string*>(&option.target)) {
    // As from a variable that is not set. `--key ""` must not turn a check off.
    added = app.add_option(name, help)->each([value = *value](const std::string& one) {
      if (one.empty())
        throw CLI::ValidationError("it is empty; leave the option out, or give a value");
      *value = as_typed(one);
    });
    if (option.value_name.starts_with('[')) added->expected(0, 1)->default_str("auto");
  } else {
    auto* values = std::get<std::vector<std::string>*>(option.target);
    added = app.add_option(name, help)->each([values](const std::string& one) {
      values->push_back(as_typed(one));
    });
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    if (!name.starts_with('-')) added->expected(1, -1)->allow_extra_args();
  }
  added->type_name(std::string(option.value_name));
}

// `group` is empty at the top.
int refuse_command(std::string_view group, std::string_view typed,
                   const std::vector<Command>& commands) {
  const std::string prefix = group.empty() ? "" : fmt::format("{} ", group);
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (std::string_view name = command.name; consume(name, prefix))
      names.push_back(before(name, " "));
  }
  std::vector<std::string> in_groups;
  for (const Command& command : commands) {
    if (group.empty() && after(command.name, " ") == typed) in_groups.emplace_back(command.name);
  }
  const std::string meant =
      in_groups.empty() ? std::string(closest(typed, names)) : join(in_groups, " or ");
  return complain(fmt::format("there is no command \"{}{}\"; {}", prefix, typed,
                              meant.empty() ? fmt::format("see `strata {}--help`", prefix)
                                            : fmt::format("did you mean {}{}?", prefix, meant)));
}

// Only the command that was typed gets its options: making all of them takes longer than the rest
// of the program's start.
CLI::App* add_command(CLI::App& app, const Command& command, std::string_view typed) {
  CLI::App* parent = &app;
  std::string_view name = command.name;
  if (contains(name, " ")) {
    const std::string group(before(name, " "));
    name = after(name, " ");
    const auto found = app.get_subcommands([&](CLI::App* one) { return one->get_name() == group; });
    parent = found.empty() ? app.add_subcommand(group, std::string(summary_of_group(group)))
                           : found.front();
    if (group == typed) {
      const std::string so_far =
          found.empty() ? "Examples:" : std::string(trim(parent->get_footer()));
      parent->footer(fmt::format("{}\n{}", so_far, before(command.examples, "\n")));
    }
  }
  CLI::App* parser = parent->add_subcommand(std::string(name), std::string(command.summary));
  if (before(command.name, " ") != typed) return parser;
  parser->footer(fmt::format("Examples:\n{}", command.examples));
  for (const Option& option : command.options) {
    if (option.name != "--") add_option(*parser, option);
  }
  return parser;
}

// Gives the words after "--" to a command that takes them. Returns how many arguments are left.
int take_trailing_words(const std::vector<Command>& commands, int argc, char** argv) {
  char** const end = argv + argc;
  char** const dashes = std::find(argv, end, std::string_view("--"));
  for (const Command& command : commands) {
    const auto option = std::ranges::find(command.options, "--", &Option::name);
    if (dashes == end || argc < 3 || option == command.options.end() ||
        (command.name != argv[1] && command.name != fmt::format("{} {}", argv[1], argv[2])))
      continue;
    std::get<std::vector<std::string>*>(option->target)->assign(dashes + 1, end);
    return static_cast<int>(dashes - argv);
  }
  return argc;
}

// remote/ reads the first two words, on nodes that may have any release.
std::string version_line() {
  return fmt::format("strata {} (commit {})", STRATA_VERSION,
                     built_commit().empty() ? "unknown" : built_commit());
}

int parse_and_run(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app(std::string(kProgramSummary), "strata");
  app.set_version_flag("--version", version_line(), "Print the version and the commit");
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n"
      "  strata diagnose --job 4711          # why does my job hang, crawl or fail?\n"
      "  strata check -w 'gpu[001-128]'      # are these nodes fit?\n"
      "  strata accept --profile gke-a4 --selector cloud.google.com/gke-nodepool=a4\n"
      "                                      # did we get what we pay for?\n"
      "  strata check --profile gonka        # can this machine host on Gonka?\n\n"
      "Exit status: 0 pass or warn, 1 fail, 2 wrong usage or unreadable input, 3 no verdict.");
  std::vector<CLI::App*> parsers;
  parsers.reserve(commands.size());
  for (const Command& command : commands)
    parsers.push_back(add_command(app, command, argc > 1 ? argv[1] : ""));
  try {
    app.parse(guarded_arguments(take_trailing_words(commands, argc, argv), argv));
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    const int named = app.get_subcommands().empty() ? 0 : 1;
    if (std::ranges::none_of(parsers, &CLI::App::parsed) && argc > named + 1 &&
        argv[named + 1][0] != '-')
      return refuse_command(named > 0 ? argv[1] : "", argv[named + 1], commands);
    const auto parsed = std::ranges::find_if(parsers, &CLI::App::parsed);
    const bool has_extras = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    const std::string stray =
        parsed == parsers.end() || !has_extras
            ? ""
            : stray_option_in({argv + 1, argv + argc}, commands[parsed - parsers.begin()]);
    return complain(stray.empty() ? fmt::format("{}; see --help", error.what()) : stray);
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (!parsers[i]->parsed()) continue;
    const Result<int> status = commands[i].run();
    return status ? *status : complain(status.error().message);
  }
  fmt::print(stderr, "{}", app.help());
  return kExitBadInput;
}

}  // namespace

int run_command_line(const std::vector<Command>& commands, int argc, char** argv) {
  std::vector<Command> all = commands;
  all.push_back(completion_command(all));
  all.push_back(manual_command(all));
  std::string help = "--help";
  if (argc > 1 && argv[1] == std::string_view("help")) {
    std::rotate(argv + 1, argv + 2, argv + argc);
    argv[argc - 1] = help.data();
  }
  return parse_and_run(all, argc, argv);
}

}  // namespace strata
