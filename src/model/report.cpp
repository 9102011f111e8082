#include "model/report.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace strata {

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames = {"pass", "warn", "fail", "unknown"};
  return kNames[static_cast<std::size_t>(verdict)];
}

Verdict verdict_named(std::string_view name) {
  for (const Verdict one : {Verdict::pass, Verdict::warn, Verdict::fail}) {
    if (name_of(one) == name) return one;
  }
  return Verdict::unknown;
}

Verdict verdict_of(const std::vector<Finding>& findings) {
  Severity worst = Severity::info;
  for (const Finding& finding : findings) worst = std::max(worst, finding.severity);
  if (worst == Severity::fail) return Verdict::fail;
  return worst == Severity::warn ? Verdict::warn : Verdict::pass;
}

void set_headline(Report& report, std::string_view news, std::string label) {
  report.headline = before(news, "\n");
  if (!contains(news, "\n")) return;
  for (const std::string_view command : split(after(news, "\n"), '\n')) {
    report.paragraphs.push_back({std::exchange(label, ""), std::string(command)});
    report.result.at("next_commands").append(command);
  }
}

}  // namespace strata
