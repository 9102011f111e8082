#include "layers/scheduler/probes/slurm_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "system/files.h"
#include "system/process.h"

namespace strata {
namespace {

constexpr std::size_t kMostSlurmFiles = 200;

bool is_there(const System& system, const std::string& path) {
  return system.read_unrecorded(path).status != Answer::Status::absent;
}

}  // namespace

SlurmFiles::SlurmFiles(const System& system, std::vector<std::string> preferred) : system_(system) {
  std::vector<std::string> places = std::move(preferred);
  places.emplace_back(environment_variable("SLURM_CONF"));
  // The first exists only where slurmd gets its files from the controller, and then it alone
  // counts.
  for (const char* folder : {"/run/slurm/conf", "/etc/slurm", "/etc/slurm-llnl", "/opt/slurm/etc",
                             "/usr/local/etc/slurm", "/usr/local/etc"})
    places.push_back(fmt::format("{}/slurm.conf", folder));
  for (const std::string& place : places) {
    if (is_one_of(place, {"", "/dev/null"})) continue;
    const std::string path = place.starts_with('/') ? place : absolute_path(place);
    const std::string folder(folder_of(path));
    if (is_there(system, path)) {
      main_file_ = path;
      folder_ = folder;
      return;
    }
    // A container may have been given only that.
    if (folder_.empty() && is_there(system, folder + "gres.conf")) folder_ = folder;
  }
}

// NOLINTBEGIN(misc-no-recursion): kMostSlurmFiles bounds it.
std::vector<SlurmLine> SlurmFiles::main_lines() {
  has_read_main_ = true;
  std::vector<SlurmLine> lines;
  if (!main_file_.empty()) read(main_file_, lines);
  return lines;
}

std::vector<SlurmLine> SlurmFiles::lines_beside(std::string_view name) {
  std::vector<SlurmLine> lines;
  const std::string path = folder_ + std::string(name);
  if (!folder_.empty() && is_there(system_, path)) read(path, lines);
  return lines;
}

void SlurmFiles::read(const std::string& path, std::vector<SlurmLine>& lines) {
  if (files_.size() >= kMostSlurmFiles) {
    problem_ = path + ": too many files are included";
    return;
  }
  const Answer text = system_.read_unrecorded(path);
  if (!text) {
    problem_ = fmt::format("{}: {}", path, text.reason());
    return;
  }
  files_.push_back(path);
  for (SlurmLine& line : parse_slurm_lines(path, text.text)) {
    if (const std::string_view name = line.value_of("clustername"); !name.empty())
      cluster_ = lower(name);
    const std::string written(line.value_of("include"));
    lines.push_back(std::move(line));
    if (written.empty()) continue;
    for (const std::string& file : paths_matching(system_, included_path(written)))
      read(file, lines);
  }
}

std::string SlurmFiles::included_path(std::string_view written) {
  if (contains(written, "%c") && !has_read_main_) main_lines();
  const std::string path = replace_all(written, "%c", cluster_);
  return path.starts_with('/') ? path : folder_ + path;
}
// NOLINTEND(misc-no-recursion)

}  // namespace strata
