#include "cli/stray_option.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/outline.h"

namespace strata {
namespace {

// What is nearly the same thing in different commands.
constexpr std::array<std::string_view, 10> kAlike = {
    "--gpu --gpu-type",       "--selector --node-pool",
    "--for --scheduler --as", "--baseline --compare",
    "--output --save",        "--price --rental-price",
    "--profile --gpu --from", "--state-dir --socket --agent-socket",
    "-n --namespace",         "--nodes --nodelist"};

std::string_view meant_by(std::string_view typed, const std::vector<std::string_view>& known) {
  for (const std::string_view alike : kAlike) {
    const auto names = split_words(alike);
    const auto other = std::ranges::find_first_of(names, known);
    if (std::ranges::count(names, typed) > 0 && other != names.end()) return *other;
  }
  return typed.starts_with("--") ? surely_meant(typed, known) : "";
}

}  // namespace

std::string stray_option_in(std::span<char*> words, const Command& command) {
  std::vector<std::string_view> known;
  for (const Option& option : named_options(command)) {
    for (const std::string_view spelling : split(option.name, ',')) known.push_back(spelling);
  }
  const bool passes_on = command.name.starts_with("deploy ") &&
                         std::ranges::count(command.options, "--", &Option::name) > 0;
  for (const std::string_view word : words) {
    if (word == "--") break;
    const std::string_view typed = word.starts_with("--") ? before(word, "=") : word.substr(0, 2);
    const bool is_option = typed.size() > 1 && typed[0] == '-' && !is_digit(typed[1]);
    if (!is_option || std::ranges::count(known, typed) > 0) continue;
    const std::string_view meant = meant_by(typed, known);
    return fmt::format("{} has no option {}; {}", command.name, typed,
                       !meant.empty() ? fmt::format("did you mean {}?", meant)
                       : passes_on    ? "those for strata on the nodes go last, after --"
                                      : fmt::format("see `strata {} --help`", command.name));
  }
  return "";
}

}  // namespace strata
