#include <fmt/core.h>

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "layers/network/formats/fabric_formats.h"
#include "layers/network/formats/fabric_records.h"

namespace strata {
namespace {

constexpr std::string_view kFabricNotesFormat = "strata-fabric";
constexpr std::string_view kNoteMark = "# strata-fabric ";

class NotesReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(Line& line) override {
    std::string_view text = after(line.text, kNoteMark);
    const auto version = parse_integer(consume_word(text));
    if (!version) return;
    out().found(kFabricNotesFormat);
    FabricRecords& records = fabric_records_of(out());
    records.version = std::max(records.version, *version);
    const std::string_view key = consume_word(text);
    text = trim(text);
    if (const auto time = parse_number(text); key == "time" && time > 0) records.time = time;
    if (key == "absent") records.absent = text;
    if (!is_one_of(key, {"failed", "left-out"})) return;
    auto& notes = key == "failed" ? records.failed : records.left_out;
    if (notes.size() < limits::kRemarks)
      notes.push_back({std::string(before(text, ": ")), std::string(after(text, ": "))});
  }
};

}  // namespace

std::string fabric_note(std::string_view key, std::string_view text) {
  return fmt::format("{}{} {} {}\n", kNoteMark, kFabricNotesVersion, key,
                     replace_all(text, "\n", " "));
}

TextFormat fabric_notes_format() {
  return {
      .name = kFabricNotesFormat, .triggers = {kNoteMark}, .make_reader = make_reader<NotesReader>};
}

}  // namespace strata
