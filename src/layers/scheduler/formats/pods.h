#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "base/value.h"

// What the status of a pod or a workload says.
namespace strata {

const Value* condition_of(const Value& object, std::string_view type,
                          std::string_view status = "True");
// "Reason: message".
std::string words_of(const Value& cause);
// Why a pod does not run; empty if nothing holds it up.
std::string hindrance_of(const Value& pod);
// The container that has the GPUs, and not a sidecar.
const Value& main_container(const Value& pod);
// From when the last of the pods started to when the last ended. Empty until all have.
std::optional<double> seconds_together(const std::vector<Value>& pods);
// The exit code of a container that has failed.
std::optional<int> failure_code_of(const Value& pod);

}  // namespace strata
