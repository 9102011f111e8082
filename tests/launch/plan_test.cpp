#include <gmock/gmock.h>

#include "base/quantities.h"
#include "support/jobs.h"

namespace strata {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string kRelion =
    "preset: relion\nranks-per-gpu: 4\nthreads: 4\ncommand: --i a.star --o out/run\n";

TEST(Plan, RelionHasALeaderOnTheFirstNodeOnly) {
  const Plan one = job_of("for: slurm\n" + kRelion, four_gpu_node()).value().plan;
  const Plan two = job_of("for: slurm\nnodes: 2\n" + kRelion, four_gpu_node()).value().plan;
  EXPECT_EQ(one.ranks(), 17);
  EXPECT_EQ(two.ranks(), 33);
  EXPECT_TRUE(two.uses_hyperthreads);
  EXPECT_EQ(two.place_of(0).second.gpu, std::nullopt);
  EXPECT_EQ(two.place_of(16).first, 0);
  EXPECT_EQ(two.place_of(16).second.gpu, 3);
  EXPECT_EQ(two.place_of(17).first, 1);
  EXPECT_EQ(two.place_of(17).second.gpu, 0);
  EXPECT_THAT(
      written("for: pbs\nnodes: 3\n" + kRelion, four_gpu_node()),
      HasSubstr("select=1:ncpus=72:mpiprocs=17:ompthreads=4:ngpus=4+2:ncpus=72:mpiprocs=16:"));
}

TEST(Plan, RelionGetsItsOptions) {
  EXPECT_THAT(written("for: slurm\n" + kRelion, four_gpu_node()),
              HasSubstr("--j 4 --pool 10 --gpu 0:0:0:0:1:1:1:1:2:2:2:2:3:3:3:3 "));
  const std::string cpus =
      written("for: slurm\npreset: relion\ngpus-per-node: 0\nscratch: /nvme\ncommand: --o a --j 2");
  EXPECT_THAT(cpus, HasSubstr("--pool 4 "));
  EXPECT_THAT(cpus, HasSubstr("--scratch_dir /nvme/relion-"));
  EXPECT_THAT(cpus, HasSubstr("--cpus-per-task=2\n"));
  EXPECT_THAT(cpus, Not(HasSubstr("--gpu")));
}

TEST(Plan, AutoRefineGetsAnOddRankCount) {
  const std::string refine =
      "for: slurm\npreset: relion\ncommand: --auto_refine --split_random_halves\n";
  EXPECT_EQ(job_of(refine + "gpus-per-node: 1").value().plan.ranks(), 3);
  EXPECT_THAT(written(refine + "gpus-per-node: 3\nranks-per-gpu: 1"),
              HasSubstr("1 node x 3 workers + the leader = 4"));
}

TEST(Plan, UsesHyperthreadsOnlyWhenItMust) {
  const Plan roomy = make_plan({.gpus = 4, .workers = 4, .threads = 9}, four_gpu_node()).value();
  EXPECT_FALSE(roomy.uses_hyperthreads);
  EXPECT_THAT(roomy.workers[3].cpus,
              testing::Each(testing::Truly([](int cpu) { return cpu % 2 == 0 && cpu >= 36; })));
  const Plan tight = make_plan({.gpus = 4, .workers = 4, .threads = 10}, four_gpu_node()).value();
  EXPECT_THAT(tight.workers[0].cpus, ElementsAre(0, 1, 2, 4, 6, 8, 10, 12, 14, 16));
}

TEST(Plan, RefusesWithTheArithmetic) {
  const auto refusal = [](const Demand& demand, const NodeShape& shape = four_gpu_node()) {
    return make_plan(demand, shape).error().message;
  };
  EXPECT_EQ(refusal({.gpus = 4, .workers = 16, .leader = true, .threads = 5}),
            "17 ranks (with the leader) x 5 threads = 85 threads, but a node has 72 hardware "
            "threads on 36 cores, by the test; use --threads 4 or fewer ranks");
  EXPECT_EQ(
      refusal({.gpus = 8, .workers = 8}),
      "8 GPUs on each node were asked for, but a node has 4, by the test; 8 in all take 2 nodes");
  NodeShape lopsided = four_gpu_node();
  for (NodeShape::Gpu& gpu : *lopsided.gpus) gpu.socket = 1;
  EXPECT_THAT(refusal({.gpus = 4, .workers = 4, .threads = 10}, lopsided),
              HasSubstr("4 ranks near the GPUs of socket 1 x 10 threads = 40"));
}

TEST(Plan, AJobWithSomeOfTheGpusLeavesTheNodeShared) {
  const std::string script =
      written("for: slurm\ngpus-per-node: 1\ncommand: python a.py", four_gpu_node());
  EXPECT_THAT(script, HasSubstr("--cpus-per-task=9\n"));
  EXPECT_THAT(script, Not(HasSubstr("exclusive")));
}

TEST(Shape, EachGpuGetsTheNearestFastNic) {
  Node node;
  node.machine.numa_nodes = {{0, "0-1,4-5"}, {1, "2-3,6-7"}};
  node.machine.pci = {{.address = "0000:90:00", .kind = "gpu", .numa = 1, .switches = {"c"}},
                      {.address = "0000:10:00", .kind = "gpu", .numa = 0, .switches = {"a"}},
                      {.address = "0000:20:00", .kind = "gpu", .numa = 0, .switches = {"b"}},
                      {.kind = "nic", .name = "storage", .numa = 0, .switches = {"a"}},
                      {.kind = "nic", .name = "dead", .numa = 1, .switches = {"c"}},
                      {.kind = "nic", .name = "mlx5_1", .numa = 0, .switches = {"b"}},
                      {.kind = "nic", .name = "mlx5_0", .numa = 0, .switches = {"a"}},
                      {.kind = "nic", .name = "mlx5_2", .numa = 1}};
  for (const char* name : {"storage", "dead", "mlx5_0", "mlx5_1", "mlx5_2"})
    node.ports.push_back({.device = name,
                          .port = 1,
                          .state = name[0] == 'd' ? "down" : "active",
                          .rate_bits_per_second = name[0] == 's' ? 100 : 400});
  const NodeShape shape = shape_of(node);
  EXPECT_THAT(layout_of(shape).gpu_nics, ElementsAre("mlx5_0:1", "mlx5_1:1", "mlx5_2:1"));
  EXPECT_THAT(layout_of(shape).gpu_sockets, ElementsAre(0, 0, 1));
  EXPECT_THAT(shape.cores[3].cpus, ElementsAre(3, 7));
}

TEST(Description, ReadsKeysAsPeopleSpellThem) {
  const Description job =
      parse_description("dir/job.yaml",
                        "gpus_per_node: 4\nMPS: Yes\nmodules: [gcc cuda/12]\ntime: 1:30:00\nmem: "
                        "1.5G\nenv: {A: 1}\naccount:\nfrom: node.xml\n"
                        "command: |\n  python train.py \\\n    --name 'a b'\n")
          .value();
  EXPECT_EQ(job.gpus_per_node, 4);
  EXPECT_EQ(job.mps, true);
  EXPECT_EQ(job.seconds, 5400);
  EXPECT_EQ(job.mebibytes, 1536);
  EXPECT_THAT(job.modules, ElementsAre("gcc", "cuda/12"));
  EXPECT_THAT(job.environment, ElementsAre("A=1"));
  EXPECT_THAT(job.from, ElementsAre("dir/node.xml"));
  EXPECT_THAT(job.command, ElementsAre("python", "train.py", "--name", "a b"));
}

TEST(Description, NamesTheLineAndCauseOfAMistake) {
  for (const auto& [yaml, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"for: slurm\ncommand: srun a", "strata adds the launcher itself"},
           {"for: slurm\ncommand: a\ndirective: --nodes=4", "the plan decides"},
           {"for: slurm\ncommand: a.py", " python3 a.py\n"},
           {"name: a\nnode: 2", R"(job.yaml:2: unknown key "node"; did you mean "nodes"?)"},
           {"name: a\nnodes: 0",
            R"(job.yaml:2: "nodes" takes a whole number from 1 to 20000, not "0")"},
           {"gpus-per-node: 1\ngpus_per_node: 2", R"(job.yaml:2: "gpus-per-node" is given twice)"},
           {"version: 2", "job.yaml:1: format version 2 is newer"},
           {"command: train $DATA", "no shell reads it"},
           {"command: a | b", "no shell reads it"},
           {"name: \"a\\nb\"", "takes letters"},
           {"account: $(id)", "takes letters"},
           {"for: slurm\ncommand: [A=1, run]", "variables with --env"},
           {"for: slurm\nmps: true\nvendor: amd\ncommand: a", "--mps needs NVIDIA GPUs"},
           {"for: slurm\npreset: torchrun\nranks-per-gpu: 2\ncommand: a.py",
            "NCCL refuses two on one"},
           {"for: kubernetes\nprofile: gdc-sandbox\nimage: a\nworkload: deployment\nreplicas: 5",
            "5 pods x 1 GPU = 5, but gdc-sandbox allows 4"},
           {"for: kubernetes\nprofile: gke-a4\nimage: a\nnodes: 2\ngpus-per-node: 4",
            "takes all of its node's GPUs"}}) {
    EXPECT_THAT(written(yaml), HasSubstr(message)) << yaml;
  }
}

TEST(Quantities, AreReadAsSlurmAndPeopleWriteThem) {
  for (const auto& [text, seconds] : {std::pair{"90", 5400},
                                      {"30:15", 1815},
                                      {"2-12", 216000},
                                      {"1-0:30", 88200},
                                      {"1h30m", 5400},
                                      {"1.5 days", 129600}})
    EXPECT_EQ(parse_time_limit(text), seconds) << text;
  for (const char* text : {"", "0", "h", "1:2:3:4", "2 months", "-5", "1e9h"})
    EXPECT_EQ(parse_time_limit(text), std::nullopt) << text;
  EXPECT_EQ(parse_mebibytes("2 TiB"), 2097152);
  EXPECT_EQ(parse_mebibytes("500"), 500);
  EXPECT_EQ(parse_mebibytes("5 apples"), std::nullopt);
}

TEST(Manifests, FlexStartChangesTheQueue) {
  const std::string yaml =
      written("for: kubernetes\nprofile: gke-a4\nimage: a\nnodes: 2\nflex-start: true\ntime: 10m");
  EXPECT_THAT(yaml, HasSubstr("kueue.x-k8s.io/queue-name: dws-local-queue\n"));
  EXPECT_THAT(yaml, HasSubstr("provreq.kueue.x-k8s.io/maxRunDurationSeconds: \"600\"\n"));
}

}  // namespace
}  // namespace strata
