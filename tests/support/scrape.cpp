#include "support/scrape.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "system/http_client.h"
#include "system/process.h"

namespace strata {

Scrape::Scrape(const std::string& text) {
  std::set<std::string_view> seen;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line[0] == '#') continue;
    const std::string_view series = line.substr(0, line.rfind(' '));
    EXPECT_TRUE(seen.insert(series).second) << "repeated: " << series;
    std::string_view value = line.substr(series.size() + 1);
    consume(value, "+");
    lines_.push_back({std::string(before(series, "{")),
                      std::string(after(series.substr(0, series.rfind('}')), "{")),
                      parse_number(value).value()});
  }
}

Scrape::Scrape(const Harvest& harvest) {
  for (const Reading& one : harvest.readings)
    lines_.push_back({std::string(one.name), one.labels, one.value});
}

std::vector<const Scrape::Line*> Scrape::find(const std::string& name, LabelList labels) const {
  std::vector<const Line*> found;
  for (const Line& line : lines_) {
    const auto has = [&](const auto& one) {
      return label_in(line.labels, one.first) == one.second;
    };
    if ((line.name == name || line.name == "strata_" + name) && std::ranges::all_of(labels, has))
      found.push_back(&line);
  }
  return found;
}

std::optional<double> Scrape::value(const std::string& name, LabelList labels) const {
  const auto found = find(name, labels);
  EXPECT_LE(found.size(), 1U) << name;
  return found.empty() ? std::nullopt : std::optional(found[0]->value);
}

std::vector<std::string> Scrape::list(const std::string& name,
                                      const std::vector<std::string>& shown,
                                      LabelList labels) const {
  std::vector<std::string> rows;
  for (const Line* line : find(name, labels)) {
    std::vector<std::string> values;
    values.reserve(shown.size());
    for (const std::string& label : shown) values.push_back(label_in(line->labels, label));
    rows.push_back(join(values, "/"));
  }
  std::ranges::sort(rows);
  return rows;
}

RunningAgent::RunningAgent(const Simulation& simulation, const std::string& options)
    : simulation_(simulation) {
  simulation.write("agent.log", "");
  const std::string command =
      Simulation::command_on_node("agent --listen 127.0.0.1:0 --interval 0.125 " + options);
  process_ =
      Subprocess::start({"sh", "-c",
                         simulation.prepared(fmt::format(
                             "{{ {} 2>agent.log & }}; read -r _; kill $!; wait $!", command))})
          .value();
  for (int tries = 0; tries < 3000 && url_.empty(); ++tries, sleep_for(0.02)) {
    const std::string log = simulation.read("agent.log");
    if (contains(log, "/\n")) url_ = before(after(log, "listening on "), "/\n");
  }
  until([](const Scrape&) { return true; });
}

RunningAgent::~RunningAgent() {
  process_->close_input();
  EXPECT_EQ(process_->wait(60), 0) << simulation_.read("agent.log");
}

Result<std::string> RunningAgent::get(const std::string& target) const {
  return url_.empty() ? failure(simulation_.read("agent.log")) : http_get(url_ + target, 60);
}

Value RunningAgent::json(const std::string& target) const {
  return get(target).and_then(parse_json).value();
}

Scrape RunningAgent::until(const std::function<bool(const Scrape&)>& holds) const {
  for (const double deadline = steady_seconds() + 60;; sleep_for(0.05)) {
    Scrape scrape(get("/metrics").value());
    if (holds(scrape)) return scrape;
    if (steady_seconds() < deadline) continue;
    ADD_FAILURE() << "it never came to pass\n" << simulation_.read("agent.log");
    return scrape;
  }
}

}  // namespace strata
