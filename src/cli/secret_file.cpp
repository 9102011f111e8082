#include "cli/secret_file.h"

#include <fmt/core.h>

#include "base/encoding.h"
#include "base/lines.h"
#include "base/text.h"
#include "system/files.h"

namespace strata {

Result<std::string> read_secret(const std::string& path, std::string_view what,
                                std::string_view advice) {
  const auto bytes = read_file(path, 65536);
  if (!bytes) return failure(fmt::format("{}: {}", path, bytes.error().message));
  auto stream = ByteStream::of(*bytes);
  std::optional<ByteStream> decoded;
  if (auto decoder = utf16_decoder_for(stream)) decoded.emplace(std::move(*decoder));
  LineSplitter lines(decoded ? *decoded : stream);
  std::string secret;
  while (const TextLine* line = lines.next()) {
    if (trim(line->text).empty()) continue;
    if (!secret.empty())
      return failure(fmt::format("{}:{}: a {} is one line", path, line->number, what));
    secret = trim(line->text);
  }
  if (!secret.empty()) return secret;
  return failure(
      fmt::format("{}: it holds no {}{}{}", path, what, advice.empty() ? "" : "; ", advice));
}

}  // namespace strata
