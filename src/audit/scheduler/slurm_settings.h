#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "audit/controls.h"
#include "system/system.h"

// Slurm's configuration, from the node's own files: the controller is not asked.
namespace strata {

struct SlurmSetting {
  std::string key;  // In lower case.
  std::string value;
  Citation place;
};

struct SlurmSettings {
  std::string path;     // Of slurm.conf. Empty if there is none.
  std::string problem;  // Why some of it could not be read.
  std::vector<std::string> files;
  // Only those that the audit judges: others may hold passwords.
  std::vector<SlurmSetting> settings;

  // The last of that name, or one that is empty but for a place that says so.
  SlurmSetting operator[](std::string_view name) const;
  std::vector<SlurmSetting> all(std::string_view name) const;
  // Whether one of the words of its value holds `word`, in any case.
  bool has(std::string_view name, std::string_view word) const;
  bool is_on(std::string_view name) const;

  // Whether `rule` can be judged by them. If not, it has got the state that says why.
  bool can_judge(std::string_view rule, Controls& controls) const;
};

SlurmSettings probe_slurm_settings(System& system);

}  // namespace strata
