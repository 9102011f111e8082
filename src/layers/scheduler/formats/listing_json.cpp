#include <algorithm>
#include <array>
#include <string>

#include "base/json.h"
#include "base/limits.h"
#include "base/text.h"
#include "layers/scheduler/formats/listings.h"
#include "parse/json_reader.h"

namespace strata {
namespace {

constexpr std::array<std::string_view, 7> kStarts = {R"("meta":)",  R"("jobs":)", R"("nodes":)",
                                                     R"("sinfo":)", R"("Jobs":)", R"("items":)",
                                                     R"("stdout":)"};
constexpr std::string_view kPbsVersion = R"("pbs_version":)";

class ListingJsonReader final : public JsonReader {
 public:
  using JsonReader::JsonReader;

 private:
  std::size_t find_start(std::string_view text) override {
    std::size_t first = text.find(kPbsVersion);
    for (const std::string_view start : kStarts) {
      const std::size_t at = text.find(start);
      if (at < first && starts_with_any(trim(text.substr(at + start.size())), {"[", "{", "\"{"}))
        first = at;
    }
    return first;
  }

  void member(std::string_view key, const Value& value, const Line& line) override {
    if (key == "errors") {
      const std::string_view said = value["description"].text();
      if (errors_.size() < limits::kRemarks)
        errors_.emplace_back(line.number, said.empty() ? value["error"].text() : said);
    } else if (key == "stdout") {
      // Services that run a command for their caller wrap its output so.
      const Value inner = parse_json(value.text()).value_or(Value());
      for (const auto& [name, content] : inner.members()) {
        if (content.items().empty()) take(name, content);
        for (const Value& item : content.items()) take(name, item);
      }
    } else if (!take(key, value) && is_recognised_ && is_one_of(key, {"jobs", "nodes"})) {
      out().problem(line.number, "this is no job or node that strata knows");
    }
  }

  bool take(std::string_view key, const Value& value) {
    // A pod's status is also read line by line, so other formats keep getting those.
    if (key == "items") return read_kubernetes_item(value, out());
    const bool is_known =
        read_slurm_member(key, value, out()) || read_pbs_member(key, value, out());
    is_recognised_ = is_recognised_ || is_known;
    return is_known;
  }

  bool is_recognised() const override { return is_recognised_; }

  void end_document() override {
    Listing& listing = out().records().listing;
    if (is_recognised_) {
      for (const auto& [line, error] : errors_) out().problem(line, "Slurm says: " + error);
      // An empty list leaves no other trace.
      if (errors_.empty() && listing.nodes.empty()) listing.lists_jobs = true;
    }
    errors_.clear();
    is_recognised_ = false;
  }

  bool is_recognised_ = false;
  std::vector<std::pair<std::uint64_t, std::string>> errors_;
};

}  // namespace

TextFormat listing_json_format() {
  TextFormat format{.name = "scheduler-json",
                    .triggers = {kStarts.begin(), kStarts.end()},
                    .make_reader = make_reader<ListingJsonReader>};
  format.triggers.push_back(kPbsVersion);
  return format;
}

}  // namespace strata
