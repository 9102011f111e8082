#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strata {

// A line of slurm.conf or a file like it, with those that continue it.
struct SlurmLine {
  // At least one. Keys are in lower case, and an Include line has the key "include".
  std::vector<std::pair<std::string, std::string>> settings;
  std::string text;  // Without its comment.
  std::string path;
  std::uint64_t number = 0;

  // Empty if it has none.
  std::string_view value_of(std::string_view key) const;
  // Whether it is about neither a partition nor other nodes.
  bool holds_for(std::string_view node) const;
};

std::vector<SlurmLine> parse_slurm_lines(const std::string& path, std::string_view text);

// Whether `hostlist` is one, and has `node`.
bool lists_node(std::string_view hostlist, std::string_view node);

}  // namespace strata
