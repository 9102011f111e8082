#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lint/mistakes.h"

namespace strata {

// One option of a directive, as it was meant: a misspelt or misplaced one counts too, so that one
// mistake makes one finding.
struct Directive {
  std::string name;  // Slurm's long name. For PBS the letter, or the resource of a -l.
  std::string value;
  Span span;
};

// A word of a directive, without its quotes.
struct DirectiveWord {
  std::string text;
  Span span;
};
using DirectiveLine = std::vector<DirectiveWord>;

// The lines that are, or were meant to be, directives with `prefix`. Reports those that the
// scheduler would pass over. `comments` are the places of all comments, if they are known.
std::vector<DirectiveLine> find_directives(std::string_view prefix,
                                           const std::vector<std::size_t>* comments,
                                           Mistakes& mistakes);
std::vector<Directive> read_sbatch_options(const std::vector<DirectiveLine>& lines,
                                           Mistakes& mistakes);
// The long name of the option that `word` starts.
std::string sbatch_option_name(std::string_view word);
std::vector<Directive> read_qsub_options(const std::vector<DirectiveLine>& lines,
                                         Mistakes& mistakes);

// What the directives ask for. An empty number is unknown.
struct Allocation {
  bool stated = false;  // There are directives, of one job.
  bool slurm = false;
  std::optional<int> nodes;
  std::optional<int> tasks;
  std::optional<int> cpus_per_task;
  std::optional<int> cpus;    // In all.
  bool cpus_assumed = false;  // No directive says so, and the site's default may be higher.
  bool exclusive = false;
  bool has_gpus = false;
  std::optional<int> gpus_per_node;
  std::optional<int> gpus;
  bool site_shares_gpus = false;  // Through gres/mps, shards or a feature.
  bool amd = false;
  Span gpu_span;
  Span cpu_span;

  std::optional<int> cpus_per_node() const;
};
Allocation slurm_allocation(const std::vector<Directive>& directives);
// Reports chunks that may share a host.
Allocation pbs_allocation(const std::vector<Directive>& directives, Mistakes& mistakes);

// Whether a template will fill some of it in: XXXnodesXXX, {{nodes}}, {nodes}, <nodes> or @NODES@.
bool has_placeholder(std::string_view text);

// A count that a job could have.
std::optional<int> job_count(std::string_view text);
// Empty if either is unknown, or the product is beyond any job.
std::optional<int> times(std::optional<int> a, std::optional<int> b);

}  // namespace strata
