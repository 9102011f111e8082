#pragma once
#include <string>
#include <string_view>

#include "parse/format.h"

namespace strata {

TextFormat ibnetdiscover_format();  // Also with -p.
TextFormat iblinkinfo_format();     // Also with -l.
TextFormat ibqueryerrors_format();
TextFormat sminfo_format();
TextFormat fabric_notes_format();

constexpr int kFabricNotesVersion = 1;
// A line that strata puts beside the tools' output. `key` is "time", "absent", "failed" or
// "left-out", of which the last two take "what: why".
std::string fabric_note(std::string_view key, std::string_view text);

}  // namespace strata
