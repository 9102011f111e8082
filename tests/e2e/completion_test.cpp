// tests/beds/test_packages.py tries the installed files in real terminals, with zsh and fish too.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/text.h"
#include "support/program.h"

namespace strata {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;

// Calls the function as bash does, with the words that it is given.
constexpr const char* kComplete = R"(source ./strata.bash
compopt() { printf '<%s> ' "$2"; }
COMP_WORDS=(strata "$@") COMP_CWORD=$#
_strata strata "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s' "${COMPREPLY[*]}"
)";

class Completion : public testing::Test, public Scratch {
 protected:
  Completion() {
    write("strata.bash", run("strata completion bash").out);
    write("complete", kComplete);
  }

  std::string offers(const std::string& words) const { return run("bash complete " + words).out; }
};

TEST_F(Completion, OffersWhatFitsThePlace) {
  for (const auto& [words, wanted] : {std::pair{"dia", "diagnose"},
                                      {"--v", "--version"},
                                      {"job ''", "write lint submit"},
                                      {"job write --nod", "--nodes --nodelist"},
                                      {"job write --for ''", "slurm pbs kubernetes"},
                                      {"job write --for = p", "pbs"},
                                      {"job write --nodes ''", ""},
                                      {"job write --mps ''", "<default> "},
                                      {"check --root ''", "<dirnames> "},
                                      {"check --profile hgx-h1", "<default> hgx-h100"},
                                      {"agent --scheduler sl", "slurm"},
                                      {"agent --scheduler --onc", "--once"},
                                      {"record -- python --js", "<default> "},
                                      {"explain node.xid.off", "node.xid.off-the-bus"},
                                      {"audit --layer s", "storage scheduler"},
                                      {"job write --preset r", "relion"},
                                      {"fit minim", "<default> minimax-m2.7"},
                                      {"completion ''", "bash zsh fish"},
                                      {"nonsense ''", ""}}) {
    EXPECT_EQ(offers(words), wanted) << words;
  }
}

// The names in the first column of a section of --help.
std::vector<std::string> listed(const std::string& help, std::string_view heading) {
  std::vector<std::string> names;
  for (std::string_view line : split(before(after(help, heading), "\n\n"), '\n')) {
    if (!consume(line, "  ") || line.starts_with(' ')) continue;
    for (const std::string_view name : split(consume_word(line), ',')) names.emplace_back(name);
  }
  return names;
}

TEST_F(Completion, AndTheManualHaveEveryCommandAndOptionOfHelp) {
  ASSERT_EQ(run("strata manual --output man").status, 0);
  std::vector<std::string> commands = {""};
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const std::string name = commands[i];
    const std::string help = run(fmt::format("strata{} --help", name)).out;
    const auto options = listed(help, "Options:");
    EXPECT_THAT(split(offers(name + " -"), ' '), testing::UnorderedElementsAreArray(options))
        << name;
    const std::string page =
        replace_all(read(fmt::format("man/strata{}.1", replace_all(name, " ", "-"))), "\\-", "-");
    EXPECT_THAT(page, HasSubstr(fmt::format("\n.B strata{}\n", name)));
    const auto below = listed(help, "Subcommands:");
    for (const std::string& one : below) commands.push_back(fmt::format("{} {}", name, one));
    if (!below.empty()) continue;
    for (const std::string& option : options)
      EXPECT_THAT(page, HasSubstr("\\fB" + option + "\\fR"));
  }
  EXPECT_THAT(commands, testing::IsSupersetOf({" diagnose", " job write", " manual"}));
}

TEST_F(Completion, RefusesAnotherShell) {
  const Outcome outcome = run("strata completion csh");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err, "strata: name one shell: bash, zsh or fish, not \"csh\"\n");
  EXPECT_EQ(run("strata completion").status, 2);
}

TEST(Manual, ReplacesOnlyItsOwnPages) {
  const Scratch scratch;
  scratch.write("man/strata-top.1", "mine");
  const Outcome refused = scratch.run("strata manual --output man");
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("man/strata-top.1 is not a page that strata wrote"));
  EXPECT_EQ(scratch.run("ls man").out, "strata-top.1\n");
  EXPECT_EQ(scratch.run("strata manual --output man --force && strata manual --output man").status,
            0);
  EXPECT_EQ(scratch.read("man/strata-top.1"), scratch.run("strata manual top").out);
  EXPECT_THAT(scratch.run("strata manual job nope").err, HasSubstr("no command \"job nope\""));
}

TEST(Version, NamesTheCommit) {
  EXPECT_THAT(Scratch().run("strata --version").out,
              MatchesRegex(R"(strata [0-9.]+ \(commit ([0-9a-f]{12}|unknown)\).)"));
}

TEST(Version, TakesNoCommitFromOutsideItsSources) {
  const Scratch scratch;
  const std::string script = content_of(project_root() / "cmake/write_commit.cmake");
  const std::string_view mark = before(after(script, "set(found \""), "\"");
  const auto written = [&](std::string_view archived) {
    scratch.write("write.cmake", replace_all(script, mark, archived));
    // This folder is inside the project's repository, and is not its top.
    return scratch
        .run(fmt::format("cmake -DSOURCE={} -DOUTPUT=out -P write.cmake && grep -o '\".*\"' out",
                         shell_quoted((project_root() / "src").string())))
        .out;
  };
  EXPECT_EQ(written("$Format$"), "\"\"\n\"\"\n");
  EXPECT_EQ(written("0123456789abcdef 2026-01-31"), "\"0123456789ab\"\n\"2026-01-31\"\n");
}

}  // namespace
}  // namespace strata
