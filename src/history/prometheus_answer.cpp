#include "history/prometheus_answer.h"

#include <algorithm>
#include <cmath>
#include <deque>

#include "base/json.h"
#include "base/json_cursor.h"
#include "base/number.h"
#include "base/text.h"
#include "history/promql.h"
#include "model/labels.h"

namespace strata {
namespace {

// An answer may have hundreds of megabytes, so no tree is made of it.
class AnswerParser {
 public:
  explicit AnswerParser(std::string_view json) : json_(json) {}

  std::optional<PrometheusAnswer> parse() {
    std::string_view status;
    each_member([&](std::string_view key) {
      if (key == "status") {
        status = json_.string();
      } else if (key == "data" && json_.peek() == '{') {
        each_member([&](std::string_view inner) { inner == "result" ? read_result() : skip(); });
      } else if (key == "error") {
        answer_.error = text();
      } else if (key == "warnings" && json_.peek() == '[') {
        each_item([&] { answer_.warnings.emplace_back(text()); });
      } else if (key == "isPartial") {
        answer_.is_partial = json_.value() == "true";
      } else {
        skip();
      }
    });
    answer_.succeeded = status == "success";
    if (json_.failed() || is_damaged_ || !(answer_.succeeded ? has_result_ : status == "error"))
      return std::nullopt;
    return std::move(answer_);
  }

 private:
  template <typename Read>
  void each_within(char open, char close, Read read) {
    json_.expect(open);
    if (json_.take(close)) return;
    read();
    while (json_.take(',')) read();
    json_.expect(close);
  }
  template <typename Read>
  void each_item(Read read) {
    each_within('[', ']', read);
  }
  template <typename Read>
  void each_member(Read read) {
    each_within('{', '}', [&] {
      const std::string_view key = json_.string();
      json_.expect(':');
      read(key);
    });
  }

  void skip() { json_.value(); }

  std::string_view text() {
    const std::string_view written = json_.string();
    if (written.find('\\') == std::string_view::npos) return written;
    const auto value = parse_json("\"" + std::string(written) + "\"");
    return unescaped_.emplace_back(value ? value->text() : written);
  }

  void read_result() {
    has_result_ = true;
    if (json_.peek() == 'n') {  // Some servers write null for none.
      skip();
      return;
    }
    json_.expect('[');
    if (is_digit(json_.peek())) {  // A scalar.
      read_rest_of_point(answer_.series.emplace_back().points);
      return;
    }
    while (json_.peek() == '{') {
      read_series();
      if (!json_.take(',')) break;
    }
    json_.expect(']');
  }

  void read_series() {
    TimeSeries& series = answer_.series.emplace_back();
    points_.clear();
    const auto read_point = [&] {
      json_.expect('[');
      read_rest_of_point(points_);
    };
    each_member([&](std::string_view key) {
      if (key == "metric") {
        read_labels(series);
      } else if (key == "value") {
        read_point();
      } else if (key == "values") {
        each_item(read_point);
      } else {
        skip();
      }
    });
    series.points = points_;
    if (points_.empty()) answer_.series.pop_back();
  }

  void read_labels(TimeSeries& series) {
    labels_.clear();
    each_member([&](std::string_view key) {
      const std::string_view value = text();
      if (key == "__name__") {
        series.name = value;
      } else if (is_label_name(key)) {
        labels_.emplace_back(key, value);
      }
    });
    std::ranges::sort(labels_);
    for (const auto& label : labels_) series.labels = with_labels(series.labels, {label});
    series.labels.shrink_to_fit();
    unescaped_.clear();
  }

  void read_rest_of_point(std::vector<TimeSeries::Point>& points) {
    const auto time = parse_number(json_.value());
    json_.expect(',');
    const auto value = parse_number(json_.string());
    json_.expect(']');
    if (time && std::isfinite(*time) && value) {
      points.push_back({*time, *value});
    } else {
      is_damaged_ = true;
    }
  }

  JsonCursor json_;
  PrometheusAnswer answer_;
  std::vector<std::pair<std::string_view, std::string_view>> labels_;
  std::vector<TimeSeries::Point> points_;
  std::deque<std::string> unescaped_;
  bool has_result_ = false;
  bool is_damaged_ = false;
};

}  // namespace

std::optional<PrometheusAnswer> parse_prometheus_answer(std::string_view json) {
  return AnswerParser(json).parse();
}

}  // namespace strata
