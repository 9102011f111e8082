#include "layers/scheduler/formats/slurm_gres.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

std::string_view value_of(std::string_view line, std::string_view key) {
  for (const std::string_view word : split_words(line)) {
    if (lower(before(word, "=")) == key) return after(word, "=");
  }
  return "";
}

// "gpu:h100:2(IDX:0,3)", or for a part of a GPU "shard:2(2/8,0/8)".
void add_gpus(std::string_view gres, std::set<int>& gpus) {
  for (const std::string_view entry : split(gres, ')')) {
    const std::string_view name = tail_while(before(entry, "("), [](char c) { return c != ','; });
    std::string_view detail = after(entry, "(");
    if (!starts_with_any(name, {"gpu", "shard", "mps"})) continue;
    if (consume(detail, "IDX:")) {
      gpus.merge(expand_ranges(detail));
      continue;
    }
    int index = 0;
    for (const std::string_view share : split(detail, ',')) {
      if (contains(share, "/") && parse_integer(before(share, "/")) > 0) gpus.insert(index);
      ++index;
    }
  }
}

std::string_view line_of_node(std::string_view text, std::string_view node) {
  // The job's name, which may hold line breaks, comes before these lines, and its comment after.
  const std::size_t start = text.find("\n   NumNodes=");
  if (start == std::string_view::npos || text.rfind("\n   NumNodes=") != start) return "";
  for (const auto line : split(before(text.substr(start), "\n   MinCPUsNode="), '\n')) {
    if (trim(line).starts_with("Nodes=") && lists_node(value_of(line, "nodes"), node)) return line;
  }
  return "";
}

}  // namespace

std::optional<std::set<int>> gpus_in_job_details(std::string_view text, std::string_view node) {
  const std::string_view line = line_of_node(text, node);
  if (line.empty()) return std::nullopt;
  std::set<int> gpus;
  add_gpus(value_of(line, "gres"), gpus);
  return gpus;
}

std::optional<bool> has_whole_gpus_in_job_details(std::string_view text, std::string_view node) {
  const std::string_view gres = value_of(line_of_node(text, node), "gres");
  if (gres.empty()) return std::nullopt;
  return gres.starts_with("gpu") || contains(gres, ",gpu");
}

std::optional<int> cpus_in_job_details(std::string_view text, std::string_view node) {
  const std::set<int> cpus = expand_ranges(value_of(line_of_node(text, node), "cpu_ids"));
  return cpus.empty() ? std::nullopt : std::optional(static_cast<int>(cpus.size()));
}

GresOrder order_in_gres_conf(std::span<const SlurmLine> lines, std::string_view node) {
  GresOrder order;
  for (const SlurmLine& line : lines) {
    if (!line.holds_for(node)) continue;
    const std::string detect = lower(line.value_of("autodetect"));
    if (!detect.empty()) order.detected = detect != "off";
    if (lower(line.value_of("name")) != "gpu") continue;
    // A list of files is written as one of hosts is.
    const auto files = expand_hostlist(replace_all(line.value_of("file"), "/", "x"));
    for (const std::string& file : files.value_or(std::vector<std::string>()))
      order.minors.push_back(parse_integer(tail_while(file, is_digit)).value_or(-1));
  }
  return order;
}

}  // namespace strata
