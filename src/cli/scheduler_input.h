#pragma once
#include <string>
#include <vector>

#include "census/survey.h"
#include "cli/command.h"

namespace strata {

// The options that say which scheduler to ask, or which of its saved output to read.
class SchedulerInput {
 public:
  // `choices` is how the help shows the values of --scheduler.
  void add_options(std::vector<Option>& options, std::string_view choices, std::string_view help);
  Result<CensusOptions> options(bool may_be_none = false) const;

  CensusOptions given;
};

}  // namespace strata
