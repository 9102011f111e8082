#pragma once
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/node_signals.h"

namespace strata {

// Whether a diagnosis uses the series of this name.
bool is_metered(std::string_view name);
std::vector<std::string> metered_series();

// Makes NodeSignals of one job's rows of readings.
class SignalsBuilder {
 public:
  // Where one series goes. Its owner keeps it from row to row.
  struct Tap {
    enum class Kind : std::uint8_t {
      none,
      counter,
      gauge,
      inverse,
      step,
      age,
      throughput,
      pace,
      start
    };
    Kind kind = Kind::none;
    std::size_t track = 0;
    std::optional<double> last;
  };

  // Past `most_rows`, all but the latest sixth are thinned.
  explicit SignalsBuilder(std::size_t most_rows = 768) : most_rows_(most_rows) {}

  Tap tap(std::string_view name, std::string_view labels);
  void add(Tap& tap, double value);
  void end_row(double time);

  NodeSignals& signals() { return signals_; }

 private:
  struct Level {
    double total = 0;
    double gauge = 0;  // It holds while the series is absent.
    bool is_seen = false;
  };

  void note_gpus(std::string_view name, std::string_view labels);
  void mark_step(double time);
  void thin();

  std::size_t most_rows_;
  NodeSignals signals_;
  std::vector<Level> levels_;  // By track.
  std::map<std::tuple<Meter, std::string, std::optional<int>>, std::size_t> places_;
  std::map<std::string, std::string> addresses_;  // Of all the node's GPUs.
  std::optional<double> step_;
  std::optional<double> age_;
  double throughput_ = 0;
  double step_seconds_ = 0;
};

}  // namespace strata
