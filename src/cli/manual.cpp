#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/text.h"
#include "cli/outline.h"
#include "cli/output.h"
#include "cli/version.h"
#include "system/files.h"

namespace strata {
namespace {

using Outline = std::vector<OutlineEntry>;

constexpr std::string_view kMark = ".\\\" Written by `strata manual`.\n";

constexpr std::string_view kIntroduction = R"(.SH DESCRIPTION
.B strata
is for people who run, rent or use GPU clusters.
It sees five layers: node, network, storage, scheduler and ML stack.
It answers each question with a verdict, the evidence for it and the next thing
to do.
What it could not read is listed with the reason, and is not a pass.
.PP
.B strata \-\-version
prints the version and the commit.
)";

constexpr std::string_view kReference = R"(.SH EXIT STATUS
.TP
.B 0
Pass or warn.
.TP
.B 1
Fail, or with \fB\-\-strict\fR a warning.
.TP
.B 2
Wrong usage or unreadable input.
.TP
.B 3
No verdict, because what was asked could not be seen.
.PP
Hooks and health checks use their caller's statuses instead.
.SH ENVIRONMENT
.TP
.B STRATA_CONFIG
The configuration, unless \fB\-\-config\fR names one.
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.IR \(ti/.config/strata/config.yaml ", " /etc/strata/config.yaml
Otherwise the first of these is the configuration.
None is needed.
)";

// Text that roff prints as it is, so that it can be copied into a shell.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      case '^':
        escaped += "\\(ha";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string typed_name(const OutlineEntry& entry) {
  return entry.name.empty() ? "strata" : "strata " + entry.name;
}

std::string page_name(const OutlineEntry& entry) {
  return replace_all(typed_name(entry), " ", "-");
}

std::string item(std::string_view tag, std::string_view text) {
  return fmt::format(".TP\n{}\n{}\n", tag, roff(text));
}

std::string option_item(const Option& option) {
  const std::string value =
      is_flag(option) ? "" : fmt::format(" \\fI{}\\fR", roff(option.value_name));
  return item(fmt::format("\\fB{}\\fR{}", replace_all(roff(option.name), ",", "\\fR, \\fB"), value),
              fmt::format("{}{}", option.help, is_repeatable(option) ? " (repeatable)" : ""));
}

std::string command_sections(const Command& command) {
  std::string synopsis = "[\\fIOPTIONS\\fR]";
  std::string trailing;
  std::string items;
  for (const Option& option : command.options) {
    const std::string_view name = option.value_name.empty() ? option.name : option.value_name;
    if (option.name == "--")
      trailing = fmt::format(" [\\fB\\-\\-\\fR \\fI{}\\fR...]",
                             option.value_name.empty() ? "WORD" : option.value_name);
    if (!is_positional(option)) continue;
    const std::string tag = fmt::format("\\fI{}\\fR", roff(name));
    items += item(tag, option.help);
    // A name in lower case only catches what belongs after "--".
    if (is_upper(option.name[0])) synopsis += " [" + tag + "]";
  }
  for (const Option& option : named_options(command)) items += option_item(option);
  std::string examples;
  for (const std::string_view line : split(command.examples, '\n'))
    examples += roff(line.substr(line.starts_with("  ") ? 2 : 0)) + "\n";
  return fmt::format("{}\n.SH OPTIONS\n{}.SH EXAMPLES\n.nf\n{}.fi\n.SH SEE ALSO\n.BR strata (1)\n",
                     synopsis + trailing, items, examples);
}

std::string group_sections(const OutlineEntry& group, const Outline& outline) {
  const bool is_top = group.name.empty();
  std::string text = fmt::format("\\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n{}.SH COMMANDS\n",
                                 is_top ? kIntroduction : "");
  for (const OutlineEntry& entry : outline) {
    if (entry.command != nullptr && (is_top || entry.is_child_of(group)))
      text += item(fmt::format(".BR {} (1)", roff(page_name(entry))), entry.summary);
  }
  return text.append(is_top ? kReference : ".SH SEE ALSO\n.BR strata (1)\n");
}

std::string page_of(const OutlineEntry& entry, const Outline& outline) {
  const std::string name = roff(page_name(entry));
  return fmt::format(
      "{}.TH {} 1 \"{}\" \"strata {}\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n.SH SYNOPSIS\n.B {}\n{}",
      kMark, upper(name), built_commit_date(), STRATA_VERSION, name, roff(entry.summary),
      typed_name(entry),
      entry.command != nullptr ? command_sections(*entry.command) : group_sections(entry, outline));
}

struct ManualArguments {
  std::vector<std::string> words;
  std::string folder;
  bool force = false;
};

// Writes none if a file of the user's is in the way.
Result<void> save(const Outline& chosen, const Outline& outline, const ManualArguments& given) {
  const auto path_of = [&](const OutlineEntry& entry) {
    return fmt::format("{}/{}.1", given.folder, page_name(entry));
  };
  for (const OutlineEntry& entry : chosen) {
    const std::string path = path_of(entry);
    if (!given.force && holds_data(path) && read_from(path, 0, kMark.size()) != kMark)
      return failure(path + " is not a page that strata wrote; add --force to replace it");
  }
  if (const auto made = make_folder(given.folder); !made)
    return failure(fmt::format("cannot make {}: {}", given.folder, made.error().message));
  for (const OutlineEntry& entry : chosen) {
    if (auto written = write_named_file(path_of(entry), page_of(entry, outline)); !written)
      return written;
  }
  return {};
}

Result<void> run(const ManualArguments& given, const Outline& outline) {
  const std::string name = join(given.words, " ");
  const auto named = std::ranges::find(outline, name, &OutlineEntry::name);
  if (named == outline.end())
    return failure(fmt::format("there is no command \"{}\"; see `strata --help`", name));
  if (given.folder.empty() || given.folder == "-") return print(page_of(*named, outline));
  return save(name.empty() ? outline : Outline{*named}, outline, given);
}

}  // namespace

Command manual_command(const std::vector<Command>& commands) {
  const auto given = std::make_shared<ManualArguments>();
  return {.name = "manual",
          .summary = "Write the manual pages, for man to show",
          .examples =
              "  strata manual job write | man -l -\n"
              "  strata manual --output ~/.local/share/man/man1",
          .options = {{"COMMAND", "", "Whose page; by default it prints strata's, or writes all",
                       &given->words},
                      {"-o,--output", "DIR", "Write the pages there", &given->folder},
                      {"--force", "", "Replace files that strata did not write", &given->force}},
          .run = [given, &commands] {
            return run(*given, outline_of(commands)).map([] { return kExitPass; });
          }};
}

}  // namespace strata
