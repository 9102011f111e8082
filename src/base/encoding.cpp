#include "base/encoding.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "base/utf8.h"

namespace strata {
namespace {

char32_t unit_at(std::string_view bytes, std::size_t at, bool big_endian) {
  const char32_t first = static_cast<unsigned char>(bytes[at]);
  const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
  return big_endian ? (first << 8U) | second : (second << 8U) | first;
}

// Which byte order the head is in, if it is UTF-16. Without a mark: ASCII has every other byte 0.
std::optional<bool> is_big_endian(std::string_view head) {
  if (head.starts_with("\xFF\xFE")) return false;
  if (head.starts_with("\xFE\xFF")) return true;
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < head.size(); ++i) zeros[i % 2] += head[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
  if (more * 3 <= head.size() || fewer * 20 > more) return std::nullopt;
  return zeros[0] > zeros[1];
}

}  // namespace

std::optional<ByteStream::Source> utf16_decoder_for(ByteStream& stream) {
  constexpr std::size_t kSample = 1024;
  const auto order = is_big_endian(stream.peek(kSample).substr(0, kSample));
  if (!order) return std::nullopt;
  return [&stream, big_endian = *order](std::span<char> out) -> Result<std::size_t> {
    const std::string_view in = stream.peek(4);
    std::string text;
    std::size_t at = 0;
    while (at + 2 <= in.size() && text.size() + 4 <= out.size()) {
      char32_t code = unit_at(in, at, big_endian);
      if (code >= 0xD800 && code < 0xDC00) {
        if (at + 4 > in.size()) break;
        if (const char32_t low = unit_at(in, at + 2, big_endian); low >= 0xDC00 && low < 0xE000) {
          code = 0x10000 + ((code - 0xD800) << 10U) + (low - 0xDC00);
          at += 2;
        }
      }
      append_utf8(text, code);
      at += 2;
    }
    stream.skip(at);
    return text.copy(out.data(), out.size());
  };
}

std::string as_unix_text(std::string_view bytes) {
  std::string decoded;
  ByteStream stream = ByteStream::of(bytes);
  if (auto decoder = utf16_decoder_for(stream)) {
    for (ByteStream utf8(std::move(*decoder)); !utf8.peek().empty(); utf8.skip(utf8.peek().size()))
      decoded += utf8.peek();
    bytes = decoded;
  }
  consume(bytes, "\xEF\xBB\xBF");
  std::string text = replace_all(replace_all(bytes, "\r\r\n", "\n"), "\r\n", "\n");
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  return text.empty() || text.ends_with('\n') ? text : text + '\n';
}

bool looks_binary(std::string_view head) {
  std::size_t controls = 0;
  std::size_t others = 0;
  for (const char c : head) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte == 0) continue;
    const bool used_in_text = (byte >= '\a' && byte <= 0x0F) || byte == 0x1B;
    ++(byte < 0x20 && !used_in_text ? controls : others);
  }
  return controls * 40 > others;
}

}  // namespace strata
