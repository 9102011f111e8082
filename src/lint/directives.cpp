#include "lint/directives.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "lint/typography.h"

namespace strata {
namespace {

constexpr const char* kIgnoredDirective = "scheduler.script.directive-ignored";
constexpr std::size_t kMostDirectives = 2000;

// As sbatch reads them: quotes join, and "#" starts a comment.
DirectiveLine words_of(Span line, const Mistakes& mistakes) {
  DirectiveLine words;
  char quote = '\0';
  bool open = false;
  for (std::size_t at = line.begin; at < line.end; ++at) {
    const char c = mistakes.text()[at];
    const bool no_break = mistakes.text({at, line.end}).starts_with("\u00A0");
    if (quote == '\0' && c == '#') break;
    if (quote == '\0' && (is_blank(c) || no_break)) {
      open = false;
      at += no_break ? 1 : 0;
      continue;
    }
    if (!std::exchange(open, true)) words.push_back({"", {at, at}});
    words.back().span.end = at + 1;
    if (quote == '\0' ? c == '"' || c == '\'' : c == quote) {
      quote = quote == '\0' ? c : '\0';
    } else {
      words.back().text += c;
    }
  }
  return words;
}

void check_directive_typography(Span line, DirectiveLine& words, bool slurm, Mistakes& mistakes) {
  for (std::size_t at = line.begin; !words.empty() && at < words.back().span.end; ++at)
    check_bare_character(at, mistakes);
  for (DirectiveWord& word : words) {
    const std::size_t dashes = typographic_dashes(word.text);
    if (dashes == 0) continue;
    const std::string meant =
        slurm && word.text.size() > dashes + 1 && is_alpha(word.text[dashes + 1]) ? "--" : "-";
    report_dash({word.span.begin, word.span.begin + dashes}, word.text.substr(dashes), meant, true,
                mistakes);
    word.text.replace(0, dashes, meant);
  }
}

// "#SBATH -N 2" and "#sbatch -N 2", but not "##SBATCH" or "# SBATCH", with which people switch a
// directive off.
bool misspells(std::string_view line, std::string_view prefix) {
  const std::string word = upper(consume_word(line));
  if (!trim(line).starts_with('-') || word.starts_with("##") ||
      word == "#!" + std::string(prefix.substr(1)))
    return false;
  return word == prefix.substr(1) ? prefix == "#SBATCH" && line.data()[-1] == 'H'
                                  : word.size() > 3 && !surely_meant(word, {prefix}).empty();
}

class DirectiveFinder {
 public:
  DirectiveFinder(std::string_view prefix, const std::vector<std::size_t>* comments,
                  Mistakes& mistakes)
      : prefix_(prefix), comments_(comments), mistakes_(mistakes) {}

  std::vector<DirectiveLine> find() {
    std::vector<DirectiveLine> lines;
    std::size_t count = 0;
    for (std::size_t number = 1; number <= mistakes_.lines(); ++number) {
      const Span line = mistakes_.line(number);
      std::string_view text = mistakes_.text(line);
      const std::size_t start = line.begin + consume_while(text, is_blank).size();
      const std::size_t length = prefix_length(text, start);
      if (length == 0) {
        if (!text.empty() && text[0] != '#' && !first_command_) first_command_ = line.begin;
        if (!first_command_ && number == 1) header_end_ = line.end + 1;
        continue;
      }
      if (++count > kMostDirectives) {
        give_up_at(number);
        break;
      }
      const Span rest{start + length, line.end};
      DirectiveLine words = words_of(rest, mistakes_);
      if (first_command_ &&
          (words.empty() || (words[0].text[0] != '-' && typographic_dashes(words[0].text) == 0)))
        continue;
      check_directive_typography(rest, words, prefix_ == "#SBATCH", mistakes_);
      const std::string option = option_of(words);
      const bool repeats = !options_.insert(option).second;
      if (first_command_ && repeats) {
        mistakes_
            .add(kIgnoredDirective, {start, rest.begin},
                 "This directive is ignored, and the one of its kind above counts")
            .warn_if(true)
            .advise("Remove it, or change the one above.");
        continue;
      }
      check_place(line, {start, rest.begin});
      lines.push_back(std::move(words));
    }
    return lines;
  }

 private:
  void give_up_at(std::size_t line) {
    mistakes_.blind = true;
    mistakes_.skipped.push_back(
        {fmt::format("{}:{}", mistakes_.path(), line),
         fmt::format("directives past the limit of {} are not read", kMostDirectives)});
  }

  // 0 for a line that is no directive. One in a here-document is some other job's.
  std::size_t prefix_length(std::string_view text, std::size_t start) const {
    if (first_command_ && (comments_ == nullptr || !std::ranges::binary_search(*comments_, start)))
      return 0;
    if (text.starts_with(prefix_) &&
        (text.size() == prefix_.size() || !is_alpha(text[prefix_.size()])))
      return prefix_.size();
    return misspells(text, prefix_) ? consume_word(text).size() : 0;
  }

  // What a line's first option sets.
  std::string option_of(const DirectiveLine& words) const {
    if (words.empty()) return "";
    if (prefix_ == "#SBATCH") return sbatch_option_name(words[0].text);
    return words[0].text +
           std::string(words[0].text == "-l" && words.size() > 1 ? before(words[1].text, "=") : "");
  }

  void check_place(Span line, Span written) {
    if (first_command_) {
      Mistake& mistake = mistakes_.add(
          kIgnoredDirective, written,
          fmt::format("This directive is ignored, because it follows the command on line {}",
                      mistakes_.line_of(*first_command_)));
      mistake.advise("Move it above that command.");
      // One in a branch, or after the end, may not be meant for every run.
      if (written.begin > line.begin ||
          contains_any(mistakes_.text({0, line.begin}), {"\nexit", "\nif ", "\ncase "}))
        return;
      mistake.fix(mistakes_.whole_line(line.begin), "")
          .fix({header_end_, header_end_},
               fmt::format("{}{}\n", prefix_, mistakes_.text({written.end, line.end})));
      return;
    }
    header_end_ = line.end + 1;
    if (mistakes_.text(written) != prefix_) {
      mistakes_
          .add(kIgnoredDirective, written,
               fmt::format("This is no directive, because it starts with {}",
                           mistakes_.text(written)))
          .advise(fmt::format("Write {}.", prefix_))
          .fix({line.begin, written.end}, std::string(prefix_));
    } else if (written.begin > line.begin && prefix_ == "#SBATCH") {
      mistakes_.add(kIgnoredDirective, written, "This directive is ignored, because it is indented")
          .advise("Start the line with it.")
          .fix({line.begin, written.begin}, "");
    }
  }

  std::string_view prefix_;
  const std::vector<std::size_t>* comments_;
  Mistakes& mistakes_;
  std::optional<std::size_t> first_command_;
  std::size_t header_end_ = 0;
  std::set<std::string> options_;
};

}  // namespace

bool has_placeholder(std::string_view text) {
  return contains_any(replace_all(text, "${", ""), {"XXX", "{", "<"}) ||
         std::ranges::count(text, '@') > 1;
}

std::vector<DirectiveLine> find_directives(std::string_view prefix,
                                           const std::vector<std::size_t>* comments,
                                           Mistakes& mistakes) {
  return DirectiveFinder(prefix, comments, mistakes).find();
}

}  // namespace strata
