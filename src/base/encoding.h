#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_stream.h"

namespace strata {

// If `stream` is UTF-16, with or without a byte-order mark, the source of its text in UTF-8.
std::optional<ByteStream::Source> utf16_decoder_for(ByteStream& stream);

// `bytes` in UTF-8, without a byte-order mark and with Unix line ends.
std::string as_unix_text(std::string_view bytes);

// Whether the start of a file is not text. NUL bytes alone do not decide: a log that was rotated
// or appended to over NFS has runs of them.
bool looks_binary(std::string_view head);

}  // namespace strata
