#include "monitor/availability.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "model/labels.h"

namespace strata {
namespace {

struct Spell {
  double since = 0;
  double until = 0;
  double seconds = 0;
  std::string cause;  // Empty for time that nobody watched.
};

// A counter's rise up to each time that is asked for, in order.
class Rises {
 public:
  explicit Rises(const TimeSeries& series) : points_(series.points) {}

  double up_to(double time, bool has_restarted) {
    if (has_restarted) last_ = 0;
    double rise = 0;
    for (; next_ < points_.size() && points_[next_].time <= time; ++next_) {
      const double value = points_[next_].value;
      rise += value < last_ ? value : value - last_;
      last_ = value;
    }
    return rise;
  }

 private:
  const std::vector<TimeSeries::Point>& points_;
  std::size_t next_ = 0;
  double last_ = 0;
};

class EndpointTally {
 public:
  EndpointTally(const TimeSeries& watched, const std::vector<TimeSeries>& all, Watching watching)
      : watched_(watched), all_(all), watching_(watching) {
    for (const TimeSeries& one : all) {
      if (one.name == kDownSeconds && label_in(one.labels, "endpoint") == endpoint())
        causes_.emplace_back(label_in(one.labels, "cause"), Rises(one));
    }
  }

  Value count() {
    const auto& points = watched_.points;
    down_until(points.front().time, false);
    for (std::size_t i = 1; i < points.size(); ++i) add_step(points[i - 1], points[i]);
    const double end = points.back().time;
    const bool is_current = watching_.until - end <= watching_.tolerance + watching_.step;
    if (!is_current) spells_.push_back({end, watching_.until, watching_.until - end});
    return as_value(is_current);
  }

 private:
  std::string endpoint() const { return label_in(watched_.labels, "endpoint"); }

  Spell down_until(double time, bool has_restarted) {
    Spell down;
    for (auto& [cause, rises] : causes_) {
      const double seconds = rises.up_to(time, has_restarted);
      down.seconds += seconds;
      if (seconds > 0 && (down.cause.empty() || outage_rank(cause) < outage_rank(down.cause)))
        down.cause = cause;
    }
    return down;
  }

  bool booted_within(double since, double until) const {
    return std::ranges::any_of(all_, [&](const TimeSeries& one) {
      return one.name == kBootTime && std::ranges::any_of(one.points, [&](const auto& point) {
               return point.value >= since && point.value <= until;
             });
    });
  }

  void add_step(TimeSeries::Point from, TimeSeries::Point to) {
    const bool has_restarted = to.value < from.value;
    const double passed = to.time - from.time;
    const double seen = has_restarted ? to.value : to.value - from.value;
    seconds_ += seen;
    double start = from.time;
    if (passed - seen > watching_.tolerance) {
      start = to.time - seen;
      const bool has_booted = booted_within(from.time, to.time);
      if (has_booted) seconds_ += passed - seen;
      add({from.time, start, passed - seen, has_booted ? "reboot" : ""});
    }
    Spell down = down_until(to.time, has_restarted);
    if (down.seconds > 0) {
      // Within a step, an outage that goes on is at its start, and a new one at its end.
      down.since = is_down_ ? start : std::max(start, to.time - down.seconds);
      down.until = std::min(down.since + down.seconds, to.time);
      add(down);
    }
    is_down_ = down.seconds > 0;
  }

  void add(const Spell& spell) {
    if (is_down_ && !spell.cause.empty()) {
      Spell& last = spells_.back();
      last.until = spell.until;
      last.seconds += spell.seconds;
      if (outage_rank(spell.cause) < outage_rank(last.cause)) last.cause = spell.cause;
    } else {
      spells_.push_back(spell);
    }
    is_down_ = !spell.cause.empty();
  }

  Value as_value(bool is_current) const {
    Value outages = Value::Array{};
    Value gaps = Value::Array{};
    double down = 0;
    const auto tenths = [](double seconds) { return std::round(seconds * 10) / 10; };
    for (const Spell& spell : spells_) {
      Value item = Value::Object{{"since", tenths(spell.since)},
                                 {"until", tenths(spell.until)},
                                 {"seconds", tenths(spell.seconds)}};
      if (spell.cause.empty()) {
        gaps.append(std::move(item));
        continue;
      }
      down += spell.seconds;
      item.add("cause", spell.cause);
      item.add("ongoing", is_current && &spell == &spells_.back() &&
                              spell.until > watched_.points.back().time - 0.5);
      outages.append(std::move(item));
    }
    return Value::Object{
        {"endpoint", endpoint()},
        {"watched_since", tenths(watched_.points.front().time)},
        {"watched_seconds", tenths(seconds_)},
        {"down_seconds", tenths(down)},
        {"availability", seconds_ > 0 ? Value(std::max(0.0, 1 - (down / seconds_))) : Value()},
        {"outages", std::move(outages)},
        {"unwatched", std::move(gaps)}};
  }

  const TimeSeries& watched_;
  const std::vector<TimeSeries>& all_;
  Watching watching_;
  std::vector<std::pair<std::string, Rises>> causes_;
  std::vector<Spell> spells_;
  double seconds_ = 0;
  bool is_down_ = false;
};

}  // namespace

std::size_t outage_rank(std::string_view cause) {
  return static_cast<std::size_t>(std::ranges::find(kOutageCauses, cause, &OutageCause::name) -
                                  kOutageCauses.begin());
}

Value::Array availability_in(const std::vector<TimeSeries>& series, Watching watching) {
  Value::Array endpoints;
  for (const TimeSeries& one : series) {
    if (one.name == kWatchedSeconds && !one.points.empty())
      endpoints.push_back(EndpointTally(one, series, watching).count());
  }
  return endpoints;
}

}  // namespace strata
