#include "base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

using Json = nlohmann::ordered_json;

// Quotes the non-finite numbers, and checks the depth before anything recurses.
Result<std::string> to_strict_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  bool in_string = false;
  int depth = 0;
  while (!text.empty()) {
    strict += consume_while(
        text, [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '.'; });
    if (text.empty()) break;
    const char c = text[0];
    if (!in_string && starts_with_any(text, {"NaN", "Infinity", "-Infinity"})) {
      const auto word = consume_while(text, [](char w) { return is_alpha(w) || w == '-'; });
      strict.append("\"").append(word).append("\"");
      continue;
    }
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == ']' || c == '}')) --depth;
    if (!in_string && (c == '[' || c == '{') && ++depth > limits::kDocumentDepth) {
      return failure(fmt::format("JSON is nested past the limit of {}", limits::kDocumentDepth),
                     Error::Kind::limit);
    }
    const std::string_view taken = text.substr(0, in_string && c == '\\' ? 2 : 1);
    strict += taken;
    text.remove_prefix(taken.size());
  }
  return strict;
}

Value from_library(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (json.is_array()) return Value::array_of(json, from_library);
  if (!json.is_object()) return {};
  Value::Object members;
  for (const auto& item : json.items()) members.push_back({item.key(), from_library(item.value())});
  return members;
}

struct ToLibrary {
  Json operator()(std::monostate /*null*/) const { return nullptr; }
  Json operator()(bool flag) const { return flag; }
  Json operator()(std::int64_t number) const { return number; }
  Json operator()(const std::string& text) const { return text; }
  Json operator()(double number) const {
    return std::isfinite(number) ? Json(number) : Json(format_number(number));
  }
  Json operator()(const Value::Array& items) const {
    Json json = Json::array();
    for (const Value& item : items) json.push_back(std::visit(*this, item.content()));
    return json;
  }
  Json operator()(const Value::Object& members) const {
    Json json = Json::object();
    for (const auto& [key, value] : members) json[key] = std::visit(*this, value.content());
    return json;
  }
};

// Walks a text that is known to be valid, beside the value that it gave.
class Locator {
 public:
  explicit Locator(std::string_view text) : rest_(text) {}

  // `value` is null where a repeated key has replaced what stands here.
  void locate(Value* value) {  // NOLINT(misc-no-recursion)
    skip_filling();
    if (value != nullptr) std::tie(value->line, value->column) = std::pair(line_, column_);
    const std::string_view first = take_token();
    if (first != "{" && first != "[") return;
    for (std::size_t index = 0; skip_filling(), !starts_with_any(rest_, {"}", "]"}); ++index)
      locate(first == "{" ? take_member(value) : item_of(value, index));
    take_token();
  }

 private:
  static Value* item_of(Value* array, std::size_t index) {
    Value::Array* items = array == nullptr ? nullptr : array->editable_items();
    return items != nullptr && index < items->size() ? &(*items)[index] : nullptr;
  }

  Value* take_member(Value* object) {
    const auto place = std::pair(line_, column_);
    const auto key = Json::parse(take_token()).get<std::string>();
    if (object == nullptr || object->find(key) == nullptr) return nullptr;
    Value& member = object->at(key);
    std::tie(member.key_line, member.key_column) = place;
    return &member;
  }

  std::string_view take(std::size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(taken.size());
    for (const char c : taken) {
      if (c == '\n') std::tie(line_, column_) = std::pair(line_ + 1, 0);
      if ((static_cast<unsigned char>(c) & 0xC0U) != 0x80) ++column_;
    }
    return taken;
  }

  void skip_filling() { take(rest_.find_first_not_of(" \t\r\n,:")); }

  std::string_view take_token() {
    if (rest_[0] != '"')
      return take(rest_[0] == '{' || rest_[0] == '['
                      ? 1
                      : std::max<std::size_t>(rest_.find_first_of(" \t\r\n,]}"), 1));
    std::size_t end = 1;
    while (rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
    return take(end + 1);
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
  std::uint32_t column_ = 1;
};

}  // namespace

Result<Value> parse_located_json(std::string_view text) {
  const auto strict = to_strict_json(text);
  if (!strict) return failure("1: " + strict.error().message, strict.error().kind);
  try {
    Value value = from_library(Json::parse(*strict));
    Locator(text).locate(&value);
    return value;
  } catch (const Json::exception& error) {
    const std::string_view cause =
        after(error.what(), contains(error.what(), " - ") ? " - " : "] ");
    return failure(fmt::format("{}: invalid JSON: {}",
                               integer_after(error.what(), "at line").value_or(1),
                               clip(cause, 160)));
  }
}

Result<Value> parse_json(std::string_view text) {
  const auto strict = to_strict_json(text);
  if (!strict) return pass_on(strict);
  try {
    return from_library(Json::parse(*strict));
  } catch (const Json::exception& error) {
    return failure("invalid JSON: " + clip(after(error.what(), ": "), 160));
  }
}

std::string to_json(const Value& value) {
  const Json json = std::visit(ToLibrary{}, value.content());
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string to_json_line(const Value& value) {
  const Json json = std::visit(ToLibrary{}, value.content());
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace strata
