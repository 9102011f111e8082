#include "monitor/routes.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "base/json.h"
#include "base/number.h"
#include "base/query_string.h"
#include "base/text.h"
#include "monitor/availability.h"
#include "monitor/exposition.h"
#include "monitor/job_recording.h"
#include "monitor/job_usage.h"
#include "monitor/page.h"
#include "system/users.h"

namespace strata {
namespace {

constexpr double kMostJobs = 10000;
constexpr double kUsualPoints = 1000;

HttpReply json_reply(Value body, unsigned status = 200) {
  body.editable_members()->insert(body.editable_members()->begin(), {"schema", 1});
  return {status, "application/json", to_json_line(body)};
}

HttpReply failure_reply(const Error& error) {
  return error_reply(error.kind == Error::Kind::system ? 503 : 400, error.message);
}

Value labels_as_value(std::string_view labels) {
  Value object = Value::Object{};
  for (auto& [name, value] : split_labels(labels)) object.add(std::string(name), std::move(value));
  return object;
}

// The parameters of one request, and the first mistake in them.
class Parameters {
 public:
  explicit Parameters(std::string_view target) : left_(parameters_in(target)) {}

  std::string text(const std::string& name) {
    auto taken = left_.extract(name);
    return taken ? std::move(taken.mapped()) : "";
  }

  double number(const std::string& name, double fallback, double least = -1e12) {
    const std::string typed = text(name);
    const auto value = typed.empty() ? fallback : parse_number(typed);
    if (value >= least && value <= 1e12) return *value;
    mistake = fmt::format("{} takes a number{}, not \"{}\"", name,
                          least > 0 ? fmt::format(" from {}", least) : "", clip(typed, 40));
    return fallback;
  }

  // Seconds since 1970, or if it is not above 0 from now.
  double time(const std::string& name, double fallback, double now) {
    const double seconds = number(name, fallback);
    return seconds > 0 ? seconds : now + seconds;
  }

  const std::map<std::string, std::string>& left() const { return left_; }
  std::string mistake;

 private:
  std::map<std::string, std::string> left_;
};

HttpReply series_reply(const Snapshot& snapshot, const History& history, const Viewer& viewer,
                       Parameters parameters) {
  const std::string names = parameters.text("name");
  SeriesQuery query{.since = parameters.time("since", -900, snapshot.time),
                    .until = parameters.time("until", 0, snapshot.time)};
  const double usual_step = std::max(std::ceil((query.until - query.since) / kUsualPoints), 1.0);
  query.step = parameters.number("step", usual_step, 0.001);
  if (names.empty()) return error_reply(400, "name is missing, as in ?name=strata_model_loss");
  if (!parameters.mistake.empty()) return error_reply(400, parameters.mistake);
  query.wanted = [&, wanted = split(names, ',')](std::string_view name, std::string_view labels) {
    return std::ranges::count(wanted, name) > 0 && viewer.sees_series(labels) &&
           std::ranges::all_of(parameters.left(), [&](const auto& label) {
             return label_in(labels, label.first) == label.second;
           });
  };
  const auto series = history.series(query);
  if (!series) return failure_reply(series.error());
  // Written as text, since a tree of values would take a hundred bytes for each point.
  std::string text = fmt::format(R"({{"schema":1,"step":{},"series":[)", query.step);
  for (const TimeSeries& one : *series) {
    const std::string head =
        to_json_line(Value::Object{{"name", one.name}, {"labels", labels_as_value(one.labels)}});
    text.append(text.ends_with('[') ? "" : ",")
        .append(head, 0, head.size() - 2)
        .append(R"(,"points":[)");
    for (const auto& [time, value] : one.points) {
      text += text.ends_with('[') ? "" : ",";
      text += std::isfinite(value) ? fmt::format("[{},{}]", time, value)
                                   : fmt::format("[{},\"{}\"]", time, format_number(value));
    }
    text += "]}";
  }
  return {200, "application/json", text + "]}\n"};
}

Value job_as_value(const JobSummary& summary, const Snapshot& snapshot) {
  Value object = to_value(summary);
  object.add("running", std::ranges::any_of(snapshot.jobs, [&](const JobSummary& one) {
               return one.job.id == summary.job.id && one.job.started == summary.job.started;
             }));
  return object;
}

HttpReply jobs_reply(const Snapshot& snapshot, const History& history, const Viewer& viewer,
                     const std::string& id, Parameters parameters) {
  const JobQuery query{id, viewer.user.value_or(""), parameters.time("since", 1, snapshot.time),
                       std::min(parameters.number("limit", 100, 1), kMostJobs)};
  if (!parameters.left().empty()) parameters.mistake = "the parameters are since and limit";
  if (!parameters.mistake.empty()) return error_reply(400, parameters.mistake);
  const auto jobs = history.jobs(query);
  if (!jobs) return failure_reply(jobs.error());
  const auto as_value = [&](const JobSummary& one) { return job_as_value(one, snapshot); };
  if (id.empty()) return json_reply(Value::Object{{"jobs", Value::array_of(*jobs, as_value)}});
  if (jobs->empty()) return error_reply(404, fmt::format("no job {} is known here", clip(id, 100)));
  return json_reply(Value::Object{{"job", as_value(jobs->front())}});
}

HttpReply recording_reply(const Snapshot& snapshot, const History& history, const Viewer& viewer,
                          const std::string& id) {
  const auto jobs = history.jobs({id, viewer.user.value_or("")});
  if (!jobs) return failure_reply(jobs.error());
  if (id.empty() || jobs->empty())
    return error_reply(404, fmt::format("no job {} is known here", clip(id, 100)));
  const auto recording = recording_of(history, jobs->front(), snapshot.node);
  return recording ? HttpReply{200, "application/jsonl", *recording}
                   : failure_reply(recording.error());
}

// Only an agent that probes one now reads its history for them.
Result<Value::Array> endpoints_in(const Snapshot& snapshot, const History& history, double since,
                                  double until) {
  constexpr double kMostPoints = 20000;
  constexpr double kToleranceSeconds = 10;
  if (std::ranges::all_of(snapshot.harvests,
                          [](const auto& one) { return one->endpoints.empty(); }))
    return Value::Array();
  until = std::min(until, snapshot.time);
  const double known_since = std::max(since, history.earliest().value_or(snapshot.time));
  const SeriesQuery query{[](std::string_view name, std::string_view) {
                            return is_one_of(name, {kWatchedSeconds, kDownSeconds, kBootTime});
                          },
                          since, until, std::max((until - known_since) / kMostPoints, 0.1)};
  // Old rows are a quarter of an hour apart, and a period that is over may end between two.
  const double last_step = until < snapshot.time ? 900 : query.step;
  return history.series(query).map([&](const std::vector<TimeSeries>& series) {
    return availability_in(series, {until, last_step, kToleranceSeconds});
  });
}

HttpReply usage_reply(const Snapshot& snapshot, const History& history, const Viewer& viewer,
                      Parameters parameters) {
  const double since = parameters.time("since", -86400, snapshot.time);
  const double until = parameters.time("until", 0, snapshot.time);
  if (!parameters.left().empty()) parameters.mistake = "the parameters are since and until";
  if (!parameters.mistake.empty()) return error_reply(400, parameters.mistake);
  const auto jobs = usage_in(history, since, until, viewer.user.value_or(""));
  if (!jobs) return failure_reply(jobs.error());
  const auto endpoints = endpoints_in(snapshot, history, since, until);
  if (!endpoints) return failure_reply(endpoints.error());
  return json_reply(Value::Object{
      {"node", snapshot.node},
      {"endpoints", *endpoints},
      {"history_since", history.earliest().value_or(snapshot.time)},
      {"only_user", viewer.user},
      {"jobs", Value::array_of(*jobs, [](const JobSummary& one) { return to_value(one); })}});
}

// Root, and whoever runs the agent, are operators.
bool is_operator(const HttpRequest& request) {
  return request.peer_uid.value_or(0) == 0 || request.peer_uid == getuid();
}

}  // namespace

Value node_as_value(const Snapshot& snapshot, const Viewer& viewer) {
  Value jobs = Value::Array{};
  for (const JobSummary& one : snapshot.jobs) {
    if (viewer.sees(one.job)) jobs.append(job_as_value(one, snapshot));
  }
  Value series = Value::Array{};
  snapshot.for_each([&](const Reading& one) {
    if (!viewer.sees_series(one.labels)) return;
    series.append(Value::Object{
        {"name", one.name}, {"labels", labels_as_value(one.labels)}, {"value", one.value}});
  });
  Value errors = Value::Array{};
  for (const auto& [labels, error] : snapshot.errors) {
    if (viewer.sees_series(labels))
      errors.append(Value::Object{{"labels", labels_as_value(labels)}, {"error", error}});
  }
  Value node = Value::Object{{"node", snapshot.node}, {"time", snapshot.time}};
  node.add("jobs", std::move(jobs));
  node.add("errors", std::move(errors));
  node.add("series", std::move(series));
  return node;
}

void Routes::show(std::shared_ptr<const Snapshot> snapshot) {
  const std::scoped_lock lock(mutex_);
  latest_.swap(snapshot);
}

HttpService Routes::service() const {
  return {[this](const HttpRequest& request) { return answer(request); },
          [this](const HttpRequest& request) {
            return refusal_of(access_, request) ||
                   (is_operator(request) &&
                    is_one_of(before(request.target, "?"), {"/metrics", "/healthz"}));
          }};
}

HttpReply Routes::answer(const HttpRequest& request) const {
  if (auto refusal = refusal_of(access_, request)) return std::move(*refusal);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Snapshot> snapshot = latest_;
  lock.unlock();
  const Viewer viewer{is_operator(request) ? std::nullopt
                                           : std::optional(name_of_user(*request.peer_uid))};
  std::string_view path = before(request.target, "?");
  Parameters parameters(request.target);
  if (path == "/metrics") return {200, kExpositionType, exposition_of(*snapshot, viewer, as_dcgm_)};
  if (path == "/healthz") return {200, "text/plain", "ok\n"};
  if (path == "/") {
    const PageQuery query{parameters.text("job_id"), parameters.number("seconds", 900, 10)};
    if (!parameters.mistake.empty()) return error_reply(400, parameters.mistake);
    return {200, "text/html; charset=utf-8", page_of(*snapshot, history_, viewer, query)};
  }
  if (path == "/api/v1/node") return json_reply(node_as_value(*snapshot, viewer));
  if (path == "/api/v1/usage")
    return usage_reply(*snapshot, history_, viewer, std::move(parameters));
  if (path == "/api/v1/series")
    return series_reply(*snapshot, history_, viewer, std::move(parameters));
  if (path.starts_with("/api/v1/jobs/") && after(path, "/jobs/").ends_with("/recording")) {
    return recording_reply(*snapshot, history_, viewer,
                           percent_decoded(before(after(path, "/jobs/"), "/recording")));
  }
  if (path == "/api/v1/jobs" || path.starts_with("/api/v1/jobs/")) {
    return jobs_reply(*snapshot, history_, viewer, percent_decoded(after(path, "/jobs/")),
                      std::move(parameters));
  }
  return error_reply(
      404, "the routes are /, /metrics, /healthz, and /api/v1/node, jobs, series and usage");
}

}  // namespace strata
