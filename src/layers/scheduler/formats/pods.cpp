#include "layers/scheduler/formats/pods.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/timestamp.h"
#include "layers/scheduler/formats/workloads.h"

namespace strata {

const Value* condition_of(const Value& object, std::string_view type, std::string_view status) {
  for (const Value& condition : object["status"]["conditions"].items()) {
    if (condition["type"].text() == type && condition["status"].text() == status) return &condition;
  }
  return nullptr;
}

std::string words_of(const Value& cause) {
  const std::string_view reason = cause["reason"].text();
  const std::string_view message = cause["message"].text();
  return clip(fmt::format("{}{}{}", reason, reason.empty() || message.empty() ? "" : ": ", message),
              400);
}

std::string hindrance_of(const Value& pod) {
  if (const Value* unscheduled = condition_of(pod, "PodScheduled", "False"))
    return words_of(*unscheduled);
  for (const char* key : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value& container : pod["status"][key].items()) {
      if (const Value& waiting = container["state"]["waiting"]; !waiting.is_null())
        return words_of(waiting);
    }
  }
  return "";
}

std::optional<int> failure_code_of(const Value& pod) {
  for (const Value& container : pod["status"]["containerStatuses"].items()) {
    for (const char* key : {"state", "lastState"}) {
      if (const auto code = container[key]["terminated"]["exitCode"].integer(); code > 0)
        return static_cast<int>(*code);
    }
  }
  return std::nullopt;
}

const Value& main_container(const Value& pod) {
  const Value& containers = pod["spec"]["containers"];
  const auto most = std::ranges::max_element(
      containers.items(), {}, [](const Value& one) { return sum_of(container_gpus(one)); });
  return most == containers.items().end() ? containers : *most;
}

std::optional<double> seconds_together(const std::vector<Value>& pods) {
  double start = 0;
  double end = 0;
  for (const Value& pod : pods) {
    const auto& containers = pod["status"]["containerStatuses"].items();
    const auto main = std::ranges::find(containers, main_container(pod)["name"].text(),
                                        [](const Value& one) { return one["name"].text(); });
    if (main == containers.end()) return std::nullopt;
    const Timestamp started = find_timestamp((*main)["state"]["terminated"]["startedAt"].text());
    const Timestamp ended = find_timestamp((*main)["state"]["terminated"]["finishedAt"].text());
    if (!started.known() || !ended.known()) return std::nullopt;
    start = std::max(start, started.seconds);
    end = std::max(end, ended.seconds);
  }
  return pods.empty() ? std::nullopt : std::optional(std::max(end - start, 0.0));
}

}  // namespace strata
