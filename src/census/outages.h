#pragma once
#include "census/observed.h"
#include "model/report.h"

namespace strata {

// Adds the inference endpoints that a server knows of to `observed`.
void observe_endpoints(const Prometheus& server, Period period, Observed& observed);

// Adds their availability and outages, if there are any endpoints.
void describe_endpoints(const Value::Array& endpoints, Report& report);

}  // namespace strata
