#include "census/scheduler_agent.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/text.h"
#include "base/utf8.h"
#include "census/questions.h"
#include "census/queue.h"
#include "monitor/exposition.h"
#include "system/subprocess.h"

namespace strata {
namespace {

constexpr double kMostSeconds = 200;  // Above the deadlines of the child's own commands.

std::string page_of(Harvest readings) {
  return exposition_of({.harvests = {std::make_shared<Harvest>(std::move(readings))}}, {}, false);
}

std::string complaint_line(std::string_view why) {
  return fmt::format("# strata: {}\n", printable(replace_all(why, "\n", "; ")));
}

std::string page_of_failure(std::string_view scheduler, std::string_view why) {
  Harvest readings;
  readings.add("strata_scheduler_up", labels_of({{"scheduler", scheduler}}), 0);
  return complaint_line(why) + page_of(std::move(readings));
}

// Empty if a signal came first.
std::optional<Result<std::string>> ask_child(const std::vector<std::string>& arguments,
                                             const StopSignals& stop) {
  auto child = Subprocess::start_self(arguments);
  if (!child) return pass_on(child);
  const double deadline = steady_seconds() + kMostSeconds;
  while (!wait_for_input(child->channel(), 0.1)) {
    if (stop.come_before(0)) return std::nullopt;
    if (steady_seconds() > deadline) return failure("no answer in time");
  }
  auto page = child->receive("", 10);
  if (page && (child->wait(5) > 3 || page->empty()))
    return failure("the scheduler's answer could not be read");
  return page;
}

}  // namespace

Result<std::string> scheduler_exposition(const CensusOptions& options, bool as_slurm_exporter) {
  const auto survey = survey_queue(options);
  if (!survey && survey.error().kind != Error::Kind::system) return pass_on(survey);
  if (!survey) return page_of_failure(scheduler_here(options), survey.error().message);
  const Queue queue(*survey);
  Harvest readings;
  readings.add("strata_scheduler_up", labels_of({{"scheduler", survey->listing.scheduler}}),
               survey->has_all_answers ? 1 : 0);
  add_queue_readings(queue, readings);
  const auto& unseen = survey->skipped;
  return (unseen.empty() ? "" : complaint_line(unseen[0].what + ": " + unseen[0].why)) +
         page_of(std::move(readings)) +
         (as_slurm_exporter ? slurm_exporter_exposition_of(queue) : "");
}

bool is_scheduler_up(std::string_view exposition) {
  return after(after(exposition, "\nstrata_scheduler_up"), " ").starts_with('1');
}

Result<void> run_scheduler_agent(const Doors& doors, std::string_view scheduler,
                                 const std::vector<std::string>& arguments,
                                 double interval_seconds) {
  const StopSignals stop;
  std::mutex mutex;
  std::string latest;
  HttpServer server({[&](const HttpRequest& request) -> HttpReply {
                       if (auto refusal = refusal_of(doors.access, request))
                         return std::move(*refusal);
                       const std::string_view path = before(request.target, "?");
                       if (path == "/healthz") return {200, "text/plain", "ok\n"};
                       if (path != "/metrics")
                         return error_reply(404, "the routes are /metrics and /healthz");
                       const std::scoped_lock lock(mutex);
                       if (latest.empty())
                         return error_reply(503, "the scheduler has not answered yet");
                       return {200, kExpositionType, latest};
                     },
                     [](const HttpRequest&) { return true; }});
  if (auto open = open_doors(server, doors); !open) return open;
  server.start();
  std::optional<double> succeeded_at;
  std::string complaint;
  do {
    const auto answer = ask_child(arguments, stop);
    if (!answer) break;
    std::string page = *answer ? **answer : page_of_failure(scheduler, answer->error().message);
    if (is_scheduler_up(page)) succeeded_at = std::floor(seconds_since_1970());
    const std::string said(page.starts_with("# strata: ") ? before(after(page, ": "), "\n") : "");
    if (said != std::exchange(complaint, said))
      tell_operator(said.empty() ? "the scheduler answers again" : said);
    Harvest own;
    own.add("strata_scheduler_last_success_time_seconds", "", succeeded_at);
    page += page_of(std::move(own));
    const std::scoped_lock lock(mutex);
    latest = std::move(page);
  } while (!stop.come_before(steady_seconds() + interval_seconds));
  return {};
}

}  // namespace strata
