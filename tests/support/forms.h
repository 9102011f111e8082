#pragma once
#include <functional>
#include <string>
#include <vector>

namespace strata {

// A way in which a text gets changed between its program and strata.
struct Form {
  std::string name;
  std::function<std::string(const std::string&)> apply;
  bool names_a_writer = false;   // It adds a host or rank, which the result then rightly shows.
  bool is_of_jobs_only = false;  // Nothing does it to each line of a scheduler's listing.
};

const std::vector<Form>& input_forms();

// What must not differ between the forms of `bytes`: the records and the diagnosis. Without
// `writers`, all that depends on who wrote a line is left out.
std::string essence_of(const std::string& bytes, bool writers);

}  // namespace strata
