#include "layers/scheduler/formats/slurm_conf.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/hostlist.h"
#include "base/text.h"

namespace strata {
namespace {

// "KEY=VALUE KEY = "a value"".
std::vector<std::pair<std::string, std::string>> slurm_settings_in(std::string_view line) {
  std::vector<std::pair<std::string, std::string>> found;
  while (!(line = trim(line)).empty()) {
    const std::string key =
        lower(consume_while(line, [](char c) { return c != '=' && !is_blank(c); }));
    line = trim(line);
    if (!consume(line, "=") && key != "include") break;
    line = trim(line);
    const bool is_quoted = consume(line, "\"");
    found.emplace_back(
        key, consume_while(line, [&](char c) { return is_quoted ? c != '"' : !is_blank(c); }));
    consume(line, "\"");
  }
  return found;
}

}  // namespace

std::string_view SlurmLine::value_of(std::string_view key) const {
  for (const auto& [name, value] : settings) {
    if (name == key) return value;
  }
  return "";
}

bool SlurmLine::holds_for(std::string_view node) const {
  if (is_one_of(settings.front().first, {"partitionname", "downnodes", "nodeset"})) return false;
  const std::string_view nodes = value_of("nodename");
  return nodes.empty() || lists_node(nodes, node);
}

std::vector<SlurmLine> parse_slurm_lines(const std::string& path, std::string_view text) {
  const std::string plain = as_unix_text(text);
  std::vector<SlurmLine> lines;
  std::string whole;
  std::uint64_t number = 0;
  std::uint64_t start = 0;
  for (const std::string_view raw : split(plain, '\n')) {
    if (++number; whole.empty()) start = number;
    whole += before(replace_all(raw, "\\#", "\1"), "#");
    while (!whole.empty() && is_blank(whole.back())) whole.pop_back();
    if (whole.ends_with('\\')) {
      whole.pop_back();
      continue;
    }
    const std::string line = replace_all(std::exchange(whole, ""), "\1", "#");
    if (auto settings = slurm_settings_in(line); !settings.empty())
      lines.push_back({std::move(settings), std::string(trim(line)), path, start});
  }
  return lines;
}

bool lists_node(std::string_view hostlist, std::string_view node) {
  const auto hosts = expand_hostlist(hostlist);
  return hosts && std::ranges::any_of(
                      *hosts, [&](const std::string& host) { return same_host(host, node); });
}

}  // namespace strata
