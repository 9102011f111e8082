#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "deploy/passed_on.h"

namespace strata {
namespace embedded {
std::string_view pbs_hook();
}

namespace {

constexpr int kSecondsBetweenChecks = 300;

std::string python_text(std::string_view text) {
  return std::string(before(to_json_line(text), "\n"));
}

}  // namespace

Result<Bundle> slurm_bundle(const DeployRequest& request, const Catalog& catalog) {
  const auto checked = check_passed_on(request, catalog,
                                       {"--profile", "--strict", "--config", "--catalog",
                                        "--interval", "--timeout", "--root", "--dry-run"});
  if (!checked) return pass_on(checked);
  const std::string folder = request.install_folder.empty() ? "/etc/slurm" : request.install_folder;
  if (shell_quoted(folder) != folder)
    return failure("--install-dir: slurm.conf takes a path without spaces or special characters");
  std::string command = shell_quoted(request.binary) + " check --as slurm --drain";
  for (const std::string& word : request.passed_on) command += " " + shell_quoted(word);
  const std::string script = fmt::format(
      "#!/bin/sh\n"
      "# Written by `strata deploy slurm`.\n"
      "# It drains a failing node, and puts back one that it has drained once that passes.\n"
      "# For PATH or SLURM_CONF, where Slurm is not in its usual place:\n"
      "if [ -r /etc/strata/environment ]; then\n"
      "  set -a\n"
      "  # shellcheck source=/dev/null\n"
      "  . /etc/strata/environment\n"
      "fi\n"
      "exec {}\n",
      command);
  const std::string settings = fmt::format(
      "# Written by `strata deploy slurm`.\n"
      "HealthCheckProgram={}/strata-health-check\n"
      "HealthCheckInterval={}\n"
      "# Drained nodes too, so that they come back; and not all nodes at the same moment.\n"
      "HealthCheckNodeState=ANY,CYCLE\n",
      folder, kSecondsBetweenChecks);
  return Bundle{
      {{"strata-health-check", folder, script, true}, {"strata.conf", folder, settings}},
      {fmt::format("In slurm.conf, in place of any HealthCheck lines: Include {}/strata.conf",
                   folder),
       "Then: scontrol reconfigure"}};
}

Result<Bundle> pbs_bundle(const DeployRequest& request, const Catalog& catalog) {
  const auto checked = check_passed_on(
      request, catalog,
      {"--profile", "--strict", "--config", "--catalog", "--interval", "--timeout", "--root"});
  if (!checked) return pass_on(checked);
  constexpr std::string_view kProgram = R"("/usr/local/bin/strata")";
  constexpr std::string_view kLastOptions = R"("--as", "pbs")";
  std::string options(kLastOptions);
  for (const std::string& word : request.passed_on) options += ", " + python_text(word);
  const std::string_view form = embedded::pbs_hook();
  const std::string hook = std::string(before(form, kProgram)) + python_text(request.binary) +
                           replace_all(after(form, kProgram), kLastOptions, options);
  const std::string directives = fmt::format(
      "# Written by `strata deploy pbs`.\n"
      "create hook strata event=exechost_periodic,freq={},alarm=90\n"
      "import hook strata application/x-python default strata_hook.py\n",
      kSecondsBetweenChecks);
  return Bundle{{{"strata_hook.py", "", hook}, {"strata.qmgr", "", directives}},
                {"On the server, as root and in the folder of both files: qmgr < strata.qmgr"}};
}

}  // namespace strata
