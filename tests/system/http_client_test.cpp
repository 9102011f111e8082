#include "system/http_client.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <future>

#include "base/compression.h"
#include "support/canned_server.h"
#include "support/program.h"
#include "system/http.h"

namespace strata {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// The body, or else the error.
std::string fetch(const std::string& url, HttpClientOptions options = {}) {
  const auto response = HttpClient::open(url, std::move(options)).and_then([](const auto& client) {
    return client.get("/x");
  });
  return response ? response->body : response.error().message;
}

std::string refusal_of(const std::string& url, HttpClientOptions options = {}) {
  const auto client = HttpClient::open(url, std::move(options));
  return client ? "" : client.error().message;
}

TEST(HttpClient, SendsThePrefixTheFormAndTheCredentials) {
  const CannedServer server(http_reply(200, "ok"));
  const auto client = HttpClient::open(server.url() + "/select/0/?tenant=1",
                                       {.token = "abc", .headers = {{"X-Scope-OrgID", "lab"}}});
  ASSERT_TRUE(client && client->post("/api", "a=1"));
  EXPECT_EQ(client->name(), server.url() + "/select/0/");
  EXPECT_THAT(server.requests().at(0),
              AllOf(StartsWith("POST /select/0/api?tenant=1 HTTP/1.1\r\n"),
                    HasSubstr("\r\nAuthorization: Bearer abc\r\n"),
                    HasSubstr("\r\nX-Scope-OrgID: lab\r\n"), EndsWith("\r\n\r\na=1")));
  const auto other = HttpClient::open("ada:a%2Fb@" + server.url().substr(7), {});
  ASSERT_TRUE(other && other->get("/"));
  EXPECT_EQ(other->name(), server.url());
  EXPECT_THAT(server.requests().at(1), HasSubstr("Authorization: Basic YWRhOmEvYg==\r\n"));
}

TEST(HttpClient, ReadsEachFormOfBodyAndNoneThatIsCutOff) {
  const std::string chunked = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n";
  const std::string large(300000, 'x');
  const auto body_of = [](const std::string& bytes) { return fetch(CannedServer(bytes).url()); };
  EXPECT_EQ(body_of(chunked + "1\r\nc\r\n0\r\n\r\n"), "abc");
  EXPECT_EQ(body_of("HTTP/1.0 200 OK\r\n\r\nabc"), "abc");
  EXPECT_EQ(body_of(http_reply(200, large)), large);
  EXPECT_EQ(body_of(http_reply(200, gzip(large), "Content-Encoding: gzip\r\n")), large);
  for (const std::string& cut : {chunked, http_reply(200, large).substr(0, 999), std::string()})
    EXPECT_THAT(body_of(cut), HasSubstr("before the end of its answer"));
  EXPECT_THAT(body_of(http_reply(200, gzip(large).substr(0, 99))), HasSubstr("cut off"));
  EXPECT_THAT(body_of("SSH-2.0-OpenSSH_9.2\r\n\r\n"), HasSubstr("not HTTP"));
}

TEST(HttpClient, HasALimitOfSizeAndOfTime) {
  const std::string large(5000, 'x');
  for (const std::string& bytes :
       {http_reply(200, large), http_reply(200, gzip(large)), "HTTP/1.0 200 OK\r\n\r\n" + large})
    EXPECT_THAT(fetch(CannedServer(bytes).url(), {.most_bytes = 1024}),
                HasSubstr("limit of 1 KiB"));
  std::promise<void> given_up;
  const CannedServer slow([&](const std::string&) {
    given_up.get_future().wait();
    return http_reply(200, "late");
  });
  EXPECT_THAT(fetch(slow.url(), {.seconds = 0.05}), HasSubstr("no answer in time"));
  given_up.set_value();
}

TEST(HttpClient, RefusesWhatWouldChangeTheRequestWithoutQuotingIt) {
  for (const char* url : {"ftp://localhost", "http://", "localhost:x", "http://localhost/a b",
                          "http://ada:1/sesame@localhost", "http://ada:sesame@localhost:99999"})
    EXPECT_THAT(refusal_of(url), AllOf(HasSubstr("not of the form"), Not(HasSubstr("sesame"))))
        << url;
  const CannedServer server(http_reply(200, "ok"));
  EXPECT_THAT(fetch(server.url(), {.token = "sesame\r\nA: b"}),
              AllOf(HasSubstr("printable ASCII"), Not(HasSubstr("sesame"))));
  EXPECT_THAT(fetch(server.url(), {.headers = {{"A\nB", "c"}}}), HasSubstr("header's name"));
  EXPECT_THAT(fetch(server.url(), {.tls = {"ca.pem"}}), HasSubstr("go with https://"));
  EXPECT_TRUE(server.requests().empty());
}

TEST(HttpClient, TrustsOnlyACertificateOfItsAuthorityThatNamesTheHost) {
  const Scratch scratch;
  const Outcome made = scratch.run(
      "openssl req -x509 -newkey ed25519 -nodes -subj /CN=a -addext subjectAltName=DNS:localhost "
      "-keyout key -out crt && printf %s \"$PWD\"");
  ASSERT_EQ(made.status, 0) << made.err;
  const std::string body(100000, 'x');
  HttpServer server({[&](const HttpRequest&) { return HttpReply{.body = body}; },
                     [](const HttpRequest&) { return true; }});
  ASSERT_TRUE(server.use_tls(made.out + "/crt", made.out + "/key"));
  const auto port = server.listen("127.0.0.1", 0).value();
  server.start();
  const HttpClientOptions trusting{.tls = {made.out + "/crt"}};
  EXPECT_EQ(fetch(fmt::format("https://localhost:{}", port), trusting), body);
  EXPECT_THAT(fetch(fmt::format("https://localhost:{}", port)), HasSubstr("is not accepted"));
  EXPECT_THAT(fetch(fmt::format("https://127.0.0.1:{}", port), trusting), HasSubstr("mismatch"));
  EXPECT_THAT(refusal_of("https://localhost", {.tls = {made.out + "/key"}}), HasSubstr("in PEM"));
  const CannedServer plain(http_reply(400, "what?"));
  EXPECT_THAT(fetch("https" + plain.url().substr(4), trusting), HasSubstr("does not speak TLS"));
}

}  // namespace
}  // namespace strata
