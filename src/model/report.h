#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/finding.h"

namespace strata {

enum class Verdict : std::uint8_t { pass, warn, fail, unknown };
std::string_view name_of(Verdict verdict);
Verdict verdict_named(std::string_view name);

struct Table {
  std::string title;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> rows;
  bool is_drawing = false;  // Its characters line up from row to row.
};

struct Plot {
  struct Point {
    double x = 0;
    double y = 0;
  };
  struct Line {
    std::string label;
    std::vector<Point> points;  // Finite, and positive on a logarithmic axis.
  };
  struct Mark {
    double x = 0;
    std::string label;
  };
  std::string title;
  std::string x_label;
  bool x_in_bytes = false;  // Drawn on a logarithmic axis.
  std::vector<Line> lines;
  std::vector<Mark> marks;
  bool has_yardsticks = false;  // The lines after the first are what it is held to.
  bool is_sparse = false;       // A few measurements above zero, each of which is marked.
};

struct TimelineEntry {
  Timestamp time;
  bool timed = false;  // If not, it happened at or after `time`.
  std::string layer;
  std::string rule;  // Empty for a milestone, such as the last step.
  Severity severity = Severity::info;
  bool is_cause = false;
  std::string what;
  Citation where;
};

// A hierarchy, such as that of PCIe.
struct Branch {
  std::string label;
  std::string kind;  // "numa", "switch", "gpu", "nic" or "nvme"; empty at the root.
  std::vector<Branch> children;
};

// The state of each layer, for each group of nodes.
struct Grid {
  struct Row {
    std::string label;
    std::size_t nodes = 0;
    std::array<std::string_view, kLayers.size()> states;  // A verdict's name, or "absent".
  };
  std::vector<Row> rows;
};

// A figure for each pair of things, such as nodes, that was measured.
struct HeatMap {
  struct Cell {
    std::size_t row = 0;  // Each pair is listed once, and drawn on both sides.
    std::size_t column = 0;
    std::optional<double> value;  // Empty if it failed.
  };
  std::string title;
  std::string unit;
  double top = 0;  // A healthy figure.
  std::vector<std::string> labels;
  std::vector<Cell> cells;
};

// Signals on one axis of time, which is in seconds since 1970.
struct TimeChart {
  struct Mark {
    double from = 0;
    double to = 0;
    std::string label;
  };
  struct Row {
    std::string label;
    std::vector<std::optional<double>> values;  // Evenly spread over the time.
  };
  double from = 0;
  double to = 0;
  std::vector<Plot> lanes;
  std::vector<Mark> marks;
  std::string rows_title;
  std::vector<Row> rows;  // A heat map below the lanes.
};

// Times, each made up of the same parts.
struct Bars {
  struct Row {
    std::string label;
    std::vector<double> seconds;
  };
  std::string title;
  std::vector<std::string> parts;  // At most five.
  std::vector<Row> rows;
};

struct Paragraph {
  std::string label;
  std::string text;
};

struct FabricDrawing;

// What a command has to say. report/ turns it into text, JSON, HTML, CSV or SVG.
struct Report {
  std::string command;
  Verdict verdict = Verdict::unknown;
  bool judges = true;  // If not, the text and the page leave the verdict out.
  std::string headline;
  bool has_cause = false;  // The first finding is the cause.
  std::vector<Finding> findings;
  std::vector<Paragraph> paragraphs;
  std::vector<TimelineEntry> timeline;
  std::vector<Table> tables;
  std::optional<Table> main_table;  // For CSV, in place of the first or the timeline.
  Grid grid;
  std::vector<Branch> trees;
  std::shared_ptr<const FabricDrawing> fabric;
  std::vector<Plot> plots;
  std::vector<HeatMap> heat_maps;
  TimeChart over_time;
  std::vector<Bars> bars;
  std::vector<Paragraph> listings;  // Text to copy, which is never wrapped.
  std::vector<Paragraph> pages;     // Others beside this one: a title, and the file's name.
  std::vector<Skipped> skipped;
  Value result = Value::Object{};
};

// The first line of `news` is the headline. Any others are commands for the user to run, which are
// shown after `label` and listed in the result.
void set_headline(Report& report, std::string_view news, std::string label = "Run");

// By the worst finding: pass when there is none above info.
Verdict verdict_of(const std::vector<Finding>& findings);

}  // namespace strata
