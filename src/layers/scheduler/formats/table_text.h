#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The ways to cut a line of a scheduler's table into cells.
namespace strata {

// "|" and the marks that follow each one, as in "|#"; empty if the line has no "|".
std::string_view delimiter_in(std::string_view line);
void split_at(std::string_view line, std::string_view delimiter,
              std::vector<std::string_view>& cells);
// That, or else a tab, semicolon or comma.
std::string_view delimiter_in_header(std::string_view line);
// For a table that a spreadsheet may have saved. The cells point into `unquoted`. The items of a
// list such as "cpu=1,node=1" stay one cell, since Slurm quotes nothing.
void split_quoted(std::string_view line, char delimiter, std::string& unquoted,
                  std::vector<std::string_view>& cells);

// Where the columns start, if the line is a rule such as "------ ---- --"; otherwise empty.
std::vector<std::size_t> columns_of_rule(std::string_view line);
// Slurm pads to a number of bytes.
void split_by_rule(std::string_view line, const std::vector<std::size_t>& starts,
                   std::vector<std::string_view>& cells);

// Makes `count` cells of more, by letting the one at `place` reach over those after it.
void absorb_surplus(std::vector<std::string_view>& cells, std::size_t place, std::size_t count);

}  // namespace strata
