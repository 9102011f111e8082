#include "lint/lint.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/encoding.h"
#include "base/number.h"
#include "base/text.h"
#include "launch/description.h"
#include "lint/gonka_config.h"
#include "lint/manifest.h"
#include "lint/script.h"

namespace strata {
namespace {

constexpr int kMostRounds = 200;

bool is_script(std::string_view text) {
  const auto lines = split(text, '\n');
  const auto directive = [](std::string_view line) {
    return starts_with_any(line, {"#!", "#SBATCH", "#PBS"});
  };
  const auto object = [](std::string_view line) {
    return starts_with_any(trim(line), {"apiVersion", "kind:", "\"kind\"", "{"});
  };
  const auto first_object = std::ranges::find_if(lines, object);
  return std::any_of(lines.begin(), first_object, directive) ||
         (first_object == lines.end() &&
          contains_any(text, {"#SBATCH", "#PBS", "srun ", "mpirun ", "torchrun "}) &&
          !is_description(text));
}

void check_encoding(std::string_view bytes, Mistakes& mistakes) {
  const char* rule = "scheduler.script.not-a-script";
  const std::size_t carriage = bytes.find('\r');
  if (ByteStream stream = ByteStream::of(bytes); utf16_decoder_for(stream)) {
    mistakes.add(rule, {}, "The file is in UTF-16").advise("Save it as UTF-8.").fix({}, "");
  } else if (carriage != std::string_view::npos &&
             (contains(bytes, "\r\n") || !contains(bytes, "\n"))) {
    const std::size_t end =
        mistakes
            .line(1 + static_cast<std::size_t>(std::ranges::count(bytes.substr(0, carriage), '\n')))
            .end;
    mistakes
        .add(rule, {end, end},
             "Lines end in a carriage return (CRLF), which the scheduler or the shell refuses")
        .advise("Save it with Unix line ends.")
        .fix({}, "");
  }
  if (bytes.starts_with("\xEF\xBB\xBF"))
    mistakes.add(rule, {0, 1}, "A byte-order mark stands before the first line")
        .advise("Save it without one.")
        .fix({}, "");
}

// The fence of a Markdown page. Returns whether there was one.
bool check_fence(Mistakes& mistakes) {
  if (!mistakes.text().starts_with("```")) return false;
  Mistake& mistake = mistakes
                         .add("scheduler.script.typography", mistakes.line(1),
                              "A Markdown fence was pasted with the text")
                         .advise("Remove the lines of ```.");
  for (std::size_t number = 1; number <= mistakes.lines(); ++number) {
    if (const Span line = mistakes.line(number); mistakes.text(line).starts_with("```"))
      mistake.fix(mistakes.whole_line(line.begin), "");
  }
  return true;
}

Result<Linted> find_mistakes(std::string_view bytes, const LintOptions& options,
                             Mistakes& mistakes) {
  const std::string& path = mistakes.path();
  const std::string_view text = mistakes.text();
  if (trim(text).empty() || looks_binary(text.substr(0, 4096)))
    return failure(
        fmt::format("{}: {}", path, trim(text).empty() ? "the file is empty" : "this is not text"));
  Linted linted{.path = path, .scheduler = "kubernetes", .profile = options.profile};
  const bool fenced = check_fence(mistakes);
  if (is_node_config(path, text)) {
    linted.scheduler = "gonka";
    if (const auto read = lint_node_config(options, mistakes); !read) return pass_on(read);
    if (bytes.starts_with("\xEF\xBB\xBF") || contains(bytes, std::string_view("\0", 1)))
      mistakes.add("ml.gonka.config-field", {0, 1}, "Gonka reads no byte-order mark and no UTF-16")
          .advise("Save it as plain UTF-8.")
          .fix({}, "");
  } else if (is_script(text)) {
    check_encoding(bytes, mistakes);
    linted.scheduler = fenced ? "" : lint_script(options, mistakes);
  } else if (is_description(text)) {
    return failure(
        fmt::format("{0}: this is a job description; `strata job write {0}` checks it", path));
  } else if (auto profile = lint_manifests(options, mistakes)) {
    linted.profile = std::move(*profile);
  } else {
    return pass_on(profile);
  }
  return linted;
}

// A manifest's fixes depend on each other's indentation, so they are made one at a time.
std::string with_fixes(const Mistakes& mistakes, bool one_only) {
  std::vector<Edit> edits;
  for (const Mistake& mistake : mistakes.found) {
    const auto clashes = [&](const Edit& edit) {
      return std::ranges::any_of(edits, [&](const Edit& other) {
        return edit.span.begin < other.span.end && other.span.begin < edit.span.end;
      });
    };
    if (std::ranges::none_of(mistake.edits, clashes))
      edits.insert(edits.end(), mistake.edits.begin(), mistake.edits.end());
    if (one_only && !edits.empty()) break;
  }
  std::ranges::stable_sort(
      edits, {}, [](const Edit& edit) { return std::pair(edit.span.begin, edit.span.end); });
  std::string text;
  std::size_t at = 0;
  for (const Edit& edit : edits) {
    text.append(mistakes.text({at, std::max(at, edit.span.begin)})).append(edit.text);
    at = std::max(at, edit.span.end);
  }
  return text.append(mistakes.text().substr(at));
}

}  // namespace

Result<Linted> lint(const std::string& path, std::string_view bytes, const LintOptions& options) {
  Mistakes mistakes(path, as_unix_text(bytes), options.catalog);
  auto linted = find_mistakes(bytes, options, mistakes);
  if (!linted) return linted;
  std::ranges::stable_sort(mistakes.found, {}, [](const Mistake& one) {
    return std::pair(-static_cast<int>(one.finding.severity), one.span.begin);
  });
  for (Mistake& mistake : mistakes.found) linted->findings.push_back(std::move(mistake.finding));
  linted->skipped = std::move(mistakes.skipped);
  linted->blind = mistakes.blind;
  return linted;
}

Result<std::string> fixed(const std::string& path, std::string_view bytes,
                          const LintOptions& options) {
  std::string text = as_unix_text(bytes);
  std::string readable;
  for (int round = 0; round < kMostRounds && text != readable; ++round) {
    Mistakes mistakes(path, text, options.catalog);
    const auto linted = find_mistakes(text, options, mistakes);
    if (!linted && round == 0) return pass_on(linted);
    if (!linted) break;
    readable = std::exchange(text, with_fixes(mistakes, linted->scheduler == "kubernetes"));
  }
  return readable;
}

Report lint_report(const std::vector<Linted>& files, const std::vector<Skipped>& unread) {
  Report report{.command = "job lint",
                .main_table = Table{.columns = {"file", "line", "column", "rule", "severity",
                                                "summary", "action"}},
                .skipped = unread};
  Value listed = Value::Array{};
  for (const Linted& file : files) {
    report.findings.insert(report.findings.end(), file.findings.begin(), file.findings.end());
    report.skipped.insert(report.skipped.end(), file.skipped.begin(), file.skipped.end());
    listed.append(Value::Object{{"path", file.path},
                                {"scheduler", Value::or_null(file.scheduler)},
                                {"profile", file.profile ? Value(file.profile->name) : Value()},
                                {"findings", file.findings.size()}});
  }
  std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  report.result.add("files", listed);
  for (const Finding& one : report.findings) {
    const Citation& at = one.evidence.front();
    report.main_table->rows.push_back(
        {at.source, std::to_string(at.line), std::to_string(at.column), one.rule,
         std::string(name_of(one.severity)), one.summary, one.action});
  }
  report.verdict = verdict_of(report.findings);
  if (report.verdict != Verdict::fail &&
      (!unread.empty() || std::ranges::any_of(files, &Linted::blind)))
    report.verdict = Verdict::unknown;
  std::vector<std::string> counts;
  for (const auto& [severity, noun] :
       {std::pair{Severity::fail, "mistake"}, {Severity::warn, "warning"}}) {
    if (const auto count = std::ranges::count(report.findings, severity, &Finding::severity);
        count > 0)
      counts.push_back(counted(count, noun));
  }
  const std::string where = files.size() == 1 ? files[0].path : counted(files.size(), "file");
  report.headline =
      counts.empty()
          ? fmt::format("No mistake found in {}{}",
                        report.verdict == Verdict::unknown ? "what could be read of " : "", where)
          : fmt::format("{} in {}", join(counts, " and "), where);
  return report;
}

}  // namespace strata
