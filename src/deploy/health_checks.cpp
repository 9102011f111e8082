#include <fmt/core.h>

#include "base/text.h"
#include "base/utf8.h"
#include "deploy/job_hooks.h"
#include "deploy/passed_on.h"
#include "layers/scheduler/probes/slurm_files.h"
#include "system/files.h"
#include "system/process.h"

namespace strata {
namespace embedded {
std::string_view pbs_hook();
}

namespace {

constexpr int kSecondsBetweenChecks = 300;

// Of two lines with one key, Slurm takes the last.
void warn_of_own_scripts(const std::string& folder, Bundle& bundle) {
  const System system = System::unrecorded();
  const std::string named(environment_variable("SLURM_CONF"));
  for (const SlurmLine& line : SlurmFiles(system, {named, folder + "/slurm.conf"}).main_lines()) {
    const auto& [key, script] = line.settings.front();
    if (is_one_of(key, {"prolog", "epilog", "taskprolog", "healthcheckprogram"}) &&
        !contains(script, "/strata-"))
      bundle.steps.push_back(
          printable(fmt::format("Mind: {} has {}, which an Include after it turns off. Call "
                                "strata's script from yours instead.",
                                line.path, line.text)));
  }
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
      "said=$({})\n"
      "status=$?\n"
      "printf '%s\\n' \"$said\"\n"
      "# Slurm keeps no output, and a check without a verdict drains nothing.\n"
      "case $said in 'strata: unknown'*) logger -t strata -- \"$said\" 2>/dev/null ;; esac\n"
      "exit $status\n",
      command);
  const std::string settings = fmt::format(
      "# Written by `strata deploy slurm`.\n"
      "HealthCheckProgram={}/strata-health-check\n"
      "HealthCheckInterval={}\n"
      "# Drained nodes too, so that they come back; and not all nodes at the same moment.\n"
      "HealthCheckNodeState=ANY,CYCLE\n",
      folder, kSecondsBetweenChecks);
  Bundle bundle{
      {{"strata-health-check", folder, script, true}, {"strata.conf", folder, settings}},
      {fmt::format("In slurm.conf, in place of any HealthCheck lines: Include {}/strata.conf",
                   folder)}};
  add_slurm_job_hooks(request, folder, bundle);
  bundle.steps.push_back(fmt::format(
      "Then: scontrol reconfigure. To see that it works, on a node: {}/strata-health-check",
      folder));
  warn_of_own_scripts(folder, bundle);
  return bundle;
}

Result<Bundle> pbs_bundle(const DeployRequest& request, const Catalog& catalog) {
  const auto checked = check_passed_on(
      request, catalog,
      {"--profile", "--strict", "--config", "--catalog", "--interval", "--timeout", "--root"});
  if (!checked) return pass_on(checked);
  const std::string hook = filled_pbs_hook(embedded::pbs_hook(), request.binary, request.passed_on);
  const std::string directives = fmt::format(
      "# Written by `strata deploy pbs`.\n"
      "create hook strata event=exechost_periodic,freq={},alarm=90\n"
      "import hook strata application/x-python default strata_hook.py\n",
      kSecondsBetweenChecks);
  Bundle bundle{{{"strata_hook.py", "", hook}, {"strata.qmgr", "", directives}},
                {"On the server, as root and in the folder of the files: qmgr < strata.qmgr"}};
  add_pbs_job_hooks(request, bundle);
  return bundle;
}

}  // namespace strata
