#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "gauge/figure.h"
#include "support/simulation.h"

namespace strata {
namespace {

using testing::HasSubstr;
using testing::Not;

class BenchGpu : public testing::Test, public Simulation {
 protected:
  // `values` are for the stand-in libraries.
  Outcome bench(const std::string& values, const std::string& options = "",
                const std::string& variables = "", int gpus = 3) const {
    make(fmt::format("gpus: {}, ports: 0, nvml: {{{}}}", gpus, values));
    return run("unset CUDA_VISIBLE_DEVICES; " + variables + " " +
               command_on_node("bench gpu --json --duration=0.1 " + options));
  }

  // "RULE GPU" for each finding, with "!" if the node is to be drained.
  static std::string blamed(const Outcome& outcome) {
    std::vector<std::string> all;
    const Value report = outcome.json();
    for (const Value& one : report["findings"].items()) {
      const bool* drain = std::get_if<bool>(&one["drain"].content());
      all.push_back(fmt::format("{} {}{}", one["rule"].text(), *one["subject"]["gpu"].integer(),
                                *drain ? "!" : ""));
    }
    return join(all, ", ");
  }
};

TEST_F(BenchGpu, MeasuresTheRatesThatTheStandInKeeps) {
  const Outcome outcome = bench("1.capability: 70", "--html page.html");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  EXPECT_EQ(blamed(outcome), "");
  EXPECT_THAT(outcome.out, HasSubstr(R"("complete": true)"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("matmul_type": "fp16")"));
  const std::map<std::string, double> rates = {{"matmul_flops", 700e12},
                                               {"hbm_bandwidth", 2.9e12},
                                               {"host_to_device_bandwidth", 54e9},
                                               {"device_to_host_bandwidth", 54e9},
                                               {"peer_bandwidth", 378e9}};
  const auto figures = figures_in(outcome.json()["result"]);
  EXPECT_EQ(figures.size(), 3 * 8);
  for (const Figure& one : figures) {
    const double rate = one.unit == "count" ? 0 : rates.at(one.name);
    EXPECT_NEAR(*one.measured, rate, rate / 1000) << one.name;
    EXPECT_EQ(one.verdict, Verdict::pass) << one.name;
  }
  EXPECT_THAT(read("page.html"), HasSubstr("GPU 2 and GPU 0: 378 GB/s"));
}

TEST_F(BenchGpu, CatchesSpoiledData) {
  const Outcome outcome = bench(
      "0.stuck_bit: 5, 1.bad_product: 4, 2.wrong_products: 1, 3.bad_host_copy: 1, "
      "4.bad_peer_copy: 1",
      "", "", 5);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(blamed(outcome),
            "node.bench.memory-errors 0!, node.bench.wrong-product 1!, node.bench.wrong-product "
            "2!, node.bench.bad-copy 3!, node.bench.bad-copy 4!");
  EXPECT_THAT(outcome.out, HasSubstr("2 words of its memory came back changed, in the bits "
                                     "0x0000000000000020"));
}

TEST_F(BenchGpu, BlamesEachSlowPartAndNotItsPartners) {
  const Outcome outcome = bench(
      "0.speed: 60, 0.reasons: 64, 1.memory_speed: 70, 2.width: 8, 3.links_down: 9", "", "", 4);
  EXPECT_EQ(blamed(outcome),
            "node.bench.slow-matmul 0!, node.bench.slow-memory 1!, node.bench.slow-host-copy 2!, "
            "node.bench.slow-peer-copy 3!");
  EXPECT_THAT(outcome.out, HasSubstr("60% of its siblings (700 TFLOPS): it is slowed by heat"));
  EXPECT_THAT(outcome.out, HasSubstr("its link runs at PCIe 5 x8"));
}

TEST_F(BenchGpu, OutlivesGpusThatFailAndReportsTheirErrors) {
  const Outcome outcome =
      bench("0.multiply: '0|!13', 1.kernel: '!214', 2.uncorrected: 4|6, events: 1 3 79", "", "", 5);
  EXPECT_EQ(blamed(outcome),
            "node.bench.failed 0!, node.bench.failed 1!, "
            "node.gpu.ecc-uncorrectable 2!, node.xid.off-the-bus 3!");
  EXPECT_THAT(outcome.out, HasSubstr("CUDA_ERROR_ECC_UNCORRECTABLE"));
  EXPECT_THAT(outcome.out, HasSubstr("failed in matrix products: cublasGemmEx gave status 13"));
}

TEST_F(BenchGpu, LeavesAloneGpusThatAreInUseOrSplit) {
  // Any context on them would fail.
  const Outcome outcome = bench(
      "context: '!214', 3.context: 0, 0.processes: 1 4242 5000000000, 1.mig: 1 1, "
      "2.memory: 85520809984 0 9000000000",
      "", "", 4);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(blamed(outcome), "");
  for (const char* why :
       {"in use by a process (pid 4242)", "split by MIG", "of its memory are taken",
        "No fault was found in 1 GPU", R"("complete": false)"})
    EXPECT_THAT(outcome.out, HasSubstr(why));
}

TEST_F(BenchGpu, KeepsToVisibleGpusAndGoesOnWithoutCublas) {
  const Outcome outcome = bench("0.context: '!214'", "--cublas=node", "CUDA_VISIBLE_DEVICES=2,1");
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  for (const char* part : {"CUDA_VISIBLE_DEVICES hides it", "matrix products on GPU 1-2 of sim1",
                           "peer_bandwidth", R"("complete": false)"})
    EXPECT_THAT(outcome.out, HasSubstr(part));
  EXPECT_THAT(outcome.out, Not(HasSubstr("matmul_flops")));
}

TEST_F(BenchGpu, FindsTheHostsDriverAndAnEnvironmentsCublas) {
  make("gpus: 1, ports: 0, nvml: {cublas_version: 11402}");
  const std::string driver = "host/home/kubernetes/bin/nvidia/lib64";
  const std::string wheel = "e[1]/lib/python3.12/site-packages/nvidia/cublas/lib";
  const Outcome outcome = run(fmt::format(
      "mkdir -p {1} '{2}' && ln -s '{0}/libcuda.so.1' '{0}/libnvidia-ml.so.1' {1} && "
      "ln -s '{0}/libcublas.so.12' '{2}' && unset CUDA_VISIBLE_DEVICES && "
      "VIRTUAL_ENV=\"$PWD/e[1]\" STRATA_SIM_NVML=node/nvml strata --bench-gpu-node '{3}'",
      STRATA_SIM, driver, wheel, R"({"duration": 0.1, "root": "node", "host_root": "host"})"));
  EXPECT_THAT(outcome.out, HasSubstr(wheel + "/libcublas.so.12"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("cublas_version":"11.4.2")"));
}

TEST_F(BenchGpu, JudgesPairsByTheirOwnLinks) {
  const std::string bridges = "0.bridge: 1, 1.bridge: 0, 2.bridge: 3, 3.bridge: 2, ";
  // Other pairs go over PCIe, and are not held to anything.
  EXPECT_EQ(blamed(bench(bridges + "0.peer_speed_2: 5, 2.peer_speed_3: 40", "", "", 4)),
            "node.bench.slow-peer-copy 2!");
}

TEST_F(BenchGpu, HasNoVerdictWithoutAnNvidiaGpuThatWorks) {
  for (const auto& [scenario, applies, why] :
       {std::tuple{"gpus: 0", false, "it has no GPU"},
        {"gpus: 0, amd_gpus: 1", true, "only through CUDA"},
        {"gpus: 1, nvml: {init: '!9'}", true, "not loaded"},
        {"gpus: 1, nvml: {cuda_init: '!802'}", true, "cuInit gave an error (802)"}}) {
    make(std::string("ports: 0, ") + scenario);
    const Outcome outcome = on_node("bench gpu --json");
    EXPECT_EQ(outcome.status, 3) << scenario;
    EXPECT_THAT(outcome.out, HasSubstr(fmt::format(R"("applies": {})", applies)));
    EXPECT_THAT(outcome.out, HasSubstr(why));
  }
}

TEST_F(BenchGpu, RefusesBadOptions) {
  write("cards.yaml", "version: 1\ncards:\n  - {match: H100, teraflops: fast}\n");
  for (const auto& [option, why] : {std::pair{"--duration=0", "--duration takes seconds"},
                                    {"--cublas=none", "no such file or folder"},
                                    {"--reference=cards.yaml", "cards.yaml:3: "}}) {
    const Outcome outcome = run(std::string("strata bench gpu ") + option);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(why));
  }
}

}  // namespace
}  // namespace strata
