#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "lint/directives.h"
#include "lint/knowledge.h"

namespace strata {
namespace {

constexpr const char* kWrongPbsDirective = "scheduler.script.directive-wrong";

// A name that is like no known one may be the site's own. `name` is a part of what `word` holds.
std::string resource_meant(std::string_view name, Span word, Mistakes& mistakes) {
  const auto known = split_words(lint_knowledge("pbs_resources").text());
  const std::string_view meant = name.size() < 4 ? ""
                                 : is_one_of(name, {"ngpu", "ncpu"})
                                     ? *std::ranges::find(known, std::string(name) + "s")
                                     : surely_meant(lower(name), known);
  const std::size_t at = mistakes.text(word).find(std::string(name) + "=");
  if (meant.empty() || meant == name || at == std::string_view::npos ||
      is_one_of(name, {"nmics", "mode", "model", "ncores"}))
    return std::string(name);
  const Span span{word.begin + at, word.begin + at + name.size()};
  mistakes.add(kWrongPbsDirective, span, fmt::format("PBS has no resource {}", name))
      .advise(fmt::format("Write {}.", meant))
      .fix(span, std::string(meant));
  return std::string(meant);
}

void read_resources(const DirectiveWord& list, std::vector<Directive>& directives,
                    Mistakes& mistakes) {
  for (const std::string_view resource : split(list.text, ',')) {
    Directive directive{resource_meant(before(resource, "="), list.span, mistakes),
                        std::string(after(resource, "=")), list.span};
    if (directive.name == "select") {
      for (const std::string_view part : split(after(resource, "="), ':')) {
        const std::string name(before(part, "="));
        if (contains(part, "="))
          directive.value = replace_all(directive.value, ":" + name + "=",
                                        ":" + resource_meant(name, list.span, mistakes) + "=");
      }
    }
    if (contains(resource, "$"))
      mistakes.add(kWrongPbsDirective, list.span, "A directive does not expand shell variables")
          .advise("Write the value out, or give the option on qsub's command line.");
    directives.push_back(std::move(directive));
  }
}

void read_qsub_line(const DirectiveLine& words, std::vector<Directive>& directives,
                    Mistakes& mistakes) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    DirectiveWord word = words[i];
    const std::string letter = word.text.starts_with('-') ? word.text.substr(1, 1) : "";
    if (!letter.empty() && contains(lint_knowledge("qsub_flags").text(), letter)) continue;
    if (letter.empty() || !contains(lint_knowledge("qsub_options").text(), letter)) {
      if (!has_placeholder(word.text))
        mistakes
            .add(kWrongPbsDirective, word.span,
                 fmt::format("\"{}\" is no option of qsub", clip(word.text, 40)))
            .advise("Give resources as -l NAME=VALUE, without spaces.");
      return;
    }
    word.text.erase(0, 2);
    if (word.text.empty() && i + 1 < words.size()) word = words[++i];
    if (letter == "l") {
      read_resources(word, directives, mistakes);
    } else {
      directives.push_back({letter, word.text, word.span});
    }
  }
}

// "2:ncpus=8:ngpus=4+1:ncpus=4", or Torque's "2:ppn=8:gpus=4".
void add_chunks(const Directive& request, Allocation& job) {
  job.nodes = job.tasks = job.cpus = job.gpus = 0;
  const auto add = [](std::optional<int>& sum, std::optional<int> more) {
    sum = sum && more ? times(*sum + *more, 1) : std::nullopt;
  };
  std::set<std::optional<int>> gpu_counts;
  for (const std::string_view chunk : split(request.value, '+')) {
    std::map<std::string_view, std::optional<int>> amounts = {
        {"ncpus", 1}, {"mpiprocs", 1}, {"ngpus", 0}};
    const auto parts = split(chunk, ':');
    const auto count = contains(parts[0], "=") ? 1 : job_count(parts[0]);
    for (const std::string_view part : parts) {
      const std::string_view name = before(part, "=");
      amounts[name == "gpus"  ? "ngpus"
              : name == "ppn" ? "ncpus"
                              : name] = job_count(after(part, "="));
      if (name == "ppn") amounts["mpiprocs"] = amounts["ncpus"];
      job.has_gpus |= contains(name, "gpu") && after(part, "=") != "0";
    }
    add(job.nodes, count);
    add(job.tasks, times(count, amounts["mpiprocs"]));
    add(job.cpus, times(count, amounts["ncpus"]));
    add(job.gpus, times(count, amounts["ngpus"]));
    gpu_counts.insert(amounts["ngpus"]);
  }
  if (gpu_counts.size() == 1 && *gpu_counts.begin() > 0) job.gpus_per_node = *gpu_counts.begin();
  if (job.gpus == 0) job.gpus.reset();
  if (job.nodes == 0) job.nodes.reset();
  job.cpus_assumed = !contains_any(request.value, {"ncpus", "ppn"});
  job.gpu_span = job.cpu_span = request.span;
}

void check_placement(const Directive& select, const Directive* place, const Allocation& job,
                     Mistakes& mistakes) {
  const auto parts = place != nullptr ? split(place->value, ':') : std::vector<std::string_view>{};
  if (!(job.nodes > 1) ||
      std::ranges::count(parts, "scatter") + std::ranges::count(parts, "pack") > 0)
    return;
  Mistake& mistake = mistakes.add("scheduler.script.chunks-may-share",
                                  place != nullptr ? place->span : select.span,
                                  fmt::format("These {} chunks may land on one host", *job.nodes));
  const std::size_t end = mistakes.whole_line(select.span.begin).end;
  if (place == nullptr) mistake.fix({end, end}, "#PBS -l place=scatter\n");
  if (place != nullptr) mistake.advise("Use place=scatter, as in place=scatter:excl.");
}

}  // namespace

std::vector<Directive> read_qsub_options(const std::vector<DirectiveLine>& lines,
                                         Mistakes& mistakes) {
  std::vector<Directive> directives;
  for (const DirectiveLine& line : lines) read_qsub_line(line, directives, mistakes);
  return directives;
}

Allocation pbs_allocation(const std::vector<Directive>& directives, Mistakes& mistakes) {
  std::map<std::string, const Directive*> last;
  for (const Directive& one : directives) last[one.name] = &one;
  Allocation job{.stated = !directives.empty()};
  if (const Directive* chunks = last["select"] != nullptr ? last["select"] : last["nodes"])
    add_chunks(*chunks, job);
  const Directive* place = last["place"];
  job.exclusive = place != nullptr && contains(place->value, "excl");
  if (last["select"] != nullptr) check_placement(*last["select"], place, job, mistakes);
  if (place != nullptr && contains(place->value, "pack")) {
    job.nodes = 1;
    job.gpus_per_node = job.gpus;
  }
  for (const Directive& one : directives) {
    if (!contains(one.name, "gpu") || one.value == "0") continue;
    job.has_gpus = true;
    job.gpu_span = one.span;
  }
  return job;
}

}  // namespace strata
