#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "base/result.h"
#include "system/connection.h"

namespace strata {

struct HttpClientOptions {
  std::string token;  // A bearer token, or else a user and a password, which the URL may hold.
  std::string user;
  std::string password;
  std::vector<std::pair<std::string, std::string>> headers;
  TlsFiles tls;
  double seconds = 30;                              // For each request, from start to end.
  std::size_t most_bytes = limits::kDocumentBytes;  // Of each body, unpacked.
};

struct HttpResponse {
  unsigned status = 0;
  std::string location;
  std::string body;
};

// Asks one server, over a new connection each time, so threads may share it. It uses no proxy, and
// follows no redirection, which would take the credentials elsewhere.
//
// An error starts with `name()`. Its kind is `system` if the server was not reached or was late,
// and `limit` if the body is too large.
class HttpClient {
 public:
  // "[http[s]://][USER:PASSWORD@]HOST[:PORT][/PREFIX][?QUERY]".
  static Result<HttpClient> open(std::string_view url, HttpClientOptions options);

  // `path` follows the prefix, and `form` is already encoded.
  Result<HttpResponse> get(std::string_view path, std::string_view form = "") const;
  Result<HttpResponse> post(std::string_view path, std::string_view form) const;
  Result<HttpResponse> send_json(std::string_view method, std::string_view path,
                                 std::string_view json) const;

  // The URL without what may be secret.
  const std::string& name() const { return name_; }
  // A server's words, without any secret that it has echoed.
  std::string without_secrets(std::string text) const;

 private:
  HttpClient() = default;
  Result<void> set_url(std::string_view url);
  Result<void> set_headers();
  std::string target_of(std::string_view path, std::string_view form) const;
  Result<HttpResponse> send(std::string_view method, std::string_view type, std::string_view path,
                            std::string_view body) const;
  Result<HttpResponse> exchange(const std::string& request) const;

  HttpClientOptions options_;
  std::string name_;
  std::string host_;
  std::uint16_t port_ = 0;
  std::string prefix_;
  std::string query_;
  std::string headers_;
  std::vector<std::string> secrets_;
  TlsTrust trust_;
};

// The body of a page, if its status is 200.
Result<std::string> http_get(const std::string& url, double seconds);

}  // namespace strata
