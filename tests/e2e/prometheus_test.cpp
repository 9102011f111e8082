#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/canned_server.h"
#include "support/program.h"

namespace strata {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

std::string nothing(const std::string& more = "") {
  return http_reply(200, R"({"status":"success",)" + more + R"("data":{"result":[]}})");
}

class FromPrometheus : public testing::TestWithParam<const char*> {
 protected:
  Outcome ask(const CannedServer& server, const std::string& options = "") const {
    return scratch.run(fmt::format("SLURM_CONF=/dev/null strata {} --json --prometheus {} {}",
                                   GetParam(), server.url(), options));
  }

  Scratch scratch;
};

TEST_P(FromPrometheus, EachQueryHasTheTokenTheHeaderAndTheLabel) {
  const CannedServer server(nothing());
  scratch.write("token", "open-sesame\r\n");
  const Outcome outcome = ask(server,
                              "--prometheus-token-file token --prometheus-label cluster=a "
                              "--prometheus-header 'X-Scope-OrgID: lab'");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("has no series of"));
  ASSERT_FALSE(server.requests().empty());
  EXPECT_THAT(server.requests(), Each(AllOf(HasSubstr("\r\nAuthorization: Bearer open-sesame\r\n"),
                                            HasSubstr("\r\nX-Scope-OrgID: lab\r\n"))));
  for (const std::string& request : server.requests())
    EXPECT_THAT(form_in(request)["query"], HasSubstr("cluster=\"a\"}"));
}

TEST_P(FromPrometheus, AServerThatFailsGivesNoVerdict) {
  const Outcome outcome = ask(CannedServer(http_reply(503, "")));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("status 503"));
}

TEST_P(FromPrometheus, AnEmptyAnswerComesWithTheServersWarning) {
  const Outcome outcome = ask(CannedServer(nothing(R"("warnings":["store b is down"],)")));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("store b is down"));
}

TEST_P(FromPrometheus, AWrongTokenIsBadInputAndIsNotShown) {
  scratch.write("token", "open-sesame");
  const Outcome outcome =
      ask(CannedServer(http_reply(403, "open-sesame?")), "--prometheus-token-file token");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out + outcome.err,
              AllOf(HasSubstr("other credentials"), Not(HasSubstr("sesame"))));
}

TEST_P(FromPrometheus, BadOptionsAreRefusedBeforeAnyQuery) {
  const CannedServer server(nothing());
  for (const char* options :
       {"--prometheus-token-file absent", "--prometheus-user ada", "--prometheus-key key",
        "--prometheus-label 'a=~b'", "--prometheus-header x", "--prometheus-timeout soon"})
    EXPECT_EQ(ask(server, options).status, 2) << options;
  EXPECT_TRUE(server.requests().empty());
}

INSTANTIATE_TEST_SUITE_P(Commands, FromPrometheus,
                         testing::Values("diagnose --job 7", "top --job 7",
                                         "usage --since 1d --scheduler none"));

}  // namespace
}  // namespace strata
