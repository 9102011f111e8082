#include "audit/scheduler/slurm_settings.h"

#include <fmt/core.h>

#include <algorithm>

#include "audit/looks.h"
#include "base/text.h"
#include "layers/scheduler/probes/slurm_files.h"
#include "system/files.h"
#include "system/kernel_files.h"

namespace strata {
namespace {

bool is_judged(std::string_view key) {
  return contains_any(key, {"prolog", "epilog"}) || key.ends_with("program") ||
         key.ends_with("script") ||
         is_one_of(key,
                   {"taskplugin", "grestypes", "privatedata", "jobcontainertype", "namespacetype",
                    "slurmuser", "cgroupplugin", "constraindevices", "constrainramspace",
                    "autodetect", "file", "multiplefiles", "basepath", "dirs", "mailprog",
                    "plugindir", "selecttypeparameters", "allowedramspace"});
}

// slurmd's own word comes first: a user's variable may name another cluster's file.
std::vector<std::string> files_named_by_slurmd(const System& system) {
  const auto daemons = pids_of(system, "slurmd");
  const auto file_of_daemon = [&](const char* name) {
    return daemons.size() == 1
               ? system.read_unrecorded(fmt::format("/proc/{}/{}", daemons[0], name)).value()
               : "";
  };
  using namespace std::string_view_literals;
  return {std::string(before(after(file_of_daemon("cmdline"), "\0-f\0"sv), "\0"sv)),
          std::string(variable_in(file_of_daemon("environ"), "SLURM_CONF"))};
}

Value look_at_settings(const System& system) {
  SlurmFiles files(system, files_named_by_slurmd(system));
  Value found;
  found.at("path") = files.main_file();
  if (files.main_file().empty()) return found;
  std::vector<SlurmLine> lines = files.main_lines();
  for (const char* name : {"cgroup.conf", "gres.conf", "job_container.conf"})
    std::ranges::move(files.lines_beside(name), std::back_inserter(lines));
  const std::string node = system.read_unrecorded("/proc/sys/kernel/hostname").value();
  for (const SlurmLine& line : lines) {
    for (const auto& [key, value] : line.settings) {
      if (is_judged(key) && line.holds_for(node))
        found.at("settings").append(Value::Array{key, value, line.path, line.number});
    }
  }
  found.at("files") = Value::array_of(files.files());
  if (!files.problem().empty()) found.at("problem") = files.problem();
  return found;
}

}  // namespace

std::vector<SlurmSetting> SlurmSettings::all(std::string_view name) const {
  std::vector<SlurmSetting> found;
  for (const SlurmSetting& one : settings) {
    if (one.key == lower(name))
      found.emplace_back(one).place.text = fmt::format("{}={}", name, one.value);
  }
  return found;
}

SlurmSetting SlurmSettings::operator[](std::string_view name) const {
  const auto found = all(name);
  if (!found.empty()) return found.back();
  const std::string file =
      name.starts_with("Constrain") ? fmt::format("{}cgroup.conf", folder_of(path)) : path;
  return {.place = {file, 0, fmt::format("{} is not set", name)}};
}

bool SlurmSettings::has(std::string_view name, std::string_view word) const {
  return contains(lower((*this)[name].value), word);
}

bool SlurmSettings::is_on(std::string_view name) const {
  return is_one_of(lower((*this)[name].value), {"yes", "true", "up", "1"});
}

bool SlurmSettings::can_judge(std::string_view rule, Controls& controls) const {
  const std::string& scheduler = controls.machine.scheduler;
  if (scheduler == "pbs") {
    controls.unknown(rule, "strata does not read PBS's settings");
  } else if (!problem.empty()) {
    controls.unknown(rule, problem);
  } else if (!path.empty()) {
    return true;
  } else if (scheduler == "slurm") {
    controls.unknown(rule, "slurm.conf was not found; set SLURM_CONF");
  } else if (scheduler.empty()) {
    note_no_scheduler(rule, controls);
  } else {
    controls.absent(rule, "it is a setting of Slurm's");
  }
  return false;
}

SlurmSettings probe_slurm_settings(System& system) {
  const auto found = ask_for(system, "slurm settings", [&] { return look_at_settings(system); });
  if (!found) return {.problem = "slurm.conf: " + found.error().message};
  SlurmSettings read{std::string((*found)["path"].text()), std::string((*found)["problem"].text()),
                     (*found)["files"].texts()};
  for (const Value& entry : (*found)["settings"].items()) {
    const auto& parts = entry.items();
    if (parts.size() == 4)
      read.settings.push_back({std::string(parts[0].text()),
                               std::string(parts[1].text()),
                               {std::string(parts[2].text()),
                                static_cast<std::uint64_t>(parts[3].integer().value_or(0))}});
  }
  return read;
}

}  // namespace strata
