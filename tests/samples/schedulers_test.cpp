#include "samples/samples.h"

namespace strata {
namespace {

Value result_of(const std::string& command, const std::string& path) {
  return Scratch().run("TZ=UTC strata " + command + " --json --from " + path).json()["result"];
}

TEST_F(Samples, EverySchedulersListingIsReadWithoutAProblem) {
  for (const std::string& name : names_in({"schedulers"})) {
    const FileRecords file = read(name);
    const Listing& listing = file.listing;
    EXPECT_GT(listing.jobs.size() + listing.nodes.size() + listing.partitions.size(), 0U) << name;
    EXPECT_TRUE(file.problems.empty()) << name;
    EXPECT_NE(diagnose(name).verdict, Verdict::pass) << name;
  }
}

TEST_F(Samples, QueueCountsTheirJobsAndGpus) {
  const auto queue = [&](const char* name) {
    return result_of("queue", path("schedulers/") + name);
  };
  for (const auto& [name, state, jobs, gpus] :
       std::vector<std::tuple<const char*, const char*, double, double>>{
           {"openpbs_qstat-f-json_wrapped.json", "running", 1, 0},
           {"sacct-json_23.11.5.json", "running", 1, 2},
           {"scontrol-show-job-d_multi-node.txt", "running", 1, 64},
           {"scontrol-show-job-o.txt", "pending", 3, 6},
           {"slurmrestd-25.11_job_gpus_multi-node.json", "running", 1, 8},
           {"squeue-json.json", "pending", 10, 0},
           {"squeue_custom-delimiter.txt", "pending", 3, 320}}) {
    const Value tally = queue(name)["states"][state];
    EXPECT_EQ(tally["jobs"].number(), jobs) << name;
    EXPECT_EQ(tally["gpus"].number(), gpus) << name;
  }
  EXPECT_EQ(queue("scontrol-show-nodes_24.11.txt")["node_states"]["mixed"].number(), 5);
  EXPECT_EQ(queue("slurmrestd-25.11_node_gpus_mixed.json")["gpus"]["free"].number(), 3);
  EXPECT_EQ(queue("torque_pbsnodes_gpu.txt")["gpus"]["allocated"].number(), 3);
  EXPECT_EQ(queue("sinfo_all-fields.txt")["nodes_out"].items().at(0)["reason"].text(), "replace");
  EXPECT_EQ(queue("sinfo-json.json")["node_states"]["down"].number(), 1);
  EXPECT_EQ(queue("scontrol-show-partition-o.txt")["partitions"].items().size(), 3U);
  EXPECT_TRUE(queue("sacct-P_noheader_gpu-jobs_2024.txt")["states"].is_null());
}

TEST_F(Samples, UsageCountsARunOnceHoweverOftenItIsListed) {
  const auto seconds = [&](const char* name) {
    const Value result = result_of("usage", path("schedulers/") + name);
    return result["total"]["allocated_gpu_hours"].number().value_or(0) * 3600;
  };
  EXPECT_NEAR(seconds("sacct-json_21.8.8.json"), 86301, 1);
  EXPECT_NEAR(seconds("sacct_multiline-fields_custom-delimiter.txt"),
              (1024.0 * 79396) + (256.0 * 87356), 1);
  EXPECT_TRUE(
      result_of("usage", path("schedulers/sacct-P_all-fields_2020.txt"))["total"].is_null());
}

}  // namespace
}  // namespace strata
