#include "samples/samples.h"

namespace strata {
namespace {

TEST_F(Samples, ARealFabricHasItsFaultsFoundAndNoOthers) {
  const Value report =
      Scratch()
          .run("strata fabric --json " + path("infiniband/ibnetdiscover_large-fabric.txt"))
          .json();
  const Value& result = report["result"];
  EXPECT_EQ(result["switches_by_tier"].items().at(0).integer(), 31);
  EXPECT_EQ(result["switches_by_tier"].items().at(1).integer(), 9);
  EXPECT_EQ(result["adapters"].integer(), 542);
  EXPECT_EQ(result["aggregation_nodes"].integer(), 40);
  EXPECT_EQ(result["oversubscription"].number(), 1.2);
  std::map<std::string, std::vector<std::string>> found;
  for (const Value& one : report["findings"].items()) {
    if (one["severity"].text() != "info")
      found[std::string(one["rule"].text())].emplace_back(one["summary"].text());
  }
  EXPECT_EQ(found.size(), 3);
  EXPECT_EQ(found["network.fabric.missing-uplink"].size(), 12);
  EXPECT_THAT(
      found["network.fabric.missing-uplink"],
      testing::Contains(HasSubstr("A09-P1-IBLEAF-02-03 has 15 of 18 uplinks and is 1.20:1")));
  EXPECT_THAT(found["network.fabric.wrong-rail"],
              ElementsAre(HasSubstr("b08-p1-dgx-08-c01 has two cables swapped")));
  // The file has 31 of 4 x 8 leaves.
  EXPECT_THAT(found["network.fabric.missing-rail"], ElementsAre(HasSubstr("no link on HCA-5")));
}

TEST_F(Samples, APartOfAFabricGetsNoVerdict) {
  const Value report =
      Scratch().run("strata fabric --json " + path("infiniband/ibnetdiscover-p_ports.txt")).json();
  EXPECT_EQ(report["verdict"].text(), "unknown");
  EXPECT_EQ(report["result"]["adapters"].integer(), 3);
  EXPECT_EQ(report["result"]["links"].integer(), 4);
}

}  // namespace
}  // namespace strata
