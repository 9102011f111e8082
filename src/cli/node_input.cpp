#include "cli/node_input.h"

#include "cli/number_input.h"
#include "cli/sampling.h"

namespace strata {

void NodeInput::add_file_options(std::vector<Option>& options) {
  options.insert(options.end(),
                 {{"PATH", "", "The same as --from", &given_.paths},
                  {"--from", "PATH", "Captures or saved tool output, in place of this machine",
                   &given_.paths}});
}

void NodeInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--root", "DIR", "Read /proc, /sys, /dev and /etc under DIR", &given_.look.root},
       {"--timeout", "SECONDS", "How long a driver may take to answer (30)", &timeout_},
       {"--interval", "SECONDS",
        "The wait before a second reading of error counters; 0 for none (1)", &interval_}});
  reach_.add_options(options);
}

Result<Sources> NodeInput::sources(const std::optional<Profile>& profile) const {
  Sources sources = given_;
  auto given_reach =
      set_seconds("--timeout", timeout_, sources.look.timeout_seconds, 0.1, 3600)
          .and_then([&] {
            return set_seconds("--interval", interval_, sources.look.interval_seconds, 0, 3600);
          })
          .and_then([&] { return reach_.reach(); });
  if (!given_reach) return pass_on(given_reach);
  Reach& reach = sources.reach = std::move(*given_reach);
  // A node gets as long again to be reached as its driver has to answer.
  reach.limits.seconds = (2 * sources.look.timeout_seconds) + sources.look.interval_seconds;
  if (!sources.paths.empty() && (!reach.via.empty() || !sources.look.root.empty()))
    return failure("\"" + sources.paths.front() +
                   "\" would be read as a saved file, which does not go with --nodelist, --via or "
                   "--root; nodes are listed with commas, as in -w gpu1,gpu2");
  if (const auto root = checked_root(sources.look.root); !root && reach.via.empty())
    return pass_on(root);
  if (sources.look.root == "/") sources.look.root.clear();
  if (profile) {
    for (const Profile::Check& check : profile->checks)
      sources.site_checks.push_back(check.name + "=" + check.command);
  }
  return sources;
}

}  // namespace strata
