#include <fmt/core.h>

#include "base/text.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

class Commands : public testing::Test, public Scratch {
 protected:
  Commands() {
    write("good.log", healthy_steps(30));
    write("bad.log", healthy_steps(30) + "[rank3]: torch.OutOfMemoryError: CUDA out of memory.\n");
    write("slow.log",
          "gpu1:1:1 [0] NCCL INFO Using network Socket\ngpu2:1:1 [0] NCCL INFO Using network "
          "Socket\n");
  }
};

TEST_F(Commands, TheExitStatusIsTheVerdict) {
  write("ports.txt", "CA 'mlx5_0'\n\tPort 1:\n\t\tState: Active\n");
  for (const auto& [arguments, status] :
       std::vector<std::pair<std::string, int>>{{"diagnose good.log", 0},
                                                {"diagnose good.log --strict", 0},
                                                {"diagnose slow.log", 0},
                                                {"diagnose slow.log --strict", 1},
                                                {"diagnose bad.log", 1},
                                                {"diagnose --from bad.log --from good.log", 1},
                                                {"read bad.log", 0},
                                                {"diagnose ports.txt", 3},
                                                {"diagnose", 2},
                                                {"diagnose --nope good.log", 2},
                                                {"diagnose good.log missing.log", 2},
                                                {"", 2},
                                                {"--help", 0},
                                                {"--version", 0}}) {
    EXPECT_EQ(run("strata " + arguments).status, status) << arguments;
  }
}

TEST_F(Commands, JsonKeepsItsContract) {
  const Outcome outcome = run("strata diagnose bad.log --json --html r.html");
  const Value json = outcome.json();
  EXPECT_EQ(outcome.err, "Wrote r.html\n");
  EXPECT_EQ(json["schema"].integer(), 1);
  EXPECT_EQ(json["command"].text(), "diagnose");
  EXPECT_EQ(json["verdict"].text(), "fail");
  EXPECT_EQ(json["skipped"].items().at(0)["what"].text(), "node");
  EXPECT_EQ(json["result"]["suspects"]["ranks"].items().at(0).integer(), 3);
  for (const Value& cause : {json["findings"].items().at(0), json["result"]["cause"]}) {
    EXPECT_EQ(cause["rule"].text(), "ml.cuda.out-of-memory");
    EXPECT_EQ(cause["layer"].text(), "ml");
    EXPECT_EQ(cause["severity"].text(), "fail");
    EXPECT_EQ(cause["subject"]["rank"].integer(), 3);
    EXPECT_EQ(cause["evidence"].items().at(0)["source"].text(), "bad.log");
    EXPECT_EQ(cause["evidence"].items().at(0)["line"].integer(), 31);
  }
}

TEST_F(Commands, ReadWritesNonFiniteNumbersAsText) {
  const Value file = run("printf 'step=1 loss=2\\nstep=2 loss=nan\\n' | strata read - --json")
                         .json()["result"]["files"]
                         .items()
                         .at(0);
  EXPECT_EQ(file["format"].text(), "training-log");
  EXPECT_EQ(file["series"].items().at(0)["last"].text(), "nan");
  EXPECT_EQ(file["series"].items().at(0)["non_finite"].integer(), 1);
}

TEST_F(Commands, TheExampleIsBlamedOnTheKilledRank) {
  const Outcome outcome =
      run("strata diagnose '" + (project_root() / "examples/killed-rank").string() + "'");
  EXPECT_THAT(outcome.out, testing::StartsWith("FAIL  Rank 3 on node1 was killed by SIGKILL\n"));
}

TEST_F(Commands, TheReadmeShowsWhatIsPrinted) {
  const std::string readme = content_of(project_root() / "README.md");
  const std::string_view shown = before(after(readme, "```text\n$ "), "\n```");
  const std::string printed =
      run(fmt::format("cd '{}' && {}", project_root().string(), before(shown, "\n"))).out;
  ASSERT_THAT(printed, testing::StartsWith("FAIL"));
  for (const std::string_view line : split(after(shown, "\n"), '\n'))
    EXPECT_TRUE(line == "..." || contains(printed, line)) << line;
}

TEST_F(Commands, AFileThatSaysNothingIsNamed) {
  write("empty", "");
  write("binary", std::string("\x7f"
                              "ELF\2\1\1\3\4\5\6\0\0\1",
                              14));
  write("prose", "Dear all,\nthe loss of the old cluster is felt.\n");
  for (const std::string name : {"empty", "binary", "prose", "missing"}) {
    for (const std::string command : {"strata read ", "strata diagnose "}) {
      const Outcome outcome = run(command + name);
      EXPECT_EQ(outcome.status, 2) << name;
      EXPECT_THAT(outcome.err, testing::StartsWith("strata: " + name + ": "));
    }
  }
  EXPECT_EQ(run("strata diagnose empty --json").json()["verdict"].text(), "unknown");
}

TEST_F(Commands, InAFolderABadFileIsReportedAndTheRestAreRead) {
  write("job/a.log", "");
  write("job/train.py", "print(x)\nmessage = 'CUDA error: oops'\n");
  const Outcome outcome =
      run("cp good.log job/ && mkfifo job/pipe && ln -s . job/loop && strata diagnose job");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("job/a.log: the file is empty"));
}

TEST_F(Commands, PackedFilesReadAsPlainOnes) {
  for (const std::string pack :
       {"gzip -c bad.log", "zstd -qc bad.log", "xz -c bad.log", "tar -c bad.log", "tar -cz bad.log",
        "tar -cj bad.log", "tar -cJ bad.log", "tar -c bad.log | zstd -q",
        "gzip -kf bad.log && tar -cz bad.log.gz", "(gzip -c good.log; tail -n 1 bad.log | gzip)",
        "gzip -c bad.log | head -c -6"}) {
    EXPECT_THAT(run(pack + " > packed; strata diagnose packed").out,
                HasSubstr("FAIL  Rank 3 ran out"))
        << pack;
    EXPECT_EQ(run("cat packed | strata diagnose -").status, 1) << pack;
  }
}

TEST_F(Commands, DamagedCompressionIsNoPass) {
  const Outcome outcome =
      run("(gzip -c good.log | head -c -8; printf 12345678) > a.gz; strata diagnose a.gz");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("a.gz: damaged gzip data"));
}

TEST_F(Commands, ArchivesHaveLimitsThatAreNamed) {
  EXPECT_THAT(
      run("cat bad.log | gzip | gzip | gzip | gzip | gzip | gzip | gzip | strata read -").err,
      HasSubstr("nested past the limit of 6"));
  EXPECT_THAT(run("truncate -s 300M zeros && printf '\\1\\2\\3' | dd of=zeros conv=notrunc "
                  "status=none && tar -c zeros | zstd -q | strata read -")
                  .err,
              HasSubstr("limit of 1000 times"));
}

TEST_F(Commands, OverwritesItsOwnReportsButNotTheUsersFiles) {
  const std::string log = read("good.log");
  EXPECT_EQ(run("strata diagnose --html good.log bad.log").status, 2);
  EXPECT_EQ(read("good.log"), log);
  EXPECT_EQ(run("for i in 1 2; do strata diagnose good.log --html r.html --csv r.csv --svg r.svg "
                "|| exit; done")
                .status,
            0);
  EXPECT_THAT(read("r.svg"), HasSubstr("<polyline"));
  EXPECT_EQ(run("strata diagnose good.log --html slow.log --force").status, 0);
  EXPECT_THAT(read("slow.log"), HasSubstr("<!doctype html>"));
  EXPECT_THAT(run("strata diagnose good.log --html no/r.html").err,
              HasSubstr("cannot write no/r.html"));
}

TEST_F(Commands, NamesAndPatternsAreTakenAsTyped) {
  write("[a,b]", "cost 2.5\ncost 1.5\n");
  const Value json =
      run(R"(strata read --pattern '[c]ost (?P<loss>[0-9.]{1,9})' '[a,b]' --json)").json();
  EXPECT_EQ(json["result"]["files"].items().at(0)["series"].items().at(0)["count"].integer(), 2);
}

TEST_F(Commands, ExplainsRulesAndCodes) {
  EXPECT_THAT(run("strata explain xid 79").out, HasSubstr("fell off the bus"));
  EXPECT_EQ(run("strata explain Xid13 --json").json()["result"]["blame"].text(), "application");
  EXPECT_THAT(run("strata explain ml.collective.timeout").out, HasSubstr("Usual causes"));
  EXPECT_THAT(run("strata explain ml.colective.timeout").err,
              HasSubstr("did you mean ml.collective.timeout?"));
  EXPECT_EQ(run("strata explain xid 99999").status, 2);
  EXPECT_THAT(run("strata diagnos").err, HasSubstr("did you mean diagnose?"));
  EXPECT_THAT(run("strata explain hang").out,
              AllOf(HasSubstr("ml.job.hung"), Not(HasSubstr("changed"))));
}

TEST_F(Commands, SecondsMayBeGivenAsATime) {
  write("a.log", healthy_steps(3));
  for (const std::string command : {"fit minimax-m2.7 --gpu h100 --gonka-config --timeout",
                                    "check a.log --timeout", "fabric --from a.log --interval"}) {
    for (const char* time : {" 90", " 0.5s", " 10m", " 1:30"})
      EXPECT_THAT(run("strata " + command + time).err, Not(HasSubstr("takes seconds"))) << time;
    for (const char* time : {" soon", " 4000d", "=-1", " nan"})
      EXPECT_THAT(run("strata " + command + time).err, HasSubstr("takes seconds"))
          << command << time;
  }
  EXPECT_EQ(run("strata record --hang-after 2h -- true").status, 0);
  EXPECT_THAT(run("strata check --timeout 61m").err, HasSubstr("to 3600"));
}

TEST_F(Commands, AKernelLogThatExplainsNothingIsSaidTo) {
  write("node1.dmesg", "[    0.000000] Linux version 6.1.0\n");
  const std::string command =
      "strata diagnose " + (project_root() / "examples/killed-rank").string();
  EXPECT_THAT(run(command).out, Not(HasSubstr("No cause of this")));
  EXPECT_THAT(run(command + " node1.dmesg").out,
              HasSubstr("No cause of this is in the kernel logs"));
}

TEST_F(Commands, ASlipGetsANextStep) {
  for (const auto& [typed, hint] : {std::pair{"queue --for slurm", "did you mean --scheduler?"},
                                    {"diagnose --windw=7", "did you mean --window?"},
                                    {"deploy slurm --profile x", "go last, after --"},
                                    {"check --here", "see `strata check --help`"},
                                    {"lint a.sbatch", "did you mean job lint?"},
                                    {"run", "did you mean nccl run or scale run?"},
                                    {"job write --gpu h100", "did you mean --gpu-type?"},
                                    {"accept --node-pool a4", "did you mean --selector?"},
                                    {"check -w gpu1 gpu2", "nodes are listed with commas"},
                                    {"diagnose", "give --job ID"},
                                    {"diagnose 4711", "give --job 4711"}}) {
    const Outcome refused = run(std::string("strata ") + typed);
    EXPECT_EQ(refused.status, 2) << typed;
    EXPECT_THAT(refused.err, HasSubstr(hint));
  }
  EXPECT_EQ(run("strata help job write").out, run("strata job write --help").out);
  EXPECT_THAT(run("strata job --help").out,
              testing::ContainsRegex("Examples:\n  strata job write[^\n]*\n  strata job lint"));
}

}  // namespace
}  // namespace strata
