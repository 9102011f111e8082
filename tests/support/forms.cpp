#include "support/forms.h"

#include <fmt/core.h>

#include <set>

#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"
#include "support/reading.h"

namespace strata {
namespace {

auto around_lines(const std::string& lead, const std::string& tail = "") {
  return [=](const std::string& text) {
    auto lines = split(text, '\n');
    if (lines.back().empty()) lines.pop_back();
    std::string changed;
    for (const std::string_view line : lines)
      changed.append(lead).append(line).append(tail).append("\n");
    return changed;
  };
}

auto above(const std::string& lead) {
  return [=](const std::string& text) { return lead + text; };
}

auto as_utf16(const std::string& mark, bool big_endian) {
  return [=](const std::string& text) {
    std::string changed = mark;
    for (std::string_view rest = text; !rest.empty();) {
      const auto [code, bytes] = first_character(rest);
      const char32_t unit = bytes > 0 && code < 0x10000 ? code : 0xFFFD;
      changed += static_cast<char>(big_endian ? unit >> 8U : unit);
      changed += static_cast<char>(big_endian ? unit : unit >> 8U);
      rest.remove_prefix(std::max<std::size_t>(bytes, 1));
    }
    return changed;
  };
}

}  // namespace

const std::vector<Form>& input_forms() {
  static const std::vector<Form> kForms = {
      {"CRLF", around_lines("", "\r")},
      {"CR", [](const std::string& text) { return replace_all(text, "\n", "\r"); }},
      {"byte-order mark", above("\xEF\xBB\xBF")},
      {"UTF-16 LE", as_utf16("\xFF\xFE", false)},
      {"UTF-16 BE", as_utf16("\xFE\xFF", true)},
      {"UTF-16 without a mark", as_utf16("", false)},
      {"colour", around_lines("\x1b[1;32m", "\x1b[0m")},
      {"progress bar", around_lines("loading [####    ] 50%\r"), false, true},
      {"invalid UTF-8", around_lines("", "\xFF\xC0")},
      {"trailing blanks", around_lines("", "  ")},
      {"prompt", above("(base) [ada@login1 run]$ grep -v 'NVRM: Xid' slurm-1.out\n")},
      {"NUL bytes", above(std::string(600, '\0'))},
      {"kubectl --timestamps", around_lines("2025-03-01T10:00:00.123456789Z "), true},
      {"srun -l", around_lines(" 0: "), true},
      {"pdsh", around_lines("gpu017: "), true},
      {"pdsh without digits", around_lines("hopper: "), true},
      {"mpirun --tag-output", around_lines("[1,0]<stdout>:"), true},
      {"torchrun --tee", around_lines("[default0]:"), true},
      {"PyTorch's rank", around_lines("[rank0]: "), true},
  };
  return kForms;
}

std::string essence_of(const std::string& bytes, bool writers) {
  const FileRecords file = read_text(bytes);
  std::string text = file.formats.empty() ? "unknown\n" : fmt::format("{}\n", file.formats.front());
  for (const Series& series : file.series)
    text += series.name + " " + outline(file, series.name) + "\n";
  for (NcclRun run : file.nccl_runs) {
    run.line = 0;
    text += to_json(to_value(run));
  }
  for (const Gpu& gpu : file.gpus)
    text += fmt::format("{} {} {}\n", gpu.uuid, gpu.pci, gpu.temperature_celsius.value_or(-1));
  for (const Port& port : file.ports)
    text +=
        fmt::format("{} {} {}\n", port.device, port.state, port.rate_bits_per_second.value_or(-1));
  for (IoCounters counters : file.storage) {
    counters.line = 0;
    counters.node = "";
    text += to_json(to_value(counters));
  }
  if (file.nccl) text += to_json(to_value(*file.nccl));
  for (const ListedJob& job : file.listing.jobs) text += to_json(to_value(job));
  for (const ListedNode& node : file.listing.nodes) text += to_json(to_value(node));

  const Report report = diagnose_text(bytes);
  text += fmt::format("{} {}\n", name_of(report.verdict), cause_of(report));
  std::set<std::string> findings;
  for (const Finding& finding : report.findings)
    findings.insert(writers ? finding.summary : finding.rule);
  return text + join({findings.begin(), findings.end()}, "\n");
}

}  // namespace strata
