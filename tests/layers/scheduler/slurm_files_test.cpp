#include "layers/scheduler/probes/slurm_files.h"

#include <gmock/gmock.h>

#include "base/text.h"
#include "layers/scheduler/formats/slurm_gres.h"
#include "support/program.h"

namespace strata {
namespace {

class SlurmConfiguration : public testing::Test, protected Scratch {
 protected:
  std::vector<int> minors() const {
    return order_in_gres_conf(SlurmFiles(system_).lines_beside("gres.conf"), "g1").minors;
  }

  System system_ = System::unrecorded(std::string(before(run("pwd").out, "\n")));
};

TEST_F(SlurmConfiguration, GresConfIsReadWithItsIncludesAndContinuedLines) {
  write("etc/slurm/slurm.conf", "ClusterName=Tern\n");
  write("etc/slurm/gres.conf", "Include %c.d/*.conf\r\n");
  write("etc/slurm/tern.d/a.conf", "NodeName=g[1-2] Name=gpu \\\n  File=\"/dev/nvidia[2-3]\"\n");
  write("etc/slurm/tern.d/b.conf",
        "Name=gpu NodeName=g3 File=/dev/nvidia1\nName = gpu File=/dev/nvidia0 # File=/dev/nvidia7");
  EXPECT_THAT(minors(), testing::ElementsAre(2, 3, 0));
}

TEST_F(SlurmConfiguration, TheControllersCopyCountsBeforeAnOldLocalOne) {
  write("etc/slurm/gres.conf", "Name=gpu File=/dev/nvidia1\n");
  EXPECT_THAT(minors(), testing::ElementsAre(1));
  write("run/slurm/conf/slurm.conf", "ClusterName=tern\n");
  EXPECT_THAT(minors(), testing::IsEmpty());
  write("run/slurm/conf/gres.conf", "Name=gpu File=/dev/nvidia4\n");
  EXPECT_THAT(minors(), testing::ElementsAre(4));
}

TEST_F(SlurmConfiguration, AnIncludeThatIsMissingOrCircularIsAProblem) {
  for (const auto& [name, problem] : {std::pair{"gone.conf", "/etc/slurm/gone.conf: "},
                                      {"slurm.conf", "too many files are included"}}) {
    write("etc/slurm/slurm.conf", "Include " + std::string(name) + "\nInclude " + name + "\n");
    SlurmFiles files(system_);
    files.main_lines();
    EXPECT_THAT(files.problem(), testing::HasSubstr(problem));
  }
}

TEST_F(SlurmConfiguration, DeployWarnsOfAPrologInAnIncludedFile) {
  write("slurm.conf", "Include site.conf\n# Epilog=/old\n");
  write("site.conf", "Prolog=/site/prolog # Not /strata-prolog.\n");
  const Outcome outcome = run("COLUMNS=500 SLURM_CONF=slurm.conf strata deploy slurm --output out");
  EXPECT_THAT(outcome.out + outcome.err,
              testing::AllOf(testing::HasSubstr("site.conf has Prolog=/site/prolog,"),
                             testing::Not(testing::HasSubstr("/old"))));
}

}  // namespace
}  // namespace strata
