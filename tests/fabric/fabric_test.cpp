#include <random>

#include "base/json.h"
#include "base/text.h"
#include "fabric/inspection.h"
#include "fabric/neighbourhoods.h"
#include "fabric/trees.h"
#include "report/html.h"
#include "support/forms.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

using testing::AllOf;

Fabric fabric_of(const MadeFabric& made) {
  return *fabric_in(read_files({{"old", made.discovered()}}));
}

Report judge(const std::vector<std::string>& texts, std::optional<double> promise = {},
             std::optional<Fabric> baseline = {}) {
  static const Catalog catalog = *Catalog::built_in();
  std::vector<TextFile> files;
  files.reserve(texts.size());
  for (const std::string& text : texts) files.push_back({"file", text});
  const Evidence evidence = read_files(files);
  const Fabric fabric = *fabric_in(evidence);
  return fabric_report(inspect(fabric, evidence, {catalog, promise, std::move(baseline), 10}),
                       evidence);
}

// Each finding above a note, as "rule: summary".
std::vector<std::string> faults(const Report& report) {
  std::vector<std::string> found;
  for (const Finding& one : report.findings) {
    if (one.severity != Severity::info)
      found.push_back(std::string(after(one.rule, "fabric.")) + ": " + one.summary);
  }
  return found;
}
std::vector<std::string> faults(const MadeFabric& made) {
  return faults(judge({made.discovered()}));
}

std::string shape(const MadeFabric& made) {
  const Report report = judge({made.discovered()});
  return fmt::format("{} {} {}", name_of(report.verdict),
                     trim(to_json_line(report.result["switches_by_tier"])),
                     report.result["oversubscription"].number().value_or(-1));
}

std::string reading(const std::string& name, int port, const std::string& counts,
                    const std::string& more = "") {
  return (counts.empty() ? ""
                         : fmt::format("Errors for \"{}\"\n   GUID 0x{:x} port {}: {}\n", name,
                                       MadeFabric::guid_of(name), port, counts)) +
         "## Summary: 24 nodes checked, 1 bad nodes found\n## Thresholds: \n" + more +
         "## Suppressed:\n";
}

TEST(FabricTiers, TheRatioIsByBandwidthAndOverAllTiers) {
  EXPECT_EQ(shape(MadeFabric::tree(1, 8, 0)), "pass [1] 1");
  EXPECT_EQ(shape(MadeFabric::tree(4, 4, 4)), "pass [4,4] 1");
  EXPECT_EQ(shape(MadeFabric::tree(4, 8, 2, 2)), "pass [4,2] 2");
  EXPECT_EQ(shape(MadeFabric::three_tiers(2, 4)), "pass [8,8,16] 1");
  EXPECT_EQ(shape(MadeFabric::three_tiers(3, 2)), "pass [12,12,8] 2");
  MadeFabric split = MadeFabric::tree(4, 8, 4);
  for (auto& cord : split.cords) cord.rate = cord.lower.second == 1 ? "2xHDR" : "4xHDR";
  EXPECT_EQ(shape(split), "pass [4,4] 1");
}

TEST(FabricTiers, OnlyAPromiseMakesAnEvenTreeFail) {
  const std::string half = MadeFabric::tree(4, 8, 4).discovered();
  EXPECT_THAT(faults(judge({half}, 1)), ElementsAre(HasSubstr("2:1, where 1:1 was promised")));
  EXPECT_EQ(judge({half}, 2).verdict, Verdict::pass);
  MadeFabric crowded = MadeFabric::tree(4, 4, 4);
  crowded.cords.push_back({{"gpu99 mlx5_0", 1}, {"leaf2", 9}});
  EXPECT_THAT(faults(crowded), ElementsAre(HasSubstr("1.25:1 at leaf2")));
}

TEST(FabricTiers, StorageManagementSharpAndEmptyLeavesAreNoFaults) {
  for (const int rails : {1, 4}) {
    MadeFabric made = MadeFabric::tree(4, 4, 2, 2, rails);
    made.cords.insert(made.cords.end(),
                      {{{"ufm1 mlx5_0", 1}, {"spine0", 39}, "4xEDR"},
                       {{"oss1 mlx5_0", 1}, {"leaf1", 9}, "2xHDR"},
                       {{"Mellanox Technologies Aggregation Node", 1}, {"leaf1", 41}, "1xSDR"},
                       {{"spare", 1}, {"spine0", 30}},
                       {{"spare", 2}, {"spine1", 30}}});
    EXPECT_EQ(shape(made), "pass [4,2] 1") << rails;
  }
}

TEST(FabricUplinks, AnyOnePulledCableIsNamedByBothEndsAndNothingElse) {
  std::mt19937 dice(10);
  for (int i = 0; i < 12; ++i) {
    const int spines = 2 + static_cast<int>(dice() % 3);
    const int each = 1 + static_cast<int>(dice() % 2);
    const int uplinks = spines * each;
    MadeFabric made = MadeFabric::tree(2 + static_cast<int>(dice() % 4), uplinks, spines, each);
    const auto cord = made.at(fmt::format("leaf{}", dice() % 2),
                              21 + static_cast<int>(dice() % static_cast<unsigned>(uplinks)));
    const Report report = judge({made.pull(cord.lower.first, cord.lower.second).discovered()}, 1);
    EXPECT_THAT(faults(report), ElementsAre(HasSubstr(fmt::format(
                                    "missing: {} port {} to {} port {}", cord.lower.first,
                                    cord.lower.second, cord.upper.first, cord.upper.second))));
    EXPECT_EQ(report.verdict, Verdict::fail);
    EXPECT_THAT(report.findings[0].nodes, IsEmpty());
  }
  for (const int pods : {2, 3})
    EXPECT_THAT(faults(MadeFabric::three_tiers(pods, 4).pull("spine5", 22)),
                ElementsAre(HasSubstr("missing: spine5 port 22 to core5 port 2")));
}

TEST(FabricUplinks, ACableInTheWrongSpineIsUnevenAndASmallLeafIsNot) {
  MadeFabric moved = MadeFabric::tree(4, 4, 2, 2);
  moved.at("leaf3", 21).upper = {"spine1", 30};
  EXPECT_THAT(faults(moved), ElementsAre(HasSubstr("unevenly: 1 to spine0, not 2; 3 to spine1")));
  MadeFabric small = MadeFabric::tree(4, 4, 2, 2);
  small.pull("leaf3", 22).pull("leaf3", 24).pull("gpu12 mlx5_0").pull("gpu13 mlx5_0");
  EXPECT_THAT(faults(small), IsEmpty());
  MadeFabric rotated = MadeFabric::tree(4, 5, 4);
  for (int leaf = 0; leaf < 4; ++leaf)
    rotated.cords.push_back(
        {{fmt::format("leaf{}", leaf), 30}, {fmt::format("spine{}", leaf % 2), 30 + leaf}});
  EXPECT_THAT(faults(rotated), IsEmpty());
}

TEST(FabricRates, ALinkIsHeldToWhatItsEndsAllowOrElseToItsPeers) {
  MadeFabric made = MadeFabric::tree(4, 4, 4);
  made.at("gpu5 mlx5_0").rate = "1xHDR";
  made.at("leaf2", 22).rate = "4xEDR";
  const Report report = judge({made.discovered()}, 1);
  EXPECT_THAT(
      faults(report),
      ElementsAre(HasSubstr("narrow-link: The link from gpu5 mlx5_0 to leaf1 port 2 runs at 1X"),
                  HasSubstr("slow-link: The link from leaf2 port 22 to spine1 port 3")));
  EXPECT_THAT(report.findings[0].nodes, ElementsAre("gpu5"));
  made.at("gpu5 mlx5_0").rate = "4xHDR";
  EXPECT_THAT(faults(judge({made.link_info("Could be 53.125 Gbps")})),
              ElementsAre(HasSubstr("both ends allow 4X HDR")));
  EXPECT_THAT(faults(judge({made.discovered(), made.link_info()})),
              Not(testing::Contains(HasSubstr("slow-link"))));
}

TEST(FabricRates, AnOlderLeafAndAnOlderFabricAreNoFaults) {
  MadeFabric made = MadeFabric::tree(4, 4, 4);
  for (auto& cord : made.cords)
    cord.rate = cord.lower.first == "leaf0" || cord.upper.first == "leaf0" ? "4xEDR" : "4xHDR";
  EXPECT_THAT(faults(made), IsEmpty());
  for (auto& cord : made.cords) cord.rate = "4xEDR";
  EXPECT_THAT(faults(judge({made.link_info("Could be 53.125 Gbps")})), IsEmpty());
}

TEST(FabricRails, SwappedMovedAndMissingCablesNameTheirHost) {
  const MadeFabric sound = MadeFabric::tree(8, 4, 5, 1, 4);
  MadeFabric made = sound;
  std::swap(made.at("gpu1 mlx5_0").upper, made.at("gpu1 mlx5_2").upper);
  EXPECT_THAT(faults(made),
              ElementsAre(HasSubstr("gpu1 has two cables swapped: mlx5_0 is on leaf2 port 2")));
  made = sound;
  made.at("gpu6 mlx5_1").upper = {"leaf4", 9};
  EXPECT_THAT(faults(made), ElementsAre(HasSubstr("mlx5_1 is on leaf4 port 9 and not on leaf5")));
  made = sound;
  EXPECT_THAT(faults(made.pull("gpu2 mlx5_3")),
              ElementsAre(HasSubstr("gpu2 has no link on mlx5_3")));
}

TEST(FabricRails, OtherNamesForAdaptersAreNoFaults) {
  MadeFabric made = MadeFabric::tree(4, 6, 6, 1, 4);
  for (int rail = 4; rail-- > 0;) {
    made.at(fmt::format("gpu0 mlx5_{}", rail)).lower.first = fmt::format("gpu0 mlx5_{}", rail + 1);
    made.at(fmt::format("gpu1 mlx5_{}", rail)).lower.first = fmt::format("gpu1 HCA-{}", rail);
  }
  made.at("gpu2 mlx5_1").lower.first = "MT4129 ConnectX7   Mellanox Technologies";
  EXPECT_THAT(faults(made), IsEmpty());
}

TEST(FabricManager, IsMissingIfItDoesNotAnswerOrNeverRan) {
  MadeFabric made = MadeFabric::tree(2, 2, 2);
  const auto is_missing = ElementsAre(HasSubstr("no-subnet-manager"));
  EXPECT_THAT(faults(judge({made.discovered(), "sminfo: iberror: failed: query\n"})), is_missing);
  EXPECT_THAT(faults(judge({made.discovered(), "sminfo: iberror: failed: Failed to open\n"})),
              IsEmpty());
  EXPECT_THAT(faults(judge({replace_all(made.link_info(), "Active", "Initialize")})),
              testing::SizeIs(8));
  made.has_lids = false;
  EXPECT_THAT(faults(judge({replace_all(made.link_info(), "Active", "Initialize")})), is_missing);
}

TEST(FabricCounters, OnlyARiseIsAFault) {
  const std::string links = MadeFabric::tree(4, 4, 4).discovered();
  const auto two = [&](const std::string& first, const std::string& second,
                       const std::string& more = "") {
    return judge({links, reading("spine1", 3, first, more), reading("spine1", 3, second)});
  };
  const std::string many = "[SymbolErrorCounter == 500]";
  const std::string most = "[SymbolErrorCounter == 65535]";
  const Report risen = two("", many);
  EXPECT_THAT(faults(risen),
              ElementsAre(HasSubstr("leaf2 port 22 to spine1 port 3: symbol_error by 500")));
  EXPECT_EQ(risen.result["counters"].items()[0]["errors_per_second"].number(), 50);
  EXPECT_EQ(two(many, "[SymbolErrorCounter == 502]").verdict, Verdict::warn);
  EXPECT_EQ(two(many, many).verdict, Verdict::pass);
  EXPECT_EQ(two(many, most).verdict, Verdict::fail);
  EXPECT_EQ(two(most, most).verdict, Verdict::unknown);
  EXPECT_EQ(two(many, "").verdict, Verdict::unknown);
  EXPECT_EQ(two("", many, "##   2 PMA query failures\n").verdict, Verdict::unknown);
  const std::string wide = "[SymbolErrorCounter == 65535 (63.999K)]";
  EXPECT_EQ(two(wide, wide).verdict, Verdict::pass);
  const Report busy = two("[PortXmitWait == 5]", "[PortXmitWait == 90000005]");
  EXPECT_THAT(rules_of(busy.findings), ElementsAre("network.fabric.congestion"));
  EXPECT_EQ(busy.verdict, Verdict::pass);
}

TEST(FabricCounters, PerfqueryFindsItsCableByTheLid) {
  const MadeFabric made = MadeFabric::tree(2, 2, 2);
  const auto block = [&](int errors) {
    return fmt::format("# Port counters: Lid {} port 1\nPortRcvErrors:....{}\n",
                       made.lid_of("gpu3 mlx5_0"), errors);
  };
  EXPECT_THAT(faults(judge({made.discovered(), block(1) + block(41)})),
              ElementsAre(HasSubstr("gpu3 mlx5_0 to leaf1 port 2: port_rcv_errors by 40")));
  EXPECT_EQ(judge({block(1), block(41)}).verdict, Verdict::fail);
  EXPECT_EQ(judge({block(0), block(0)}).verdict, Verdict::unknown);
}

TEST(FabricBaseline, ShowsEachLossOnce) {
  const MadeFabric then = MadeFabric::tree(4, 4, 4, 1, 2);
  const auto since = [&](const MadeFabric& now) {
    return judge({now.discovered()}, 1, fabric_of(then));
  };
  EXPECT_THAT(since(then).result["changes"].items(), IsEmpty());
  MadeFabric now = then;
  EXPECT_THAT(faults(since(now.pull("leaf1", 23).pull("gpu7 mlx5_1"))),
              ElementsAre(HasSubstr("gpu7 mlx5_1 to leaf3 port 4"),
                          HasSubstr("leaf1 port 23 to spine2 port 2")));
  now = then;
  std::erase_if(now.cords, [](const auto& cord) { return cord.upper.first == "spine3"; });
  EXPECT_THAT(faults(since(now)), ElementsAre(HasSubstr("spine3 has lost 4 links")));
  now = then;
  now.at("leaf0", 21).upper.second = 30;
  now.at("gpu0 mlx5_0").lower.first += "|new";
  EXPECT_THAT(faults(since(now)), IsEmpty());
  EXPECT_EQ(since(now).result["changes"].items().size(), 3);
}

TEST(FabricInput, NoFormChangesTheResult) {
  MadeFabric made = MadeFabric::tree(2, 2, 2).pull("leaf1", 22);
  const auto result_of = [](const std::string& text) { return to_json(judge({text}).result); };
  const std::string expected = result_of(made.discovered());
  EXPECT_EQ(result_of(replace_all(made.discovered(), "\t", "    ")), expected);
  for (const Form& form : input_forms()) {
    EXPECT_EQ(result_of(form.apply(made.discovered())), expected) << form.name;
    EXPECT_EQ(result_of(form.apply(made.link_info())), expected) << form.name;
  }
}

TEST(FabricInput, ACutOrDamagedListingBlamesNothingThatItDoesNotShow) {
  const MadeFabric made = MadeFabric::tree(2, 2, 2, 1, 2);
  const std::string lone = MadeFabric::tree(1, 4, 0).discovered();
  EXPECT_EQ(judge({lone.substr(lone.find("Switch"))}).verdict, Verdict::unknown);
  std::mt19937 dice(3);
  for (const std::string& whole : {made.discovered(), made.link_info()}) {
    for (int i = 0; i < 25; ++i) {
      const std::size_t length = dice() % whole.size();
      EXPECT_THAT(faults(judge({whole.substr(0, length)}, 1)), IsEmpty()) << length;
      std::string text = whole;
      text.replace(length, dice() % 9, whole.substr(dice() % whole.size(), dice() % 40));
      EXPECT_THAT(render_html(judge({text})), HasSubstr("</html>"));
    }
  }
}

TEST(FabricOutput, NamesStayText) {
  MadeFabric made = MadeFabric::tree(2, 2, 2).pull("leaf1", 22);
  const std::string text = replace_all(made.discovered(), "leaf1", "<b>,[x]");
  EXPECT_THAT(render_html(judge({text})),
              AllOf(HasSubstr("&lt;b&gt;,[x]"), Not(HasSubstr("<b>,"))));
  EXPECT_THAT(*slurm_topology(*fabric_in(read_files({{"f", text}}))),
              HasSubstr("SwitchName=_b___x_ Nodes=gpu[2-3]\n"));
}

TEST(SlurmTopology, HasEachHostOnceWhateverItsRails) {
  MadeFabric made = MadeFabric::tree(4, 4, 4, 1, 2).pull("gpu1 mlx5_0");
  EXPECT_THAT(*slurm_topology(fabric_of(made)),
              testing::EndsWith("SwitchName=leaf0 Nodes=gpu[0-3]\nSwitchName=leaf2 Nodes=gpu[4-7]\n"
                                "SwitchName=top Switches=leaf[0,2]\n"));
  EXPECT_THAT(*slurm_topology(fabric_of(MadeFabric::three_tiers(2, 2))),
              testing::EndsWith(
                  "SwitchName=spine4 Switches=leaf[4-7]\nSwitchName=top Switches=spine[0,4]\n"));
}

TEST(FabricCommand, RefusesWhatItCannotUse) {
  const Scratch scratch;
  scratch.write("links", MadeFabric::tree(2, 2, 2).discovered());
  scratch.write("later", "# strata-fabric 2 time 5\n");
  scratch.write("log", healthy_steps(5));
  for (const auto& [arguments, said] :
       std::map<std::string, std::string>{{"links --baseline later", "later is of version 2"},
                                          {"log", "no output of ibnetdiscover"},
                                          {"links --slurm-topology log", "log exists"},
                                          {"--root . --output .", "is not empty"},
                                          {"links -w a", "does not go with"}}) {
    const Outcome outcome = scratch.run("strata fabric " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(said));
  }
}

TEST(FabricCommand, TellsNoFabricFromOneThatCannotBeSeen) {
  const Scratch scratch;
  const auto state = [&](const std::string& layer, const std::string& tool) {
    const Outcome outcome = scratch.run(
        fmt::format("p=sys/class/infiniband/mlx5_0/ports/1; mkdir -p $p bin; rm -rf out; echo {} "
                    ">$p/link_layer; "
                    "echo '5: LinkUp' >$p/phys_state; printf '#!/bin/sh\\n{}' >bin/ibnetdiscover; "
                    "chmod +x bin/*; "
                    "PATH=$PWD/bin:$PATH strata fabric --root . --timeout 0.3 --output out --json",
                    layer, tool));
    EXPECT_EQ(outcome.status, 3);
    EXPECT_EQ(scratch.run("strata fabric --from out --json").out, outcome.out);
    const Value said = outcome.json();
    return to_json_line(
        Value::Array{said["result"]["applies"], said["result"]["complete"], said["summary"]});
  };
  EXPECT_THAT(state("Ethernet", ""), AllOf(HasSubstr("[false,true"), HasSubstr("RoCE")));
  EXPECT_THAT(state("InfiniBand", "echo cannot open UMAD port >&2; exit 255"),
              AllOf(HasSubstr("[true,false"), HasSubstr("root")));
  EXPECT_THAT(state("InfiniBand", "exec sleep 60"),
              AllOf(HasSubstr("[true,false"), HasSubstr("no answer")));
}

}  // namespace
}  // namespace strata
