#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/number.h"
#include "base/text.h"
#include "lint/directives.h"
#include "lint/knowledge.h"

namespace strata {
namespace {

constexpr const char* kWrongSlurmDirective = "scheduler.script.directive-wrong";

struct SbatchOption {
  std::string_view name;
  bool takes_value = false;
  char letter = '\0';
};

const std::vector<SbatchOption>& sbatch_options() {
  static const std::vector<SbatchOption> kOptions = [] {
    std::vector<SbatchOption> options;
    for (const std::string_view word : split_words(lint_knowledge("sbatch_options").text()))
      options.push_back({before(before(word, "/"), "="), contains(word, "="),
                         contains(word, "/") ? word.back() : '\0'});
    return options;
  }();
  return kOptions;
}

// As getopt does, it takes the start of a name that no other shares.
const SbatchOption* long_option(std::string_view name) {
  const auto& options = sbatch_options();
  if (const auto exact = std::ranges::find(options, name, &SbatchOption::name);
      exact != options.end())
    return &*exact;
  const auto starts = [&](const SbatchOption& option) { return option.name.starts_with(name); };
  return std::ranges::count_if(options, starts) == 1 ? &*std::ranges::find_if(options, starts)
                                                     : nullptr;
}

const SbatchOption* misspelt_option(std::string_view name, Span span, Mistakes& mistakes) {
  std::vector<std::string_view> names;
  for (const SbatchOption& option : sbatch_options()) names.push_back(option.name);
  const std::string plain = replace_all(lower(name), "_", "-");
  const std::string_view meant = surely_meant(plain, names);
  const std::string_view near = closest(plain, names);
  const bool ambiguous =
      std::ranges::any_of(names, [&](std::string_view one) { return one.starts_with(plain); });
  Mistake& mistake = mistakes.add(kWrongSlurmDirective, span,
                                  fmt::format("sbatch has no option {}", mistakes.text(span)));
  if (meant.empty()) {
    mistake.warn_if(!ambiguous)
        .advise(fmt::format("{}Correct it, unless your site has added this option.",
                            near.empty() ? "" : fmt::format("Did you mean --{}? ", near)));
    return nullptr;
  }
  mistake.advise(fmt::format("Write --{}.", meant)).fix(span, fmt::format("--{}", meant));
  return long_option(meant);
}

const SbatchOption* option_of(const DirectiveWord& word, std::optional<std::string>& value,
                              Mistakes& mistakes) {
  const std::string_view text = word.text;
  const std::string_view name = before(text.substr(text.starts_with("--") ? 2 : 1), "=");
  if (contains(text, "=")) value = after(text, "=");
  const Span span{word.span.begin, word.span.begin + before(mistakes.text(word.span), "=").size()};
  if (text.starts_with("--"))
    return long_option(name) != nullptr ? long_option(name) : misspelt_option(name, span, mistakes);
  // "-nodes=2" is -n with the value "odes=2".
  if (name.size() > 2 && value &&
      std::ranges::count(sbatch_options(), name, &SbatchOption::name) > 0)
    return misspelt_option(name, span, mistakes);
  const auto found = std::ranges::find(sbatch_options(), text[1], &SbatchOption::letter);
  value = text.size() > 2 ? std::optional(std::string(text.substr(2))) : std::nullopt;
  if (found != sbatch_options().end()) return &*found;
  mistakes.add(kWrongSlurmDirective, word.span, fmt::format("sbatch has no option -{}", text[1]));
  return nullptr;
}

bool is_time(std::string_view value) {
  return is_one_of(lower(value), {"unlimited", "infinite"}) ||
         (std::ranges::count(value, ':') <= 2 &&
          std::ranges::all_of(value, [](char c) { return is_digit(c) || c == ':' || c == '-'; }));
}

// What the value should look like; empty if it does.
std::string_view wanted_form(const Directive& directive) {
  std::string_view value = directive.value;
  const std::string& name = directive.name;
  if (is_one_of(name, {"time", "time-min"}))
    return is_time(value) ? "" : "a time such as 2:00:00 or 1-12";
  const bool numeric = !consume_while(value, is_digit).empty();
  if (is_one_of(name, {"mem", "mem-per-cpu", "mem-per-gpu"}))
    return numeric && (value.empty() || (contains("kmgt", lower(value.substr(0, 1))) &&
                                         is_one_of(lower(value.substr(1)), {"", "b", "ib"})))
               ? ""
               : "a whole number with K, M, G or T";
  if (name == "nodes") return numeric ? "" : "a number";
  if (starts_with_any(name, {"ntasks", "cpus-per-"}))
    return numeric && is_one_of(lower(value), {"", "k"}) ? "" : "a whole number";
  if (name == "gres" && starts_with_any(directive.value, {"gpu=", "gpus:", "gpus="}))
    return "gpu:COUNT or gpu:TYPE:COUNT";
  return "";
}

void check_value(const Directive& directive, Mistakes& mistakes) {
  const std::string_view form = wanted_form(directive);
  const std::string_view value = directive.value;
  // A template's placeholder is filled in before the script is submitted.
  if (has_placeholder(value) && !form.empty()) return;
  if ((contains(value, "$") || value.starts_with("~/")) &&
      !is_one_of(directive.name, {"wrap", "comment"})) {
    mistakes
        .add(kWrongSlurmDirective, directive.span,
             fmt::format(
                 "A directive does not expand shell variables or ~, so --{} is {} as it stands",
                 directive.name, clip(value, 40)))
        .warn_if(form.empty())
        .advise(
            is_one_of(directive.name, {"output", "error"})
                ? "Write the path out; %u, %x and %j stand for the user, the job's name and its id."
                : "Write the value out, or give the option on sbatch's command line.");
  } else if (!form.empty()) {
    mistakes.add(kWrongSlurmDirective, directive.span,
                 fmt::format("--{} takes {}, not \"{}\"", directive.name, form, clip(value, 40)));
  }
}

// Takes the value from the words that follow the option at `i`, and moves `i` past them.
std::optional<std::string> following_value(const DirectiveLine& words, std::size_t& i,
                                           bool has_equals, Mistakes& mistakes) {
  if (i + 1 == words.size()) return std::nullopt;
  const Span option = words[i].span;
  std::string value = words[++i].text;
  if (!has_equals && !value.starts_with('=')) return value;
  const bool is_long = mistakes.text(option).starts_with("--");
  std::size_t start = words[i].span.begin + (has_equals ? 0 : 1);
  if (!has_equals) value.erase(0, 1);
  if (value.empty() && i + 1 < words.size()) {
    value = words[++i].text;
    start = words[i].span.begin;
  }
  const Span gap{option.end - (has_equals ? 1 : 0), start};
  mistakes.add(kWrongSlurmDirective, gap, "Spaces around = make the value a word of its own")
      .advise("Remove them.")
      .fix(gap, is_long ? "=" : " ");
  return value;
}

void read_sbatch_line(const DirectiveLine& words, std::vector<Directive>& directives,
                      Mistakes& mistakes) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const DirectiveWord& word = words[i];
    if (is_one_of(lower(word.text), {"hetjob", "packjob"})) {
      directives.push_back({"hetjob"});
      continue;
    }
    if (word.text.size() < 2 || word.text[0] != '-') {
      if (has_placeholder(word.text) ||
          contains(mistakes.text({words[0].span.begin, word.span.end}), "\xE2\x80"))
        return;
      mistakes
          .add(kWrongSlurmDirective, word.span,
               fmt::format("\"{}\" is neither an option nor the value of one", clip(word.text, 40)))
          .advise(
              "Start an option with --, quote a value that has spaces, or start a comment with #.");
      return;
    }
    std::optional<std::string> value;
    const SbatchOption* option = option_of(word, value, mistakes);
    if (option == nullptr) {
      directives.push_back({"unknown", word.text, word.span});
      return;
    }
    if (option->takes_value && (!value || word.text.ends_with('='))) {
      const auto next = following_value(words, i, value.has_value(), mistakes);
      if (!next && !value)
        mistakes.add(kWrongSlurmDirective, word.span,
                     fmt::format("--{} needs a value", option->name));
      value = next;
    }
    directives.push_back(
        {std::string(option->name), value.value_or(""), {word.span.begin, words[i].span.end}});
    if (value) check_value(directives.back(), mistakes);
  }
}

}  // namespace

std::vector<Directive> read_sbatch_options(const std::vector<DirectiveLine>& lines,
                                           Mistakes& mistakes) {
  std::vector<Directive> directives;
  for (const DirectiveLine& line : lines) read_sbatch_line(line, directives, mistakes);
  std::set<std::string> memories;
  for (const Directive& one : directives) {
    if (one.name == "hetjob") memories.clear();
    if (is_one_of(one.name, {"mem", "mem-per-cpu", "mem-per-gpu"}) &&
        memories.insert(one.name).second && memories.size() > 1)
      mistakes
          .add(kWrongSlurmDirective, one.span,
               "sbatch takes only one of --mem, --mem-per-cpu and --mem-per-gpu")
          .advise("Remove one.");
  }
  return directives;
}

std::string sbatch_option_name(std::string_view word) {
  if (consume(word, "--") || word.size() < 2) return std::string(before(word, "="));
  const auto found = std::ranges::find(sbatch_options(), word[1], &SbatchOption::letter);
  return std::string(found == sbatch_options().end() ? word : found->name);
}

}  // namespace strata
