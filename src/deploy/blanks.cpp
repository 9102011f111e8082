#include "deploy/blanks.h"

#include "base/text.h"

namespace strata {
namespace {

std::optional<std::string> fill_line(std::string_view line, const Blanks& blanks) {
  std::string filled;
  while (contains(line, "<<")) {
    filled += before(line, "<<");
    line = after(line, "<<");
    const auto& value = blanks.at(std::string(before(line, ">>")));
    if (!value) return std::nullopt;
    filled += replace_all(*value, "\n", "\n" + std::string(filled.size(), ' '));
    line = after(line, ">>");
  }
  return filled.append(line);
}

}  // namespace

std::string fill_blanks(std::string_view form, const Blanks& blanks) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(form, '\n')) {
    if (auto filled = fill_line(line, blanks)) lines.push_back(std::move(*filled));
  }
  return join(lines, "\n");
}

}  // namespace strata
