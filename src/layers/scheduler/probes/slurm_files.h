#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "layers/scheduler/formats/slurm_conf.h"
#include "system/system.h"

namespace strata {

// Slurm's configuration as this node has it, with each included file in its place. Nothing is
// recorded.
class SlurmFiles {
 public:
  // slurm.conf is the first that exists of `preferred`, SLURM_CONF and the usual places.
  explicit SlurmFiles(const System& system, std::vector<std::string> preferred = {});

  const std::string& main_file() const { return main_file_; }  // Empty if there is none.
  std::vector<SlurmLine> main_lines();
  // Of a file such as gres.conf. There are none if it is missing.
  std::vector<SlurmLine> lines_beside(std::string_view name);

  // Of what has been read so far.
  const std::vector<std::string>& files() const { return files_; }
  const std::string& problem() const { return problem_; }

 private:
  void read(const std::string& path, std::vector<SlurmLine>& lines);
  std::string included_path(std::string_view written);

  const System& system_;
  std::string main_file_;
  std::string folder_;
  std::string cluster_;
  bool has_read_main_ = false;
  std::vector<std::string> files_;
  std::string problem_;
};

}  // namespace strata
