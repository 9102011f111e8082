#include "layers/scheduler/formats/table_text.h"

#include <algorithm>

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
  *first = {first->data(), static_cast<std::size_t>(last->data() - first->data()) + last->size()};
  cells.erase(first + 1, last + 1);
}

}  // namespace strata
