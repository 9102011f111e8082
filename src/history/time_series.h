#pragma once
#include <string>
#include <vector>

namespace strata {

struct TimeSeries {
  struct Point {
    double time = 0;
    double value = 0;
  };
  std::string name;
  std::string labels;  // As model/labels.h has them.
  std::vector<Point> points;
};

}  // namespace strata
