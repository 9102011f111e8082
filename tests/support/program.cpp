#include "support/program.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/json.h"

namespace strata {

namespace fs = std::filesystem;

fs::path project_root() { return STRATA_ROOT; }

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

Value Outcome::json() const { return parse_json(out).value(); }

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "strata-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  folder_ = name;
  fs::create_directory(folder_ / "work");
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Scratch::write(const std::string& name, const std::string& content) const {
  const fs::path path = folder_ / "work" / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
}

std::string Scratch::read(const std::string& name) const {
  return content_of(folder_ / "work" / name);
}

std::string Scratch::prepared(const std::string& command) const {
  // A sanitizer's own exit status, 1, would pass for the verdict "fail".
  return fmt::format(
      "cd '{}/work' && export PATH='{}':\"$PATH\" COLUMNS=100 STRATA_CONFIG=/dev/null "
      "SLURM_CONF=/dev/null ASAN_OPTIONS=exitcode=99:handle_sigill=1 UBSAN_OPTIONS=exitcode=99 && "
      "({})",
      folder_.string(), fs::path(STRATA_PROGRAM).parent_path().string(), command);
}

Outcome Scratch::run(const std::string& command) const {
  const std::string script = prepared(command) + " </dev/null >../out 2>../err";
  const int status = std::system(script.c_str());
  return {WEXITSTATUS(status), content_of(folder_ / "out"), content_of(folder_ / "err")};
}

}  // namespace strata
