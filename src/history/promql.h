#pragma once
#include <string>
#include <string_view>
#include <vector>

// Pieces of PromQL in which any text stays text.
namespace strata {

// With its quotes.
std::string promql_string(std::string_view text);
// `label="value"`.
std::string promql_equals(std::string_view label, std::string_view value);
// `label=~"a|b"`, which matches these values and no other. With none, it matches
// series without the label.
std::string promql_one_of(std::string_view label, const std::vector<std::string>& values);
std::string promql_starts_with(std::string_view label, std::string_view prefix);
// For a range or an offset: "90s", "1500ms". At least a millisecond.
std::string promql_duration(double seconds);

bool is_label_name(std::string_view text);

}  // namespace strata
