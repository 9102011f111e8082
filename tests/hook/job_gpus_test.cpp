#include "hook/job_gpus.h"

#include <gmock/gmock.h>

#include "base/text.h"

namespace strata {
namespace {

std::vector<SlurmLine> gres(std::string_view text) { return parse_slurm_lines("gres.conf", text); }

const std::vector<SlurmLine> kDetected = gres("AutoDetect=nvml\n");
const std::vector<SlurmLine> kFiles = gres("Name=gpu File=/dev/nvidia[0-2]\n");

// The minors of the first two are the other way round.
std::vector<GpuUnit> three_gpus() {
  return {{.index = 0, .minor = 1, .uuid = "GPU-a"},
          {.index = 1, .minor = 0, .uuid = "GPU-b"},
          {.index = 2, .minor = 2, .uuid = "GPU-c"}};
}

// Their labels, or "?".
std::string found(std::vector<std::string> names, const GpuNumbering& numbering,
                  const std::vector<GpuUnit>& all = three_gpus()) {
  const auto units =
      units_of_job({.scheduler = "slurm", .node = "n1", .gpus = std::move(names)}, all, numbering);
  std::vector<std::string> labels;
  for (const GpuUnit& unit : units.value_or(std::vector<GpuUnit>())) labels.push_back(unit.label());
  return units ? join(labels, ", ") : "?";
}

TEST(JobGpus, ANumberIsAPositionInSlurmsList) {
  EXPECT_EQ(found({"0"}, {kDetected}), "GPU 0");
  EXPECT_EQ(found({"0"}, {kFiles}), "GPU 1");
  EXPECT_EQ(found({"0", "1"}, {gres("Name=gpu File=/dev/nvidia[1-2]")}), "GPU 0, GPU 2");
  EXPECT_EQ(found({"0"}, {gres("AutoDetect=nvml\nName=gpu File=/dev/nvidia[0,2]")}), "GPU 1");
  EXPECT_EQ(found({"0"}, {gres("NodeName=n2 Name=gpu File=/dev/nvidia0\n"
                               "NodeName=n1 Name=gpu File=/dev/nvidia2")}),
            "GPU 2");
}

TEST(JobGpus, NothingIsGuessed) {
  EXPECT_EQ(found({"2"}, {}), "GPU 2");
  EXPECT_EQ(found({"0"}, {}), "?");
  EXPECT_EQ(found({"3"}, {kFiles}), "?");
  EXPECT_EQ(found({"GPU-"}, {kFiles}), "?");
  EXPECT_EQ(found({"0"}, {.gres_conf = kDetected, .bound_gpus = 4}), "?");
  EXPECT_EQ(found({"0"}, {.gres_conf = kFiles, .bound_gpus = 4}), "GPU 1");
}

TEST(JobGpus, MigInstancesStandInTheirGpusPlace) {
  std::vector<GpuUnit> all = three_gpus();
  all[0] = {.index = 0, .place = 1, .uuid = "MIG-y", .is_split = true};
  all.insert(all.begin(), {.index = 0, .place = 0, .uuid = "MIG-x", .is_split = true});
  EXPECT_EQ(found({"MIG-y", "2"}, {kDetected}, all), "MIG instance 0:1, GPU 1");
  EXPECT_EQ(found({"2"}, {kFiles}, all), "?");
}

TEST(JobGpus, InsideItsCgroupAJobSeesOnlyItsOwn) {
  EXPECT_EQ(found({"5"}, {.gres_conf = kDetected, .is_inside_job = true}, {{.uuid = "GPU-f"}}),
            "GPU 0");
}

}  // namespace
}  // namespace strata
