#include "census/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "base/pattern.h"
#include "base/text.h"
#include "base/yaml.h"

namespace strata {
namespace embedded {
std::string_view reasons_yaml();
}
namespace {

struct Reasons {
  Reasons() {
    auto parsed = parse_yaml(embedded::reasons_yaml());
    if (!parsed) throw std::logic_error("data/reasons.yaml:" + parsed.error().message);
    document = std::move(*parsed);
    for (const Value& entry : document["reasons"].items()) {
      auto pattern = Pattern::compile(entry["pattern"].text());
      if (!pattern) throw std::logic_error("data/reasons.yaml: " + pattern.error().message);
      patterns.push_back(std::move(*pattern));
    }
  }
  Value document;
  std::vector<Pattern> patterns;
};

}  // namespace

PendingReason explain_reason(std::string_view words) {
  static const Reasons kReasons;
  if (words.empty()) return {"unknown", "cluster", "The scheduler gives no reason."};
  std::string_view rest = words;
  const std::string_view code = consume_while(rest, is_alnum);
  for (std::size_t i = 0; i < kReasons.patterns.size(); ++i) {
    const auto groups = kReasons.patterns[i].search(words);
    if (!groups) continue;
    const Value& entry = kReasons.document["reasons"].items()[i];
    PendingReason reason{std::string(entry["name"].is_null() ? code : entry["name"].text()),
                         std::string(entry["waits_for"].text()),
                         std::string(entry["meaning"].text())};
    for (const auto& [name, text] : *groups) {
      reason.meaning = replace_all(reason.meaning, fmt::format("{{{}}}", name),
                                   kReasons.document["words"][text].text());
    }
    return reason;
  }
  // Free text would make a series of each job.
  return {rest.empty() ? clip(code, 60) : "other", "cluster", clip(words, 200)};
}

}  // namespace strata
