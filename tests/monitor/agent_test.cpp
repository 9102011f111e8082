#include <fmt/core.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"
#include "monitor/exposition.h"
#include "support/reading.h"
#include "support/scrape.h"
#include "system/http.h"

namespace strata {
namespace {

const std::string kTwoJobs = R"(gpus: 2, ports: 1, processes: [
    {pid: 10, cgroup: /slurm/uid_0/job_1, output: one.out}, {pid: 20, cgroup: /slurm/uid_0/job_2}])";
const std::string kSent = "node/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data";

class Agent : public testing::Test, protected Simulation {
 protected:
  void make_jobs(const std::string& more = "") {
    make(replace_all(kTwoJobs, "uid_0", "uid_" + std::to_string(getuid())) + more);
  }
  void set_nvml(const std::string& lines) {
    write("fresh", read("node/nvml") + lines + "\n");
    run("mv fresh node/nvml");
  }
};

TEST_F(Agent, GivesGpusInBaseUnitsAndInDcgmExportersOwn) {
  make(
      R"(gpus: 1, nvml: {utilization: 97 40, gpm2: 61, gpm5: 30, gpm20: 2, power_cap_nanoseconds: 1500000000,
      reasons: 8, link_errors: 3}, files: {dev/kmsg: "4,1,1,-;NVRM: Xid (PCI:0000:13:00): 13, pid=1, a\n4,2,1,-;NVRM: Xid (PCI:0000:13:00 GPU-I:01): 13, b\n4,3,1,-;NVRM: Xid (PCI:0000:13:00): 43, c\n12,4,1,-;NVRM: Xid (PCI:0000:13:00): 79, by a user"})");
  const Scrape seen(on_node("agent --once --compat dcgm").out);
  for (const auto& [name, value] :
       std::map<std::string, double>{{"gpu_utilization_ratio", 0.97},
                                     {"DCGM_FI_DEV_GPU_UTIL", 97},
                                     {"gpu_sm_active_ratio", 0.61},
                                     {"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE", 0.3},
                                     {"gpu_power_watts", 70.5},
                                     {"gpu_sm_clock_hertz", 1.98e9},
                                     {"DCGM_FI_DEV_SM_CLOCK", 1980},
                                     {"DCGM_FI_DEV_FB_USED", 1},
                                     {"gpu_pcie_sent_bytes_per_second", 2 << 20},
                                     {"gpu_nvlink_sent_bytes_total", 7168},
                                     {"gpu_nvlink_errors_total", 3},
                                     {"DCGM_FI_DEV_XID_ERRORS", 43}})
    EXPECT_EQ(seen.value(name), value) << name;
  EXPECT_EQ(seen.value("gpu_throttle_seconds_total", {{"reason", "power_cap"}}), 1.5);
  EXPECT_GT(seen.value("gpu_throttle_seconds_total", {{"reason", "hardware_slowdown"}}), 0.1);
  EXPECT_THAT(seen.list("gpu_xid_errors_total", {"gpu", "code"}), ElementsAre("0/13", "0/43"));
  EXPECT_EQ(seen.value("gpu_xid_errors_total", {{"code", "13"}}), 2);
}

TEST_F(Agent, BeforeHopperSmActivityComesFromDcgmExporterOrNotAtAll) {
  make("gpus: 1, nvml: {gpm: 0, utilization: 100 0, 0.uuid: GPU-1}");
  const Scrape alone(on_node("agent --once --compat dcgm").out);
  EXPECT_EQ(alone.value("gpu_sm_active_ratio"), std::nullopt);
  EXPECT_EQ(alone.value("DCGM_FI_PROF_SM_ACTIVE"), std::nullopt);
  EXPECT_EQ(alone.value("gpu_pcie_sent_bytes_per_second"), 40 * 1024);

  const std::string page =
      "DCGM_FI_PROF_SM_ACTIVE{gpu=\"5\",UUID=\"GPU-1\",pod=\"a\"} 0.25\n"
      "DCGM_FI_PROF_SM_ACTIVE{gpu=\"5\",UUID=\"GPU-1\",pod=\"b\"} 0.25\n"
      "DCGM_FI_PROF_SM_OCCUPANCY{UUID=\"GPU-1\"} 140737488355330\n";
  HttpServer exporter({[&](const HttpRequest& request) {
                         return HttpReply{request.target == "/metrics" ? 200U : 404U, "text/plain",
                                          page};
                       },
                       [](const HttpRequest&) { return true; }});
  const auto port = exporter.listen("127.0.0.1", 0).value();
  exporter.start();
  const Scrape helped(on_node(fmt::format("agent --once --dcgm-exporter 127.0.0.1:{}", port)).out);
  EXPECT_EQ(helped.value("gpu_sm_active_ratio", {{"gpu", "0"}}), 0.25);
  EXPECT_EQ(helped.value("gpu_sm_occupancy_ratio"), std::nullopt);
}

TEST_F(Agent, ADriverThatShowsNoGpuIsNoFailure) {
  make("nvml: {count: 0}");
  const Scrape seen(on_node("agent --once").out);
  EXPECT_EQ(seen.value("collector_success", {{"collector", "nvidia"}}), 1);
  EXPECT_THAT(seen.list("gpu_info", {}), IsEmpty());
}

TEST_F(Agent, ADriverThatHangsStallsNothingElseAndComesBack) {
  make_jobs(", remove: [dev/kmsg], nvml: {events: 2 1 119, 1.processes: 1 10 5}");
  const RunningAgent agent(*this, "--timeout 1");
  const auto works = [](double success) {
    return [=](const Scrape& now) {
      return now.value("collector_success", {{"collector", "nvidia"}}) == success;
    };
  };
  agent.until(works(1));
  for (const char* fault : {"!hang", "!crash"}) {
    set_nvml(fmt::format("1.temperature {}\nevents 0 0 0", fault));
    const Scrape hung = agent.until(works(0));
    EXPECT_THAT(hung.list("gpu_power_watts", {"gpu"}), IsEmpty());
    EXPECT_THAT(hung.list("job_gpu_info", {"job_id", "gpu"}), ElementsAre("1/1"));
    EXPECT_EQ(hung.value("job_gpu_processes"), std::nullopt);
    EXPECT_EQ(hung.value("gpu_xid_errors_total", {{"gpu", "1"}, {"code", "119"}}), 2);
    write(kSent, fault[1] == 'h' ? "5" : "6");
    agent.until([&](const Scrape& now) {
      return now.value("network_sent_bytes_total") == (fault[1] == 'h' ? 20 : 24);
    });
    set_nvml("1.temperature 55");
    agent.until([](const Scrape& now) {
      return now.value("gpu_temperature_celsius", {{"gpu", "1"}}) == 55;
    });
  }
  EXPECT_THAT(read("agent.log"), HasSubstr("collector=\"nvidia\" works again"));
}

TEST_F(Agent, AFileThatNeverAnswersCostsOnlyItsOwnCollector) {
  make_jobs();
  run("mkfifo node/proc/diskstats");
  const RunningAgent agent(*this, "--timeout 0.5");
  const Scrape seen = agent.until([](const Scrape& now) {
    return now.value("collector_success", {{"collector", "mounts"}}) == 0 &&
           now.list("gpu_up", {}).size() == 2 && now.list("job_info", {}).size() == 2;
  });
  EXPECT_THAT(seen.list("storage_mount_info", {}), IsEmpty());
}

TEST_F(Agent, ChargesPortsToAJobOnlyWhileItIsAlone) {
  make_jobs();
  const RunningAgent agent(*this);
  write(kSent, "1000");
  const Scrape both =
      agent.until([](const Scrape& now) { return now.value("network_sent_bytes_total") == 4000; });
  EXPECT_THAT(both.list("job_port_info", {"job_id", "shared"}, {{"port", "1"}}),
              ElementsAre("1/true", "2/true"));
  EXPECT_THAT(both.list("job_network_sent_bytes_total", {}), IsEmpty());
  run("mv node/proc/20 gone");
  agent.until([](const Scrape& now) {
    return now.list("job_network_sent_bytes_total", {"job_id"}).size() == 1;
  });
  write(kSent, "1500");
  const Scrape one =
      agent.until([](const Scrape& now) { return now.value("network_sent_bytes_total") == 6000; });
  EXPECT_EQ(one.value("job_network_sent_bytes_total", {{"job_id", "1"}}), 2000);
  EXPECT_THAT(one.list("job_mount_info", {"shared"}), ElementsAre("false", "false"));
  EXPECT_THAT(to_json_line(agent.json("/api/v1/jobs/2")), HasSubstr(R"("running":false)"));
}

TEST_F(Agent, FollowsALogThatIsRotatedOrEmptied) {
  make_jobs();
  const RunningAgent agent(*this);
  const auto sees = [&](const std::string& change, double loss) {
    SCOPED_TRACE(change);
    run(change);
    return agent.until([&](const Scrape& now) { return now.value("model_loss") == loss; });
  };
  sees("printf 'step 1 loss 4.5\\nstep 2 loss 4' >>node/one.out", 4.5);
  sees("printf '.25\\n' >>node/one.out", 4.25);
  sees("mv node/one.out node/old && echo 'step 3 loss 3.5' >>node/old", 3.5);
  sees("echo 'step 4 loss 2.5' >node/one.out", 2.5);
  sees("echo 'step 5 loss 1.5 and a line that is longer than the last' >node/one.out", 1.5);
  const Scrape last = sees("echo 'step 6 loss inf' >>node/one.out", INFINITY);
  EXPECT_EQ(last.value("model_step", {{"job_id", "1"}}), 6);
  EXPECT_EQ(last.value("model_non_finite_total"), 1);
}

TEST_F(Agent, HistoryAndAJobsTotalsOutlastARestart) {
  make_jobs(", nvml: {0.processes: 1 10 5}");
  const auto held = [](const Scrape& now) { return now.value("job_gpu_seconds_total"); };
  std::optional<double> before;
  {
    const RunningAgent agent(*this, "--state-dir state");
    run("echo 'step 1 loss 7' >>node/one.out");
    before = held(
        agent.until([&](const Scrape& now) { return held(now) > 1 && now.value("model_loss"); }));
    EXPECT_THAT(on_node("agent --listen none --state-dir state").err,
                HasSubstr("another agent is using it"));
  }
  write("node/one.out", "step 2 loss 6\n");
  const RunningAgent agent(*this, "--state-dir state");
  EXPECT_GE(held(agent.until([](const Scrape& now) { return now.value("model_loss") == 6; })),
            before);
  const Value series =
      agent.json("/api/v1/series?name=strata_model_loss&job_id=1&step=0.01")["series"];
  const auto& points = series.items().at(0)["points"].items();
  EXPECT_EQ(points.front().items()[1].number(), 7);
  EXPECT_EQ(points.back().items()[1].number(), 6);
  EXPECT_EQ(agent.json("/api/v1/jobs")["jobs"].items().size(), 2U);
  EXPECT_THAT(agent.get("/?job_id=1").value(), HasSubstr("Job 1 on sim1"));
  EXPECT_THAT(agent.get("/api/v1/series?name=a&since=soon").error().message, HasSubstr("400"));
  EXPECT_THAT(agent.get("/api/v1/jobs/3").error().message, HasSubstr("404"));
}

TEST_F(Agent, RefusesWhatWouldBeUnsafeOrMeansNothing) {
  write("empty", "\n");
  write("state/history.sqlite", "someone else's file, which is long enough to have a header");
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"--listen :19743", "add --token-file FILE, or --no-auth"},
           {"--listen localhost:port", "not of the form ADDRESS:PORT"},
           {"--token-file empty", "empty: it holds no token"},
           {"--tls-key k", "go together"},
           {"--tls-key k --tls-cert empty", "empty: cannot be read as a certificate"},
           {"--interval 0", "--interval takes seconds"},
           {"--compat nvidia", "--compat takes dcgm"},
           {"--state-dir state", "history.sqlite: file is not a database"}}) {
    const Outcome outcome = run("timeout 60 strata agent " + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Agent, EveryMetricInTheCodeIsDescribedAndThePageIsCurrent) {
  const std::string page = metrics_as_markdown();
  EXPECT_TRUE(content_of(project_root() / "docs/metrics.md") == page)
      << "Run: scripts/run agent --list-metrics > docs/metrics.md";
  const std::string names =
      run(fmt::format(
              R"(grep -rhoE '"strata_(gpu|network|storage|model|job|rank|node|collector|scheduler)_[a-z0-9_]*[a-z]"' '{}/src' | tr -d '"' | sort -u)",
              project_root().string()))
          .out;
  EXPECT_EQ(
      names,
      run(fmt::format(R"(grep -oE '^\| `strata_[a-z0-9_]+' '{}/docs/metrics.md' | cut -c4- | sort)",
                      project_root().string()))
          .out);
}

}  // namespace
}  // namespace strata
