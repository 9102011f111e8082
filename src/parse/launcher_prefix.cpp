#include "parse/launcher_prefix.h"

#include <algorithm>
#include <map>

#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

// Removes ":" and the one space after it, which an empty line may have lost.
bool consume_colon(std::string_view& text) {
  if (text != ":") return consume(text, ": ");
  text.remove_prefix(1);
  return true;
}

// Programs, devices, log levels and metrics, which start their own lines with "name: ".
bool is_label(std::string_view name) {
  if (name.ends_with("Error") || name.ends_with("Exception") || name.ends_with("Warning") ||
      name.ends_with(".py") || name.ends_with(".sh")) {
    return true;
  }
  const std::string stem = lower(
      name.substr(0, name.size() - tail_while(name, [](char c) { return !is_alpha(c); }).size()));
  return is_one_of(stem, {"srun",  "sbatch",  "slurmstepd", "nvrm", "lustre", "lnet",
                          "nfs",   "kernel",  "python",     "bash", "info",   "debug",
                          "error", "warning", "warn",       "note", "step",   "epoch",
                          "iter",  "loss",    "train",      "eval", "val",    "top",
                          "acc",   "rank",    "cuda",       "eth",  "ib",     "fp",
                          "bf",    "sha",     "md",         "ipv",  "s",      "nvidia-nvswitch"});
}

// The name in a leading "name: ".
std::string_view name_before_colon(std::string_view text) {
  const std::string_view name = consume_while(text, is_host_char);
  return consume_colon(text) ? name : std::string_view{};
}

bool could_be_host(std::string_view name) {
  return !name.empty() && name.size() <= 100 && is_alnum(name[0]) && !parse_number(name) &&
         !is_label(name);
}

// srun -l: "12: ", padded to the widest task.
bool strip_task(LineHead& line) {
  const std::string_view text = line.text;
  std::size_t at = 0;
  while (at < std::min<std::size_t>(text.size(), 5) && is_blank(text[at])) ++at;
  const std::size_t first = at;
  int task = 0;
  for (; at < std::min(text.size(), first + 6) && is_digit(text[at]); ++at)
    task = (task * 10) + (text[at] - '0');
  if (at == first || at == text.size() || text[at] != ':') return false;
  if (at + 1 < text.size() && text[at + 1] != ' ') return false;
  if (!line.origin.task) line.origin.task.emplace(task);
  line.text = text.substr(std::min(at + 2, text.size()));
  return true;
}

// Open MPI: "[1,3]<stdout>:" or "[prterun-n1-99@1,3]<stdout>: ". MPICH: "[3] ".
// torchrun: "[default3]:". PyTorch: "[rank3]: ". kubectl --prefix: "[pod/NAME/CONTAINER] ".
bool strip_brackets(LineHead& line) {
  std::string_view text = line.text;
  if (!consume(text, "[")) return false;
  std::string_view inside = consume_while(text, [](char c) { return c != ']' && c != ' '; });
  if (!consume(text, "]")) return false;
  const auto number = parse_integer(tail_while(inside, is_digit));
  if (number && consume(text, "<std")) {
    text = after(text, ">:");
    if (contains(inside, "@")) consume(text, " ");
    line.origin.task = number;
  } else if (number && inside.starts_with("rank") && consume(text, ":")) {
    consume(text, " ");
    line.origin.rank = number;
  } else if (number && is_alpha(inside[0]) && !contains(inside, ":") && consume(text, ":")) {
    line.origin.local_rank = number;
  } else if (parse_integer(inside) && inside.size() < 6 && consume(text, " ")) {
    line.origin.task = number;
  } else if (consume(inside, "pod/") && consume(text, " ")) {
    line.origin.node = before(inside, "/");
  } else {
    return false;
  }
  line.text = text;
  return true;
}

// kubectl logs --timestamps, and the runtime's own file, which adds "stdout F ".
bool strip_time(LineHead& line) {
  std::string_view text = line.text;
  if (text.size() < 20 || text[10] != 'T' || text[4] != '-' || line.launcher_time.known()) {
    return false;
  }
  const std::string_view stamp = consume_word(text);
  const Timestamp time = find_timestamp(stamp);
  if (time.clock != Timestamp::Clock::utc || contains(stamp, ",")) return false;
  consume(text, " ");
  // The system log has the same stamp. It stays there, with the host and program that follow.
  if (std::string_view rest = text;
      !consume_word(rest).empty() && consume_word(rest) == "kernel:") {
    return false;
  }
  // Without a host too, unless the stamp has the nine decimals of Kubernetes.
  if (std::string_view decimals = after(stamp, ".");
      text.starts_with("kernel: ") && consume_while(decimals, is_digit).size() != 9) {
    return false;
  }
  if (starts_with_any(text, {"stdout F ", "stderr F ", "stdout P ", "stderr P "})) {
    text.remove_prefix(9);
  }
  line.launcher_time = time;
  line.text = text;
  return true;
}

}  // namespace

LauncherPrefixes::LauncherPrefixes(std::string_view head) {
  std::map<std::string, std::size_t> uses;
  std::size_t lines = 0;
  std::size_t prefixed = 0;
  auto stream = ByteStream::of(head);
  LineSplitter splitter(stream);
  while (const TextLine* line = splitter.next()) {
    if (line->redrawn || trim(line->text).empty()) continue;
    ++lines;
    const std::string_view name = name_before_colon(line->text);
    std::string_view rest = after(line->text, ":");
    // "accuracy: 0.9" is a measurement.
    if (!could_be_host(name) || (!rest.starts_with("  ") && parse_number(consume_word(rest))))
      continue;
    ++prefixed;
    ++uses[std::string(name)];
  }
  if (prefixed * 2 <= lines) return;
  for (const auto& [name, count] : uses) {
    if (count >= 3 || (count == 2 && lines == 2)) hosts_.insert(name);
  }
}

bool LauncherPrefixes::strip_host(LineHead& line) {
  if (!line.origin.node.empty()) return false;
  const std::string_view name = name_before_colon(line.text);
  if (name.empty()) return false;
  if (!hosts_.contains(name)) {
    if (std::ranges::none_of(name, is_digit) || !could_be_host(name)) return false;
    constexpr std::size_t kMostRemembered = 4096;
    if (hosts_.size() < kMostRemembered) hosts_.emplace(name);
  }
  line.origin.node = name;
  line.text.remove_prefix(name.size());
  return consume_colon(line.text);
}

void LauncherPrefixes::strip(LineHead& line) {
  constexpr int kMostPrefixes = 6;
  for (int i = 0; i < kMostPrefixes; ++i) {
    if (!strip_brackets(line) && !strip_task(line) && !strip_time(line) && !strip_host(line))
      return;
  }
}

bool is_shell_command(std::string_view text) {
  if (starts_with_any(text, {"$ ", "+ ", "++ ", "+++ ", "PS C:\\", "PS /"})) return true;
  if (text.substr(0, 200).find('@') == std::string_view::npos) return false;
  if (text.starts_with('(')) text = after(text.substr(0, 160), ") ");  // A conda environment.
  consume(text, "[");
  const auto is_user_char = [](char c) { return is_host_char(c) || c == '_'; };
  if (consume_while(text, is_user_char).empty() || !consume(text, "@")) return false;
  return contains_any(text.substr(0, 160), {"$ ", "# ", "% "});
}

}  // namespace strata
