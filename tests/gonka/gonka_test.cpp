#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "support/canned_server.h"
#include "support/reading.h"
#include "support/simulation.h"
#include "system/process.h"

namespace strata {
namespace {

const std::string kFiles =
    "files: {usr/bin/docker: '', usr/bin/nvidia-ctk: '', "
    "proc/1/mounts: '/dev/mapper/vg-data /data xfs rw 0 0', sys/class/block/dm-0/dm/name: vg-data, "
    "sys/class/block/dm-0/slaves/md0: '', sys/class/block/md0/slaves/nvme0n1: '', "
    "proc/1/net/tcp: '0: 0100007F:23F0 00000000:0000 0A 0', "
    "proc/1/net/fib_trie: \"|-- 10.1.2.3\\n  /32 host LOCAL\"}";
const std::string kH200 = "name: NVIDIA H200, memory: 150754820096 0 0";

class Gonka : public testing::Test, public Simulation {
 protected:
  // Of a host that meets every requirement, until `nvml` or the shell's `then` changes it.
  void capture(int gpus, const std::string& nvml = "", const std::string& then = "true",
               const std::string& space = "4000000000000 3000000000000 100 100") const {
    make(fmt::format("gpus: {}, ports: 0, nvml: {{{}}}, {}", gpus, nvml, kFiles));
    EXPECT_EQ(run("cd node && " + then).status, 0);
    EXPECT_EQ(on_node("capture --force -o c.tgz --interval 0").status, 0);
    edit("c.tgz", {{"space /data", space}, {"confined", "no"}, {"architecture", "x86_64"}});
  }
  Value check(const std::string& more = "") const {
    return run("strata check --profile gonka --json --from c.tgz " + more).json();
  }
  static Value standing(const Value& report) { return report["result"]["gonka"].items().at(0); }
  Value config(const std::string& model) const {
    return run("strata fit --from c.tgz --gonka-config " + model).json();
  }
};

TEST_F(Gonka, AGoodHostPassesAndIsToldItsModels) {
  capture(8, "cuda: 13000");
  EXPECT_EQ(check()["verdict"].text(), "pass");
  EXPECT_THAT(standing(check())["models"].texts(),
              ElementsAre("minimax-m2.7", "deepseek-v4-flash", "glm-5.3-flash"));
  capture(8);
  EXPECT_THAT(standing(check())["models"].texts(),
              ElementsAre("minimax-m2.7", "deepseek-v4-flash"));
  EXPECT_THAT(run("strata fit glm-5.3-flash --from c.tgz --gonka-config").err,
              HasSubstr("needs 13.0"));
  capture(4, "0.name: NVIDIA A100-SXM4-80GB, 0.links: 12");
  EXPECT_EQ(standing(check())["requirements"].items().at(1)["found"].text(), "320 GB");
}

TEST_F(Gonka, EachRequirementThatIsMissedIsOneFinding) {
  const std::string on_all = "sed -i s/0100007F/00000000/ proc/1/net/tcp";
  for (const auto& [nvml, then, faults] : std::vector<std::array<std::string, 3>>{
           {"name: NVIDIA GeForce RTX 4090", "true", "fail node.gonka.gpu-unsupported"},
           {"name: Tesla V100-SXM2-32GB", "true", "fail node.gonka.gpu-unsupported"},
           {"name: NVIDIA A100-SXM4-40GB, memory: 42949672960 0 0, links: 12", "true",
            "warn node.gonka.gpu-unlisted"},
           {"cuda: 11080", "true", "fail ml.gonka.driver"},
           {"cuda: 12020", "true", "warn ml.gonka.driver"},
           {"", "sed -i 's/ avx.*//' proc/cpuinfo", "fail node.gonka.avx"},
           {"", "echo 'MemTotal: 32000000 kB' > proc/meminfo", "warn node.gonka.memory"},
           {"", "echo 'MemTotal: 65500000 kB' > proc/meminfo", ""},
           {"", "touch sys/class/block/md0/slaves/sda", "fail storage.gonka.disk"},
           {"", "echo 10 > sys/class/net/eth0/speed", "fail network.gonka.link"},
           {"", "echo 100 > sys/class/net/eth0/speed", ""},
           {"", "rm usr/bin/nvidia-ctk", "fail ml.gonka.docker"},
           {"", on_all, "warn network.gonka.open-port"},
           {"", on_all + " && sed -i s/10.1.2.3/203.0.113.9/ proc/1/net/fib_trie",
            "fail network.gonka.open-port"},
           {"", "sed -i s/0100007F/097100CB/ proc/1/net/tcp", "fail network.gonka.open-port"},
           {"", "sed -i s/0100007F/0302010A/ proc/1/net/tcp", ""},
           {"", "sed -i s/0100007F:23F0/00000000:1F40/ proc/1/net/tcp", ""},
           {"", "echo '0: B80D0120000000000000000001000000:13BA 0:0 0A 0' > proc/1/net/tcp6",
            "fail network.gonka.open-port"}}) {
    capture(8, nvml, then);
    EXPECT_EQ(faults_in(check()), faults) << nvml << then;
  }
  capture(8, "", "true", "400000000000 100000000000 100 100");
  EXPECT_EQ(faults_in(check()), "warn storage.gonka.disk");
  capture(8, "", "rm sys/class/net/eth0/speed");
  EXPECT_EQ(check()["verdict"].text(), "unknown");
}

TEST_F(Gonka, TooLittleMemoryFailsWithTheSmallestChangeOrAWaiver) {
  capture(2);
  EXPECT_EQ(faults_in(check()), "fail node.gonka.vram");
  EXPECT_EQ(standing(check())["smallest_change"].text(), "Add 2 x H100 SXM");
  capture(2, kH200);
  const Value finding = check()["findings"].items().at(0);
  EXPECT_THAT(finding["summary"].text(), HasSubstr("its own documents run minimax-m2.7"));
  EXPECT_THAT(finding["action"].text(), HasSubstr("waivers"));
  write("w.yaml",
        "version: 1\nwaivers: [{rule: node.gonka.vram, reason: ours, until: 2999-01-01}]");
  EXPECT_EQ(check("--config w.yaml")["verdict"].text(), "pass");
  EXPECT_TRUE(standing(check("--config w.yaml"))["smallest_change"].is_null());
  capture(3);
  EXPECT_EQ(faults_in(check("--config w.yaml")), "fail node.gonka.no-model");
  EXPECT_EQ(standing(check("--config w.yaml"))["smallest_change"].text(), "Add 1 x H100 SXM");
}

TEST_F(Gonka, AWarningShowsInTheHeadlineAndTheAdvice) {
  const auto said = [&] { return run("strata check --profile gonka --from c.tgz").out; };
  capture(8, "cuda: 12020");
  EXPECT_THAT(said(), testing::ContainsRegex("Advised +Install driver 580"));
  const std::string no_speed = "rm sys/class/net/eth0/speed";
  capture(8, "", no_speed);
  EXPECT_THAT(said(), HasSubstr("The GPUs meet"));
  capture(8, "name: NVIDIA A100-SXM4-40GB, memory: 42949672960 0 0, links: 12", no_speed);
  EXPECT_THAT(said(), testing::Not(HasSubstr("The GPUs meet")));
}

TEST_F(Gonka, FitTellsWhatCheckWouldFailAndWhenNothingIsWritten) {
  const auto said = [&](const std::string& options) {
    return run("COLUMNS=200 strata fit " + options + " 2>&1").out;
  };
  for (const std::string more : {"", " --gonka-config"}) {
    EXPECT_THAT(said("minimax-m2.7 --gpu h200" + more),
                testing::ContainsRegex("fails a node with only 2 x H200"));
    EXPECT_THAT(said("minimax-m2.7 --gpu 4xh200" + more), testing::Not(HasSubstr("It asks for")));
  }
  EXPECT_THAT(said("glm-5.3-flash --gpu 4xh100 --gonka-config"),
              HasSubstr("No configuration was written"));
}

TEST_F(Gonka, EveryWrittenConfigurationPassesLintOnItsCards) {
  for (const std::string& card : {std::string("cuda: 13000"), "cuda: 13000, " + kH200}) {
    capture(8, card);
    for (const char* model : {"minimax-m2.7", "deepseek-v4-flash", "glm-5.3-flash"}) {
      write("n.json", to_json(config(model)));
      const Value linted = run("strata job lint n.json --from c.tgz --json").json();
      EXPECT_EQ(linted["verdict"].text(), "pass") << model;
      EXPECT_THAT(linted["skipped"].items(), IsEmpty());
    }
  }
  const Value node = config("minimax-m2.7 --node-host 10.0.0.7").items().at(0);
  EXPECT_EQ(node["inference_port"].integer(), 5050);
  EXPECT_THAT(join(node["models"]["MiniMaxAI/MiniMax-M2.7"]["args"].texts(), " "),
              HasSubstr("--tensor-parallel-size 2 --gpu-memory-utilization 0.92"));
  write("n.json", "mine");
  EXPECT_EQ(run("strata fit minimax-m2.7 --gpu h100 --gonka-config --output n.json").status, 2);
  EXPECT_EQ(read("n.json"), "mine");
  EXPECT_EQ(run("strata fit glm-5.3-flash --gpu 4xh100 --gonka-config").out, "");
}

TEST_F(Gonka, BadInputIsAnErrorAndNoVerdict) {
  capture(8);
  write("bad.yaml", "version: 1\nmodels: [{name: ours, vram: much}]");
  const Outcome checked = run("strata check --profile gonka --from c.tgz --catalog bad.yaml");
  EXPECT_EQ(checked.status, 2);
  EXPECT_THAT(checked.err, HasSubstr("bad.yaml:2: \"vram\" must be a size"));
  write("n.json", to_json(config("minimax-m2.7")));
  EXPECT_EQ(run("strata job lint n.json --root nowhere").status, 2);
  EXPECT_EQ(run("strata fit minimax-m2.7 --gpu h100,h200 --gonka-config").status, 2);
}

TEST_F(Gonka, ChoosingCardsTellsWhichAreRefusedAndTakesNoDoubtfulPrice) {
  const auto said = [&](const std::string& options) {
    return run("strata fit minimax-m2.7 " + options + " 2>&1").out;
  };
  EXPECT_THAT(said("--gpu 4090,h100,mi300x"),
              testing::ContainsRegex("does not take [^,]*4090, [^,]*MI300X\\."));
  EXPECT_THAT(said("--gpu h100"), testing::Not(HasSubstr("does not take")));
  for (const char* price : {"--purchase-price 30.000", "--rental-price 2,499"})
    EXPECT_THAT(said(std::string("--gpu h100 ") + price), HasSubstr("takes a price such as"));
  EXPECT_THAT(said("--gpu h100 --purchase-price 30,000 --rental-price 2.499"), HasSubstr("PASS"));
  EXPECT_THAT(said("--gpu h100 --gonka-config --node-host localhost"),
              HasSubstr("leave --node-host out"));
}

TEST_F(Gonka, LintFindsEachMistakeAtItsLine) {
  make("gpus: 4, ports: 0");
  const std::string good = R"([{
  "id": "a", "host": "inference",
  "inference_port": 5000, "poc_port": 8080, "max_concurrent": 500,
  "models": {"MiniMaxAI/MiniMax-M2.7": {"args": [
    "--tensor-parallel-size", "4",
    "--gpu-memory-utilization=0.92"]}}
}])";
  for (const auto& [from, to, mistakes] : std::vector<std::array<std::string, 3>>{
           {"\"a\"", "\"b\"", ""},
           {"\"4\"", "\"8\"", "fail config-hardware 5"},
           {"\"4\"", "\"2\"", "fail config-hardware 5"},
           {"0.92", "0.5", "fail config-hardware 5"},
           {"\"4\"", "\"3\"", "fail config-argument 5"},
           {"\"4\"", "\"-4\"", "fail config-argument 5"},
           {"\"4\"", "4", "fail config-field 5"},
           {"size\", \"4", "size 4", "fail config-argument 5"},
           {"--tensor", "\u2014tensor", "fail config-argument 5"},
           {"--gpu", "gpu", "fail config-argument 6"},
           {"\"a\", \"host\": \"inference", "\"a\", \"host\": \"\uff49nference",
            "fail config-field 2"},
           {"0.92", "92", "fail config-argument 6"},
           {"utilization", "utilisation", "fail config-argument 6"},
           {"gpu-memory-utilization=0.92", "max-num-seqs=-1", "fail config-argument 6"},
           {"gpu-memory-utilization=0.92", "data-parallel-size=2", "fail config-hardware 5"},
           {"8080", "\"8080\"", "fail config-field 3"},
           {"5000", "5050", "fail config-field 3"},
           {"max_concurrent", "max_concurent", "fail config-field 3"},
           {"\"id\": \"a\", ", "", "fail config-field 1"},
           {"MiniMaxAI/MiniMax-M2.7", "minimax-m2.7", "fail config-field 4"},
           {"MiniMaxAI/MiniMax-M2.7", "Other/Model", "warn config-field 4"}}) {
    write("n.json", replace_all(good, from, to));
    const Value report = on_node("job lint n.json --json").json();
    std::vector<std::string> found;
    for (const Value& one : report["findings"].items())
      found.push_back(fmt::format("{} {} {}", one["severity"].text(),
                                  after(one["rule"].text(), "gonka."),
                                  one["evidence"].items().at(0)["line"].integer().value_or(0)));
    EXPECT_EQ(join(found, ", "), mistakes) << to;
  }
  write("n.json", replace_all(good, "max_concurrent", "max_concurent"));
  EXPECT_EQ(on_node("job lint --fix n.json").out, good + "\n");
  write("n.json", replace_all(good, "500,", "500"));
  EXPECT_THAT(on_node("job lint n.json").err, HasSubstr("n.json:4: invalid JSON"));
}

// A stand-in for the admin API, from Gonka's guide to managing ML nodes: a POST or PUT adds a node,
// or replaces the one of its id, and a list has each beside its state.
class Admin : public testing::Test, public Scratch {
 protected:
  std::string answer(const std::string& request) {
    const std::scoped_lock lock(mutex_);
    if (request.starts_with("GET /admin/v1/nodes ")) {
      Value listed;
      for (const auto& [id, node] : nodes_)
        listed.append(Value::Object{{"node", node}, {"state", Value::Object{}}});
      return http_reply(200, to_json(listed));
    }
    if (!starts_with_any(request, {"POST /admin/v1/nodes ", "PUT /admin/v1/nodes/node1 "}) ||
        !contains(request, "application/json"))
      return http_reply(404, R"({"message": "Not Found"})");
    ++posts_;
    const Value node = parse_json(after(request, "\r\n\r\n")).value_or(Value());
    if (node["models"].find("zai-org/GLM-5.3-Flash") != nullptr)
      return http_reply(400, R"({"error": "not valid governance models"})");
    if (node["id"].text() != "lost") nodes_[std::string(node["id"].text())] = node;
    if (is_one_of(node["id"].text(), {"slow", "lost"})) sleep_for(1.5);
    return http_reply(200, to_json(node));
  }

  // "STATUS OUTCOME NODES POSTS".
  std::string enrol(const std::string& arguments) {
    last_ = run(
        fmt::format("strata fit --gpu h100 --register {}/ --json {}", server_.url(), arguments));
    const std::scoped_lock lock(mutex_);
    return fmt::format("{} {} {} {}", last_.status,
                       last_.json()["result"]["registration"]["outcome"].text(), nodes_.size(),
                       posts_);
  }
  const Outcome& last() const { return last_; }
  const std::string& url() const { return server_.url(); }

 private:
  std::mutex mutex_;
  std::map<std::string, Value> nodes_;
  int posts_ = 0;
  Outcome last_;
  CannedServer server_{[this](const std::string& request) { return answer(request); }};
};

TEST_F(Admin, ARepeatAddsNothingAndAChangeMustBeAskedFor) {
  EXPECT_EQ(enrol("minimax-m2.7 --dry-run"), "0 dry-run 0 0");
  EXPECT_EQ(enrol("minimax-m2.7"), "0 added 1 1");
  EXPECT_EQ(enrol("minimax-m2.7"), "0 unchanged 1 1");
  EXPECT_EQ(enrol("minimax-m2.7 --node-id again"), "0 unchanged 1 1");
  EXPECT_EQ(enrol("deepseek-v4-flash"), "1 exists 1 1");
  EXPECT_EQ(enrol("minimax-m2.7 --node-host 10.0.0.2"), "1 exists 1 1");
  EXPECT_EQ(enrol("deepseek-v4-flash --node-id again --replace"), "0 replaced 1 2");
  EXPECT_EQ(enrol("minimax-m2.7 --node-id two --node-host 10.0.0.2"), "0 added 2 3");
  EXPECT_THAT(run("strata fit deepseek-v4-flash --gpu h100 --register " + url()).out,
              HasSubstr("grant-ml-ops-permissions"));
}

TEST_F(Admin, TheGuideLeadsFromChoosingCardsToAWatchedNode) {
  const Simulation node;
  node.make("ports: 0");
  const std::string lines =
      node.run(fmt::format(R"(sed -n '/^```sh/,/^```$/s/^\(sudo \)\?strata //p' '{}')",
                           (project_root() / "docs/gonka.md").string()))
          .out;
  node.on_node("capture --no-audit -o seller.tar.gz");
  std::vector<std::string> refused;
  for (const std::string_view typed : split(lines, '\n')) {
    if (typed.empty()) continue;
    std::string line =
        replace_all(replace_all(before(typed, "  #"), "http://localhost:9200", url()),
                    "http://localhost:5050", url());
    line = replace_all(line, "--state-dir /var/lib/strata", "--once");
    const bool looks_here = !contains(line, "--from") &&
                            (contains(line, "--here") || starts_with_any(line, {"check", "agent"}));
    const Outcome done = looks_here ? node.on_node(line) : node.run("strata " + line);
    if (done.status == 2) refused.push_back(line + ": " + done.err);
  }
  EXPECT_THAT(refused, testing::IsEmpty());
  EXPECT_THAT(node.read("node-config.json"), HasSubstr("MiniMax"));
  EXPECT_THAT(node.read("units/strata-agent.service"), HasSubstr("--inference"));
  EXPECT_EQ(enrol("minimax-m2.7 --dry-run").substr(0, 11), "0 unchanged");
}

TEST_F(Admin, ARefusalGivesItsReason) {
  EXPECT_EQ(enrol("glm-5.3-flash"), "1 refused 0 1");
  EXPECT_THAT(last().out, HasSubstr("not valid governance models"));
  const CannedServer other(http_reply(200, "<html>"));
  const Outcome outcome = run("strata fit minimax-m2.7 --gpu h100 --register " + other.url());
  EXPECT_EQ(outcome.status, 3);
  EXPECT_EQ(other.requests().size(), 1);
}

TEST_F(Admin, AfterATimeOutItLooksWhetherTheNodeArrived) {
  EXPECT_EQ(enrol("minimax-m2.7 --node-id lost --timeout 1"), "3 unknown 0 1");
  const std::string first = enrol("minimax-m2.7 --node-id slow --timeout 1");
  EXPECT_THAT(first, testing::AnyOf("0 added 1 2", "3 unknown 1 2"));  // The latter under load.
  EXPECT_EQ(enrol("minimax-m2.7 --node-id slow"), "0 unchanged 1 2");
}

}  // namespace
}  // namespace strata
