#include <fmt/core.h>

#include "accept/acceptance_report.h"
#include "accept/plan.h"
#include "base/json.h"
#include "base/text.h"
#include "support/reading.h"
#include "support/simulation.h"

namespace strata {
namespace {

using Status = AcceptanceStep::Status;

AcceptanceStep step_of(const std::string& name, const std::string& document) {
  AcceptanceStep step{.name = name, .document = parse_json(document).value()};
  settle(step);
  return step;
}

AcceptanceStep check_with(const std::string& finding) {
  return step_of("check",
                 fmt::format(R"({{"verdict": "fail", "findings": [{}], "result": {{"nodes": [
      {{"name": "a", "verdict": "pass"}}, {{"name": "b", "verdict": "pass"}}]}}}})",
                             finding));
}

Report report_of(std::vector<AcceptanceStep> steps) {
  return describe_acceptance({.profile = "order", .nodes = {"a", "b"}, .steps = std::move(steps)},
                             true);
}

TEST(AcceptanceVerdict, WhatDoesNotApplyChangesNothingAndWhatDidNotRunLeavesItOpen) {
  const std::string fault = R"({"rule": "network.port.down", "severity": "fail", "nodes": ["b"]})";
  const auto verdict = [](const std::string& finding, const std::string& result) {
    return report_of({check_with(finding), step_of("fabric", R"({"result": )" + result + "}")})
        .verdict;
  };
  EXPECT_EQ(verdict("", R"({"applies": false, "complete": false})"), Verdict::pass);
  EXPECT_EQ(verdict("", R"({"applies": true, "complete": true})"), Verdict::pass);
  EXPECT_EQ(verdict("", R"({"applies": true, "complete": false})"), Verdict::unknown);
  EXPECT_EQ(verdict("", "{}"), Verdict::unknown);
  EXPECT_EQ(verdict(replace_all(fault, "fail", "warn"), "{}"), Verdict::unknown);
  EXPECT_EQ(verdict(fault, "{}"), Verdict::fail);
}

TEST(AcceptanceVerdict, TheAuditIsASectionAndNoPartOfIt) {
  const Report report =
      report_of({check_with(""), step_of("audit", R"({"verdict": "fail", "summary": "1 exposed",
      "findings": [{"rule": "network.rdma.management-open", "severity": "fail", "nodes": ["b"]}],
      "result": {"nodes": [{"name": "b"}]}})")});
  EXPECT_EQ(report.verdict, Verdict::pass);
  EXPECT_EQ(report.result["security"]["findings"].items().size(), 1);
  EXPECT_EQ(report.paragraphs.back().text, "1 exposed");
  EXPECT_EQ(report_of({check_with(""), step_of("audit", "{}")}).verdict, Verdict::pass);
}

TEST(AcceptanceVerdict, OnlyANodesOwnHardwareHasItReplaced) {
  for (const auto& [keys, replaced] : std::map<std::string, std::size_t>{
           {R"("rule": "node.nvlink.down")", 1},
           {R"("rule": "node.profile.mismatch", "summary": "The node has 7 H100")", 1},
           {R"("rule": "node.profile.mismatch", "summary": "The driver is 535")", 0},
           {R"("rule": "network.bench.slow-port", "drain": true)", 1},
           {R"("rule": "network.bench.slow-port", "drain": false)", 0},
           {R"("rule": "network.bench.dead-port", "drain": false)", 1},
           {R"("rule": "node.gpu.stray-process")", 0},
           {R"("rule": "storage.mount.missing")", 0}}) {
    const Report report =
        report_of({check_with(R"({"severity": "fail", "nodes": ["b"], )" + keys + "}")});
    EXPECT_EQ(report.verdict, Verdict::fail);
    EXPECT_EQ(report.result["replace"].items().size(), replaced) << keys;
    EXPECT_EQ(report.result["also_failed"].items().size(), 1 - replaced) << keys;
  }
}

TEST(AcceptanceVerdict, AnotherTenantsCableFailsNothing) {
  const auto with_bad_link = [](const std::string& host) {
    return report_of({step_of("fabric", R"({"result": {"complete": true}, "findings": [
        {"rule": "network.fabric.narrow-link", "severity": "fail", "nodes": [")" +
                                            host + "\"]}]}")});
  };
  EXPECT_EQ(with_bad_link("z").verdict, Verdict::warn);
  EXPECT_THAT(with_bad_link("b").headline, HasSubstr("replace 1 of 2 nodes (b)"));
}

TEST(AcceptanceVerdict, ANodeThatDoesNotAnswerIsNotTested) {
  const Report report = report_of({step_of("check", R"({
      "findings": [{"rule": "node.fleet.unreachable", "severity": "fail", "nodes": ["b"]}],
      "result": {"nodes": [{"name": "a", "verdict": "pass"},
                           {"name": "b", "verdict": "fail", "rules": ["node.fleet.unreachable"]}]}})")});
  EXPECT_EQ(report.verdict, Verdict::unknown);
  EXPECT_EQ(report.skipped.at(0).why, "b: it could not be reached");
}

class Accept : public testing::Test, protected Simulation {
 protected:
  Accept() { write("order.yaml", "{version: 1, name: <order>, gpus: 1}"); }
  Outcome accept(const std::string& options) {
    return on_node("accept --profile order.yaml --duration 0.1 " + options);
  }
};

TEST_F(Accept, TheRawDataGiveTheSameReportAndDamageToThemIsNoPass) {
  make("gpus: 1, ports: 0, remove: [proc/1/mounts]");
  const Outcome live = accept("-o 'my test' --json");
  EXPECT_EQ(live.json()["summary"].text(), R"(1 node as profile "<order>" promises)") << live.err;
  const std::string page = read("my test/report.html");
  EXPECT_THAT(page, HasSubstr("hbm bandwidth"));
  EXPECT_THAT(page, Not(HasSubstr("<order>")));
  EXPECT_EQ(run("rm 'my test/report.html'; strata accept --from 'my test' --json").out, live.out);
  EXPECT_EQ(read("my test/report.html"), page);
  EXPECT_THAT(accept("-o 'my test'").err, HasSubstr("is not empty"));
  EXPECT_EQ(run("echo '{' >'my test/raw/gpu.json'; strata accept --from 'my test'").status, 3);
  write("my test/raw/strata-accept.json", R"({"strata_accept": 2})");
  EXPECT_THAT(run("strata accept --from 'my test'").err, HasSubstr("version 2 is newer"));
}

TEST_F(Accept, AFailureOfThisMachineSaysHowToNameOthers) {
  make("gpus: 2, ports: 0");
  EXPECT_THAT(accept("--skip gpu,network,storage,nccl,audit,fabric").out,
              HasSubstr("Only this machine was tested"));
}

TEST_F(Accept, AStepThatHangsEndsWithItsTime) {
  make("gpus: 1, ports: 0, nvml: {cuda_init: '!hang'}");
  const Outcome outcome = accept("--time 6s");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("--time was spent"));
}

TEST_F(Accept, RefusesWhatMeansNothing) {
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"--config /dev/null", "say what was promised with --profile"},
           {"--profile hgx-h100 --time 30", "--time takes a time"},
           {"--profile hgx-h100 --skip check", "--skip takes"},
           {"--profile hgx-h100 --flex-start", "needs a GKE profile"},
           {"--profile gke-a4 --nodes 4", "goes with --flex-start"},
           {"--profile hgx-h100 -- --modul x", "has no option --modul"},
           {"--profile hgx-h100 --time 12s --duration 100", "leaves no room"},
           {"--from .", "no folder of `strata accept`"}}) {
    const Outcome outcome = run("strata accept " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace strata
