// bench_faults FIRST COUNT diagnoses simulated jobs, and prints a JSON line for each, which
// bench/accuracy.py scores. bench_faults --write FOLDER SEED NODES [SECONDS] saves one job's files.
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/compression.h"
#include "base/json.h"
#include "base/number.h"
#include "sim/job_signals.h"
#include "sim/job_trial.h"
#include "system/files.h"

namespace strata::sim {
namespace {

Value outcome_of(unsigned seed) {
  const Story story = trial_story(seed);
  const Report report = diagnosis_of(story);
  std::vector<Mishap> faults = story.mishaps;
  std::erase_if(faults, [](const Mishap& one) { return one.is_harmless; });
  const Mishap* named = named_by(report, story);
  const bool names_all = std::ranges::all_of(faults, [&](const Mishap& fault) {
    return std::ranges::any_of(report.findings,
                               [&](const Finding& one) { return names(one, fault); });
  });
  Value outcome = Value::Object{
      {"seed", seed},
      {"ranks", story.nodes * kGpus},
      {"faults",
       Value::array_of(faults, [](const Mishap& one) { return Value(kind_of(one.fault).name); })},
      {"anomaly", faults.size() < story.mishaps.size()
                      ? Value(kind_of(story.mishaps.back().fault).name)
                      : Value()},
      {"ranks_report", story.ranks_report},
      {"verdict", name_of(report.verdict)},
      {"cause", report.has_cause ? Value(report.findings[0].rule) : Value()},
      {"right", named != nullptr},
      {"names_all", names_all},
      {"summary", report.headline}};
  if (faults.empty()) return outcome;
  const FaultKind& kind = kind_of((named != nullptr ? *named : faults[0]).fault);
  outcome.add("layer", kind.layer);
  // That takes a diagnosis for each second.
  const bool hangs = kind.course == FaultKind::Course::hangs;
  if (story.nodes <= 2 && faults.size() == 1 &&
      (hangs || kind.course == FaultKind::Course::slows)) {
    outcome.add(hangs ? "hang_seconds" : "slow_seconds", seconds_to_detect(story));
    outcome.add("gap_seconds", story.step_seconds);
  }
  return outcome;
}

int write(const std::vector<std::string>& arguments) {
  const auto number = [&](std::size_t i) { return parse_integer(arguments[i]).value_or(1); };
  Story story = trial_story(static_cast<unsigned>(number(2)), number(3));
  story.has_all_series = true;
  if (arguments.size() > 4) {
    const double stretch = number(4) / story.seconds;
    for (Mishap& one : story.mishaps) {
      one.from *= stretch;
      one.to *= stretch;
    }
    story.checkpoint_every *= stretch;
    story.evaluation_every *= stretch;
    story.seconds = number(4);
  }
  for (int node = 0; node < story.nodes; ++node) {
    const std::string folder = arguments[1] + "/" + name_of_node(node);
    if (!make_folder(folder) ||
        !write_file(folder + "/signals.jsonl.gz", gzip(recording_of(story, node))))
      return 2;
  }
  for (const Mishap& one : story.mishaps)
    fmt::print("{} {}\n", name_of_node(one.node), kind_of(one.fault).name);
  return log_of(story).empty() || write_file(arguments[1] + "/slurm-77.out", log_of(story)) ? 0 : 2;
}

}  // namespace
}  // namespace strata::sim

int main(int argc, char** argv) {
  using namespace strata;
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.size() >= 4 && arguments[0] == "--write") return sim::write(arguments);
  if (arguments.size() != 2) return 2;
  const unsigned first = parse_integer<unsigned>(arguments[0]).value_or(0);
  for (unsigned i = 0; i < parse_integer<unsigned>(arguments[1]); ++i)
    fmt::print("{}", to_json_line(sim::outcome_of(first + i)));
  return 0;
}
