#pragma once
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/value.h"

namespace strata {

// Also accepts the bare NaN, Infinity and -Infinity that Python writes.
Result<Value> parse_json(std::string_view text);

// For a file that people edit: each value knows its line and column, and an error reads
// "LINE: cause".
Result<Value> parse_located_json(std::string_view text);

// Indented, with a final newline. A non-finite number becomes "nan", "inf" or "-inf", and invalid
// UTF-8 becomes U+FFFD.
std::string to_json(const Value& value);

// The same on one line.
std::string to_json_line(const Value& value);

}  // namespace strata
