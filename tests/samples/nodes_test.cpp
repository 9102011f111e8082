#include <fmt/core.h>

#include "support/reading.h"
#include "support/simulation.h"

namespace strata {
namespace {

class NodeSamples : public testing::Test, public Scratch {
 protected:
  void SetUp() override {
    if (std::getenv("STRATA_SAMPLES") == nullptr) GTEST_SKIP() << "STRATA_SAMPLES is not set";
  }

  Value strata(const std::string& arguments) const {
    return run(fmt::format("cd '{}' && strata {} --json",
                           std::filesystem::absolute(std::getenv("STRATA_SAMPLES")).string(),
                           arguments))
        .json();
  }
  Value node_in(const std::string& files) const {
    return strata("inventory " + files)["result"]["nodes"].items().at(0);
  }
};

TEST_F(NodeSamples, GonkaTakesOnlyTheH100AndKnowsOnlyTheirGpus) {
  const Value h100 = strata("check --profile gonka gpu-smi/*x_h100.xml");
  EXPECT_EQ(h100["verdict"].text(), "unknown");
  std::vector<std::string> verdicts;
  for (const Value& one : h100["result"]["gonka"].items().at(0)["requirements"].items())
    verdicts.push_back(fmt::format("{} {}", one["name"].text(), one["verdict"].text()));
  EXPECT_THAT(verdicts,
              ElementsAre("gpus pass", "vram pass", "driver pass", "avx unknown", "memory unknown",
                          "disk unknown", "link unknown", "docker unknown", "ports unknown"));
  for (const auto& [file, reason] : {std::pair{"*tesla-t4.xml", "Tesla-branded"},
                                     {"*l40s.xml", "below Gonka's 320 GB"},
                                     {"rocm*mi100*", "AMD's"},
                                     {"rocm*rx6700*", "AMD's"}}) {
    const Value report = strata(fmt::format("check --profile gonka gpu-smi/{}", file));
    EXPECT_EQ(report["verdict"].text(), "fail") << file;
    EXPECT_THAT(report["summary"].text(), HasSubstr(reason));
  }
}

TEST_F(NodeSamples, HealthyOnesYieldNothing) {
  for (const std::string files :
       {"gpu-smi/*x_h100.xml", "gpu-smi/*570.xml", "gpu-smi/*gb200.xml", "gpu-smi/*v12.xml",
        "gpu-smi/*v13.xml", "gpu-smi/*.csv", "gpu-smi/*topo*", "gpu-smi/*many*",
        "gpu-smi/*s_a100.txt", "gpu-smi/rocm*", "dcgm-exporter/a100_mig_4*",
        "infiniband/ibstat_a100*", "infiniband/ibstat_some*", "infiniband/ibstatus*",
        "infiniband/sysfs_h100*", "infiniband/sysfs_mlx4*", "infiniband/perfquery_hca*",
        "kernel-logs/*storm*", "gpu-smi/*x_h100.xml --profile hgx-h100"}) {
    const Value report = strata("check " + files);
    EXPECT_EQ(report["verdict"].text(), "pass") << files << ": " << faults_in(report);
  }
}

TEST_F(NodeSamples, TheOthersYieldTheirFault) {
  for (const auto& [files, faults] : {std::pair{"gpu-smi/*l40s.xml", "warn node.pcie.narrow"},
                                      {"gpu-smi/*535.txt", "warn node.gpu.power-brake"},
                                      {"gpu-smi/*inactive.txt", "fail node.nvlink.down"},
                                      {"infiniband/*ibpanic*", "warn network.port.unreadable"},
                                      {"kernel-logs/*xid79*", "fail node.xid.off-the-bus"}}) {
    EXPECT_EQ(faults_in(strata(fmt::format("check {}", files))), faults) << files;
  }
  const Value report = strata("check --profile gke-a4 gpu-smi/*x_h100.xml");
  EXPECT_EQ(report["verdict"].text(), "fail");
  EXPECT_EQ(report["summary"].text(),
            "The node has 8 NVIDIA H100 80GB HBM3, but gke-a4 has 8 B200");
}

TEST_F(NodeSamples, GiveTheirDevices) {
  for (const auto& [files, gpus, ports] :
       {std::tuple{"gpu-smi/*535.txt", 8, 0},
        {"gpu-smi/*topo*", 8, 0},
        {"gpu-smi/*many*", 1, 0},
        {"gpu-smi/*.csv", 8, 0},
        {"gpu-smi/*mi100*", 4, 0},
        {"dcgm-exporter/frac*", 2, 0},
        {"hwloc/*dgx2*", 16, 0},
        {"hwloc/sierra*", 4, 4},
        {"nccl-topology/aws*", 8, 0},
        {"nccl-topology/dump*", 2, 2},
        {"nccl-topology/*ndv5*", 8, 0},
        {"infiniband/perfquery_sw*", 0, 2},
        {"infiniband/sysfs_mlx4*", 0, 3},
        {"gpu-smi/*x_h100.xml gpu-smi/*topo* infiniband/sysfs_h100*", 8, 9}}) {
    const Value node = node_in(files);
    EXPECT_EQ(std::ssize(node["gpus"].items()), gpus) << files;
    EXPECT_EQ(std::ssize(node["ports"].items()), ports) << files;
  }
  EXPECT_EQ(node_in("gpu-smi/*many*")["gpus"].items().at(0)["mig_devices"].integer(), 5);
  EXPECT_EQ(node_in("gpu-smi/*mi100*")["gpus"].items().at(0)["temperature_celsius"].number(), 53);
  EXPECT_EQ(node_in("dcgm-exporter/*4-work*")["gpus"].items().at(0)["mig_devices"].integer(), 4);
  EXPECT_EQ(node_in("infiniband/perfquery_hca*")["ports"]
                .items()
                .at(0)["counters"]["sent_bytes"]
                .integer(),
            4 * 37108676853855);
}

TEST_F(NodeSamples, HwlocGivesItsCpus) {
  for (const auto& [file, counts] : {std::pair{"corona*", "2 2 48 96"},
                                     {"*gb10*", "1 1 20 20"},
                                     {"*dgx2*", "2 2 4 4"},
                                     {"sierra*", "2 6 44 176"},
                                     {"*-pci*", "2 2 12 24"},
                                     {"*wholeio*", "2 2 16 32"}}) {
    const Value node = node_in(fmt::format("hwloc/{}", file));
    EXPECT_EQ(fmt::format("{} {} {} {}", node["sockets"].integer().value(),
                          node["numa_nodes"].items().size(), node["cores"].integer().value(),
                          node["threads"].integer().value()),
              counts);
  }
}

}  // namespace
}  // namespace strata
