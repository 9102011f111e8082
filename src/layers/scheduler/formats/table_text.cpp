#include "layers/scheduler/formats/table_text.h"

#include <algorithm>

#include "base/csv.h"
#include "base/text.h"

namespace strata {

std::string_view delimiter_in(std::string_view line) {
  const std::size_t first = line.find('|');
  if (first == std::string_view::npos) return {};
  std::string_view rest = line.substr(first + 1);
  const std::string_view marks = consume_while(rest, [](char c) {
    return std::string_view("#!&*+;<=>?^~").find(c) != std::string_view::npos;
  });
  return line.substr(first, 1 + marks.size());
}

void split_at(std::string_view line, std::string_view delimiter,
              std::vector<std::string_view>& cells) {
  cells.clear();
  std::size_t start = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] != '|' || (delimiter.size() > 1 && !has_prefix(line.substr(at), delimiter)))
      continue;
    cells.push_back(line.substr(start, at - start));
    start = at + delimiter.size();
    at = start - 1;
  }
  cells.push_back(line.substr(start));
}

std::string_view delimiter_in_header(std::string_view line) {
  if (contains(line, "|")) return delimiter_in(line);
  const std::size_t first = trim(line).find_first_of("\t;,");
  return first == std::string_view::npos ? "" : trim(line).substr(first, 1);
}

void split_quoted(std::string_view line, char delimiter, std::string& unquoted,
                  std::vector<std::string_view>& cells) {
  cells.clear();
  unquoted.clear();
  unquoted.reserve(line.size() + 1);
  std::vector<std::string> keys;  // Of the list in hand. One that comes again starts the next.
  for (const std::string& cell : split_csv(line, delimiter)) {
    const std::string key(before(cell, "="));
    const bool is_item = delimiter == ',' && key != cell && !contains_any(cell, {",", " "});
    const bool goes_on = is_item && !keys.empty() && std::ranges::count(keys, key) == 0;
    const char* start = goes_on ? cells.back().data() : unquoted.data() + unquoted.size();
    unquoted += cell;
    (goes_on ? cells.back() : cells.emplace_back()) = {start, unquoted.data() + unquoted.size()};
    unquoted += delimiter;
    if (!goes_on) keys.clear();
    if (is_item) keys.push_back(key);
  }
}

std::vector<std::size_t> columns_of_rule(std::string_view line) {
  std::vector<std::size_t> starts;
  if (line.find_first_not_of("- ") != std::string_view::npos) return starts;
  for (const std::string_view dashes : split_words(line))
    starts.push_back(static_cast<std::size_t>(dashes.data() - line.data()));
  return starts;
}

void split_by_rule(std::string_view line, const std::vector<std::size_t>& starts,
                   std::vector<std::string_view>& cells) {
  cells.clear();
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const std::size_t length = i + 1 < starts.size() ? starts[i + 1] - starts[i] : line.size();
    cells.push_back(line.substr(std::min(starts[i], line.size()), length));
  }
}

void absorb_surplus(std::vector<std::string_view>& cells, std::size_t place, std::size_t count) {
  const auto first = cells.begin() + static_cast<std::ptrdiff_t>(place);
  const auto last = first + static_cast<std::ptrdiff_t>(cells.size() - count);
  *first = {first->begin(), last->end()};
  cells.erase(first + 1, last + 1);
}

}  // namespace strata
