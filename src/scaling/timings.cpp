#include "scaling/timings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/csv.h"
#include "base/encoding.h"
#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "base/utf8.h"
#include "catalog/fields.h"
#include "lint/lint.h"

namespace strata {
namespace {

constexpr std::size_t kMostPoints = 2000;
constexpr std::size_t kMostKinds = 50;

struct Row {
  std::size_t line = 0;
  std::vector<std::string> cells;
};

struct Sheet {
  char delimiter = ',';
  std::vector<std::string> columns;
  std::vector<Row> rows;
  double unit_seconds = 1;  // Of a bare number in the column of times.

  std::string_view cell(const Row& row, std::string_view column) const {
    const auto place =
        static_cast<std::size_t>(std::ranges::find(columns, column) - columns.begin());
    return place < std::min(columns.size(), row.cells.size()) ? std::string_view(row.cells[place])
                                                              : "";
  }
};

std::vector<std::string> cells_of(std::string_view line, char delimiter) {
  std::vector<std::string> cells = split_csv(line, delimiter);
  if (delimiter == ' ') std::erase(cells, "");
  for (std::string& cell : cells) cell = trim(printable(cell));
  return cells;
}

// The seconds in the unit of a column such as "time_(min)"; empty if it holds no times.
std::optional<double> time_unit_of(std::string name) {
  std::erase_if(name, [](char c) { return !is_alpha(c); });
  std::string_view unit = name;
  const bool has_stem = std::ranges::any_of(std::array{"time", "elapsed", "runtime", "walltime"},
                                            [&](const char* stem) { return consume(unit, stem); });
  if (unit == "seconds" || (has_stem && is_one_of(unit, {"", "s", "sec"}))) return 1;
  if (unit == "minutes" || (has_stem && unit == "min")) return 60;
  if (unit == "hours" || (has_stem && unit == "h")) return 3600;
  return std::nullopt;
}

// "Time (s)" is "seconds", and "GPUs per node" is "gpus_per_node".
std::vector<std::string> names_of(std::vector<std::string> cells, double& unit_seconds) {
  for (std::string& name : cells) {
    name = replace_all(
        replace_all(lower(trim(name.starts_with('#') ? name.substr(1) : name)), " ", "_"), "-",
        "_");
    if (is_one_of(name, {"nnodes", "node_count"})) name = "nodes";
  }
  if (std::ranges::count(cells, "seconds") > 0) return cells;
  for (std::string& name : cells) {
    const auto unit = time_unit_of(name);
    if (!unit) continue;
    unit_seconds = *unit;
    name = "seconds";
    break;
  }
  return cells;
}

// A quoted cell may hold line breaks.
std::vector<std::pair<std::size_t, std::string>> records_of(std::string_view text) {
  std::vector<std::pair<std::size_t, std::string>> records;
  std::size_t number = 0;
  bool is_open = false;
  for (const std::string_view line : split(text, '\n')) {
    if (++number; !is_open) records.emplace_back(number, "");
    std::string& record = records.back().second;
    record.append(is_open ? " " : "").append(line);
    const bool may_open = line.starts_with('"') || contains_any(line, {",\"", ";\"", "\t\""});
    if (std::ranges::count(line, '"') % 2 == 1) is_open = !is_open && may_open;
  }
  if (is_open) records.back().second = "\"";
  return records;
}

Result<void> take_header(std::size_t line, std::string_view record, Sheet& sheet) {
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    double unit_seconds = 1;
    const std::vector<std::string> names = names_of(cells_of(record, delimiter), unit_seconds);
    std::vector<std::string> lacking = {"kind", "nodes", "seconds"};
    std::erase_if(lacking,
                  [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
    if (lacking.size() == 1 && delimiter != ' ')
      return failure(
          fmt::format(R"({}: there is no column "{}"; the table needs kind, nodes and seconds)",
                      line, lacking[0]));
    if (!lacking.empty()) continue;
    for (const std::string& name : names) {
      if (!name.empty() && std::ranges::count(names, name) > 1)
        return failure(fmt::format(R"({}: two columns are named "{}")", line, name));
    }
    sheet = {delimiter, names, {}, unit_seconds};
    break;
  }
  return {};
}

Result<Sheet> sheet_of(std::string_view text) {
  Sheet sheet;
  for (const auto& [line, record] : records_of(text)) {
    if (record == "\"") return failure(fmt::format("{}: a quote is opened and never closed", line));
    if (sheet.columns.empty()) {
      if (const auto taken = take_header(line, record, sheet); !taken) return pass_on(taken);
      continue;
    }
    std::vector<std::string> cells = cells_of(record, sheet.delimiter);
    if (double unit = 1; starts_with_any(trim(record), {"#", "```"}) ||
                         names_of(cells, unit) == sheet.columns ||
                         join(cells, "").find_first_not_of("-:") == std::string::npos)
      continue;
    while (cells.back().empty() && cells.size() > sheet.columns.size()) cells.pop_back();
    if (cells.size() > sheet.columns.size())
      return failure(fmt::format(
          "{}: the row has {} cells and the header {}{}", line, cells.size(), sheet.columns.size(),
          sheet.delimiter == ',' ? "; quote a number with a decimal comma" : ""));
    sheet.rows.push_back({line, std::move(cells)});
  }
  if (sheet.columns.empty()) return failure("1: no line names the columns kind, nodes and seconds");
  if (sheet.rows.empty()) return failure("1: the table has no rows");
  return sheet;
}

// Whether every `mark` in the number could part thousands, as in "9,600" or "1.250.000,5".
bool may_group(std::string_view cell, char mark) {
  const auto groups = split(before(before(cell, mark == ',' ? "." : ","), " "), mark);
  return groups.size() > 1 && !groups[0].empty() && groups[0].size() <= 3 && groups[0][0] != '0' &&
         std::ranges::all_of(std::span(groups), [&](const std::string_view& group) {
           return parse_integer(group) && (&group == groups.data() || group.size() == 3);
         });
}

// "9,600" alone may be either, so the column's other cells decide, and then the delimiter. 0 if
// both marks are decimal, as where several people typed.
Result<char> grouping_mark(const Sheet& sheet, std::string_view column) {
  std::set<char> decimal;
  const Row* doubtful = nullptr;
  bool has_plain = false;
  for (const Row& row : sheet.rows) {
    const std::string_view cell = sheet.cell(row, column);
    const std::size_t last = cell.find_last_of(".,");
    has_plain = has_plain || parse_integer(cell);
    if (last == std::string_view::npos) continue;
    if (!may_group(cell, cell[last]) || cell[cell.find_first_of(".,")] != cell[last]) {
      decimal.insert(cell[last]);
    } else if (sheet.delimiter == (cell[last] == '.' ? ';' : '\t')) {
      doubtful = &row;
    }
  }
  if (!decimal.empty()) return decimal.size() == 2 ? '\0' : decimal.contains(',') ? '.' : ',';
  if (doubtful != nullptr && has_plain)
    return failure(fmt::format(
        "{}: \"{}\" may have thousands or decimals; write it without a mark between thousands",
        doubtful->line, sheet.cell(*doubtful, column)));
  return sheet.delimiter == ',' ? ',' : '\0';
}

std::string plain_number(std::string_view cell, char grouping) {
  std::string text(cell);
  if (grouping != '\0' && may_group(text, grouping)) std::erase(text, grouping);
  for (const char* space : {"\u00A0", "\u202F", "\u2019", "'", " "})
    text = replace_all(text, space, "");
  return replace_all(text, ",", ".");
}

std::optional<double> seconds_in(const std::string& text) {
  if (const auto seconds =
          seconds_in_clock_time(text.ends_with('s') ? text.substr(0, text.size() - 1) : text))
    return seconds;
  const auto seconds = std::ranges::any_of(text, is_alpha) ? parse_time_limit(text) : std::nullopt;
  return seconds ? std::optional<double>(*seconds) : std::nullopt;
}

bool means_failure(std::string_view cell) {
  const std::string word = lower(cell);
  return is_one_of(word, {"", "-", "x", "na", "n/a", "#n/a", "nan", "dnf", "oom", "false", "no"}) ||
         contains_any(word, {"fail", "crash", "error", "time", "cancel", "kill", "memory",
                             "preempt", "dead", "running", "pending", "suspend", "requeue"});
}

// Columns that tell repeats apart, or follow from the others, choose no way to run.
bool is_parameter(std::string_view name) {
  constexpr std::string_view kOthers =
      " kind nodes seconds status state exit_code exitcode repeat repetition rep run runs trial try"
      " attempt id job jobid job_id date time start end timestamp host hosts nodelist note notes"
      " comment comments remark remarks speedup speed_up efficiency spread cost joules "
      "energy_joules"
      " wh kwh energy_wh energy_kwh node_hours gpu_hours core_hours ";
  constexpr std::string_view kMeasures =
      " max peak avg mean rss maxrss used util utilization utilisation loss accuracy resolution"
      " throughput speed tflops watts power temperature wait ";
  const auto is_measure = [&](std::string_view word) {
    return contains(kMeasures, fmt::format(" {} ", word));
  };
  return !name.empty() && !contains(kOthers, fmt::format(" {} ", name)) &&
         std::ranges::none_of(split(name, '_'), is_measure);
}

std::optional<bool> is_gpu_kind(std::string_view kind) {
  const std::string name = lower(kind);
  if (contains_any(name, {"nogpu", "no gpu", "no-gpu", "no_gpu", "without gpu"})) return false;
  if (contains_any(name, {"gpu", "mps", "cuda", "rocm", "a100", "v100", "p100", "h100", "h200",
                          "b200", "l40", "a40", "rtx", "mi2", "mi3"}))
    return true;
  return contains(name, "cpu") ? std::optional(false) : std::nullopt;
}

// "**gpu**" and "gpu." are "gpu".
std::string_view without_marks(std::string_view name) {
  const auto is_mark = [](char c) { return contains("*`.:", {&c, 1}); };
  consume_while(name, is_mark);
  name.remove_suffix(tail_while(name, is_mark).size());
  return name;
}

class RowReader {
 public:
  explicit RowReader(const Sheet& sheet) : sheet_(sheet) {}

  Result<std::vector<Point>> read() {
    for (const std::string& column : sheet_.columns) {
      if (column != "seconds" && !contains_any(column, {"joules", "wh"})) continue;
      const auto mark = grouping_mark(sheet_, column);
      if (!mark) return pass_on(mark);
      grouping_[column] = *mark;
    }
    for (const Row& row : sheet_.rows) {
      if (const auto added = add(row); !added)
        return failure(fmt::format("{}: {}", row.line, added.error().message));
    }
    return std::move(points_);
  }

 private:
  std::optional<double> number(const Row& row, const std::string& column, double times = 1) {
    const auto value = parse_number(plain_number(sheet_.cell(row, column), grouping_[column]));
    return value >= 0 && value < 1e18 ? std::optional(*value * times) : std::nullopt;
  }

  Result<TimedRun> run_of(const Row& row) {
    const std::string_view cell = sheet_.cell(row, "seconds");
    const std::string plain = plain_number(cell, grouping_["seconds"]);
    const auto bare = parse_number(plain);
    const auto seconds = bare > 0 && bare < 1e9 ? *bare * sheet_.unit_seconds : seconds_in(plain);
    if (std::ranges::find(sheet_.columns, "seconds") - sheet_.columns.begin() >=
        std::ssize(row.cells))
      return failure("the row ends before its seconds");
    if (!seconds && !means_failure(cell))
      return failure(
          fmt::format(R"(seconds takes a time such as 390.5 or 0:06:30, or "failed", not "{}")",
                      clip(cell, 40)));
    TimedRun run{.state = TimedRun::State::failed,
                 .reason = fmt::format("line {} gives no time", row.line)};
    for (const char* column : {"status", "state", "exit_code", "exitcode"}) {
      const std::string_view said = sheet_.cell(row, column);
      const bool is_code = std::string_view(column).starts_with("exit");
      if (said.empty() || (is_code ? is_one_of(said, {"0", "0:0"}) : !means_failure(said)))
        continue;
      run.reason = fmt::format("line {} says {} {}", row.line, column, clip(said, 40));
      return run;
    }
    for (const char* column : {"note", "notes", "comment", "comments", "remark", "remarks"}) {
      const std::string_view said = sheet_.cell(row, column);
      if (!starts_with_any(lower(said), {"crash", "fail", "oom", "out of memory", "killed",
                                         "timeout", "timed out"}))
        continue;
      run.reason = fmt::format("line {} says {}", row.line, clip(said, 40));
      return run;
    }
    if (!seconds || *seconds < 1e-6) return run;
    run = {.state = TimedRun::State::succeeded, .seconds = seconds};
    for (const auto& [column, joules] : {std::pair{"joules", 1.0},
                                         {"energy_joules", 1},
                                         {"wh", 3.6e3},
                                         {"energy_wh", 3.6e3},
                                         {"kwh", 3.6e6},
                                         {"energy_kwh", 3.6e6}}) {
      if (!run.joules) run.joules = number(row, column, joules);
    }
    return run;
  }

  Result<void> add(const Row& row) {
    const std::string_view kind = without_marks(sheet_.cell(row, "kind"));
    if (is_one_of(lower(kind), {"total", "sum", "average", "mean"})) return {};
    // A spreadsheet saves a merged cell only in its first row.
    if (!kind.empty()) kind_ = spellings_.try_emplace(lower(kind), clip(kind, 60)).first->second;
    if (kind_.empty()) return failure("the kind is empty");
    const double nodes = number(row, "nodes").value_or(0);
    if (nodes < 1 || nodes > 1e6 || nodes != std::floor(nodes))
      return failure(fmt::format("nodes takes a whole number from 1, not \"{}\"",
                                 clip(sheet_.cell(row, "nodes"), 40)));
    const auto run = run_of(row);
    if (!run) return pass_on(run);
    Point point{.kind = kind_,
                .nodes = static_cast<int>(nodes),
                .uses_gpus = is_gpu_kind(kind_),
                .gpus = number(row, "gpus"),
                .cores = number(row, "cores")};
    if (!point.gpus) point.gpus = number(row, "gpus_per_node", nodes);
    if (!point.cores) point.cores = number(row, "cores_per_node", nodes);
    if (point.gpus && point.uses_gpus != false) point.uses_gpus = point.gpus > 0;
    for (const std::string& column : sheet_.columns) {
      if (is_parameter(column) && !sheet_.cell(row, column).empty())
        point.parameters[column] = clip(sheet_.cell(row, column), 100);
    }
    const auto known =
        std::ranges::find_if(points_, [&](const Point& one) { return one.is_same(point); });
    (known == points_.end() ? points_.emplace_back(std::move(point)) : *known).runs.push_back(*run);
    if (points_.size() <= kMostPoints && spellings_.size() <= kMostKinds) return {};
    return failure(fmt::format("the table is past the limit of {} points or {} kinds", kMostPoints,
                               kMostKinds));
  }

  const Sheet& sheet_;
  std::map<std::string, char> grouping_;          // By column.
  std::map<std::string, std::string> spellings_;  // Of each kind, the first.
  std::string kind_;
  std::vector<Point> points_;
};

}  // namespace

Result<std::vector<Point>> parse_timings(std::string_view path, std::string_view bytes) {
  const std::string text = as_unix_text(bytes);
  if (text.starts_with("PK\x03\x04") || looks_binary(std::string_view(text).substr(0, 4096)))
    return failure(fmt::format("{}: it is not text; save a spreadsheet as CSV", path));
  return naming(
      path, sheet_of(text).and_then([](const Sheet& sheet) { return RowReader(sheet).read(); }));
}

}  // namespace strata
