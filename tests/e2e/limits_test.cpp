// Each stated limit, against the built program under a cap on memory and on processor time.
#include <fmt/core.h>

#include "base/compression.h"
#include "base/limits.h"
#include "base/text.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

using limits::kMiB;

std::string times(std::size_t count, std::string_view text) {
  std::string all;
  all.reserve(count * text.size());
  for (std::size_t i = 0; i < count; ++i) all += text;
  return all;
}

std::string numbered(int count, std::string_view before, std::string_view after) {
  std::string all;
  for (int i = 0; i < count; ++i) all.append(before).append(std::to_string(i)).append(after);
  return all;
}

class Limits : public testing::Test, protected Scratch {
 protected:
  // All that `strata ARGUMENTS` prints, with `content` in the file f_0. `feed` may be a pipe.
  std::string said(const std::string& arguments, const std::string& content,
                   const std::string& feed = "") {
#ifdef __SANITIZE_ADDRESS__
    const char* caps = "ulimit -t 600";  // ASan reserves terabytes.
#else
    const char* caps = "ulimit -t 60 && ulimit -d 1048576";
#endif
    write("f_0", content);
    const Outcome outcome = run(fmt::format("{} && {} strata {} 2>&1", caps, feed, arguments));
    EXPECT_LE(outcome.status, 3) << arguments;
    return outcome.out;
  }
  std::string of_config(const std::string& yaml) { return said("explain 79 --config f_0", yaml); }
  std::string of_pod(const std::string& yaml) {
    return said("job lint f_0", "apiVersion: v1\nkind: Pod\n" + yaml);
  }
  std::string of_entries(const std::string& pickle) {
    return said("read f_0",
                "\x80\x02}U\x07versionU\x03"
                "2.9sU\x09pg_config}sU\x07"
                "entries" +
                    pickle + "s.");
  }
};

TEST_F(Limits, ArchivesThatGrowOrNest) {
  EXPECT_THAT(said("read f_0", gzip(times(10000, gzip(std::string(kMiB, 'a'))))),
              HasSubstr("limit of 1000 times"));
  std::string nested = "step=1 loss=2\n";
  for (int level = 0; level < 40; ++level) nested = gzip(nested);
  EXPECT_THAT(said("read f_0", nested), HasSubstr("limit of 6"));
}

TEST_F(Limits, AGigabyteOnOneLineIsPassedOver) {
  EXPECT_THAT(
      said("read -", "\nstep=1 loss=2\n",
           "{ echo step=0 loss=3; head -c 1100M /dev/zero; cat f_0; } |"),
      testing::AllOf(HasSubstr("limit of 16 MiB"), testing::ContainsRegex("loss +2 +3 +2")));
}

TEST_F(Limits, FilesWithoutEnd) {
  EXPECT_THAT(said("fit /dev/zero", ""), HasSubstr("limit of 32 MiB"));
  EXPECT_THAT(said("job lint /dev/zero", ""), HasSubstr("limit of 4 MiB"));
}

TEST_F(Limits, DocumentsThatAreDeep) {
  const std::string deep(kMiB, '[');
  EXPECT_THAT(said("fit f_0", deep), HasSubstr("f_0:1: JSON is nested past the limit of 64"));
  EXPECT_THAT(of_config(deep), HasSubstr("f_0:1: nested past the limit of 64"));
}

TEST_F(Limits, DocumentsOfManySmallValues) {
  const std::string zeros = "[" + times(15 * kMiB, "0,") + "0]";
  EXPECT_THAT(said("fit f_0", zeros), HasSubstr("more values than the limit of 3932160"));
  EXPECT_THAT(of_config(zeros), HasSubstr("more values than the limit of 2000000"));
  EXPECT_THAT(said("read f_0", "<nvidia_smi_log>\n" + times(7000, times(1000, "<a/>") + "\n") +
                                   "</nvidia_smi_log>\n"),
              HasSubstr("more tags and attributes than the limit of 2000000"));
}

TEST_F(Limits, ObjectsOfManyKeys) {
  EXPECT_THAT(said("fit f_0", "{" + numbered(400000, "\"k", "\":1,\n") + R"("hidden_size":0})"),
              HasSubstr("f_0:400001: \"hidden_size\" must be"));
  EXPECT_THAT(of_config(numbered(400000, "k", ": 1\n")), HasSubstr("keys than the limit of 10000"));
}

TEST_F(Limits, YamlAliases) {
  std::string doubling = "a0: &a0 [x, x]\n";
  for (int i = 1; i < 60; ++i) doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  const std::string long_key =
      "a: &a\n  ? " + std::string(2 * kMiB, 'k') + "\n  : 1\nb: [" + times(40000, "*a,") + "]\n";
  for (const std::string& yaml : {doubling, long_key})
    EXPECT_THAT(of_pod(yaml), HasSubstr("aliases stand for more values than the limit of 100000"));
  EXPECT_THAT(of_config(doubling), HasSubstr("f_0:2: aliases are not accepted"));
}

TEST_F(Limits, PicklesThatRepeatThemselves) {
  const auto repeats = HasSubstr("repeats itself past the limits of 64 levels, 32 MiB");
  EXPECT_THAT(of_entries("]q\1h\1a"), repeats);
  EXPECT_THAT(of_entries("]Nq\1" + times(50, "h\1\x86q\1") + "a"), repeats);
  EXPECT_THAT(of_entries("]r\xff\xff\xff\xff"), HasSubstr("0 calls"));
  for (const char code : {'N', '\x94'})
    EXPECT_THAT(of_entries("]" + std::string(31 * kMiB, code)), HasSubstr("limit of 8000000"));
}

TEST_F(Limits, Hostlists) {
  const auto of_hosts = [&](const std::string& hosts) {
    return of_config(
        "version: 1\nwaivers:\n- rule: node.pcie.narrow\n  reason: r\n  until: 2030-01-01\n  "
        "nodes: " +
        hosts);
  };
  for (const std::string& hosts :
       {std::string("n[0-999999999]"), "n" + times(3, "[0-999]"), times(30000, "n[0-99999],")}) {
    EXPECT_THAT(of_hosts(hosts), HasSubstr("limit of 100000 hosts"));
  }
  for (const std::string& hosts :
       {"n[" + std::string(kMiB, '0') + "-99999]", "n[0-99999]" + std::string(kMiB, 'a')})
    EXPECT_THAT(of_hosts(hosts), HasSubstr("limit of 255 characters"));
  EXPECT_THAT(said("job write --for slurm --offline -w 'n[0-999999999]' -- true", ""),
              HasSubstr("limit of 100000 hosts"));
}

TEST_F(Limits, AHostlistOnEachLine) {
  EXPECT_THAT(said("read f_0", "PARTITION|AVAIL|TIMELIMIT|NODES|STATE|NODELIST\n" +
                                   numbered(20000, "p|up|infinite|30000|idle|n", "-[0-29999]\n")),
              HasSubstr("records past the limit of 20000"));
  EXPECT_THAT(said("read f_0", times(20000, "---------------\nn[0-99999]\n") + "step=1 loss=2\n"),
              HasSubstr("training-log"));
}

TEST_F(Limits, AGpuOfEndlessProcesses) {
  const std::string listing = "==NVSMI LOG==\nGPU 00000000:18:00.0\n    Processes\n" +
                              numbered(3000, "        Process ID : 1", "\n");
  const std::string json = said("inventory --json f_0", listing);
  EXPECT_EQ(split(replace_all(json, "\"pid\"", "\1"), '\1').size() - 1, limits::kRemarks);
}

TEST_F(Limits, Scripts) {
  const std::string many =
      said("job lint f_0", "#!/bin/sh\n" + times(200000, "#SBATCH --nodez=1\n"));
  EXPECT_THAT(many, HasSubstr("f_0:2002: directives past the limit of 2000"));
  EXPECT_THAT(many, HasSubstr("findings past the limit of 1000"));
  EXPECT_THAT(said("job lint f_0", "#!/bin/sh\n#SBATCH -N 1\n" + times(kMiB, "$(")),
              HasSubstr("limit of 64"));
}

TEST_F(Limits, TablesOfTimings) {
  const auto of_table = [&](const std::string& rest) {
    return said("scale report f_0", "kind,nodes,seconds" + rest);
  };
  EXPECT_THAT(of_table(numbered(200000, ",c", "")), HasSubstr("limit of 500 columns"));
  EXPECT_THAT(of_table(times(100001, "\na,1,2")), HasSubstr("limit of 100000 rows"));
  EXPECT_THAT(of_table("\n" + std::string(kMiB, ' ') + "a" + std::string(kMiB, '"')),
              HasSubstr("f_0:2: nodes takes"));
}

}  // namespace
}  // namespace strata
