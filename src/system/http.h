#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace strata {

struct HttpRequest {
  std::string target;  // The path and the query, still encoded.
  std::string host;
  std::string authorization;
  std::optional<unsigned> peer_uid;  // Known on a Unix socket.
};

struct HttpReply {
  unsigned status = 200;
  std::string content_type;
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

struct HttpService {
  std::function<HttpReply(const HttpRequest&)> answer;
  // Such requests never wait for the others, which are answered one at a time.
  std::function<bool(const HttpRequest&)> is_urgent;
};

struct HostAndPort {
  std::string host;  // Without the brackets of IPv6.
  std::optional<std::uint16_t> port;
};
// "host", "host:80", ":80" or "[::1]:80".
Result<HostAndPort> parse_host_and_port(std::string_view text);
bool is_loopback(const std::string& host);

// Answers GET and HEAD, one request to a connection, on threads of its own.
class HttpServer {
 public:
  static constexpr std::size_t kMostHeaderBytes = 8192;
  static constexpr std::size_t kMostConnections = 64;  // To each address. More push out the oldest.
  static constexpr int kRequestSeconds = 5;
  static constexpr int kReplySeconds = 30;

  explicit HttpServer(HttpService service);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // These come before `start`. TLS is for the TCP address, and takes PEM files.
  Result<void> use_tls(const std::string& certificate, const std::string& key);
  // Gives the port, which the system picks for 0.
  Result<std::uint16_t> listen(const std::string& address, std::uint16_t port);
  // Any user may connect. A socket that is left from an earlier run is replaced.
  Result<void> listen_on_socket(const std::string& path);
  void start();

 private:
  class State;
  std::unique_ptr<State> state_;
};

// Takes as long wherever they differ.
bool is_same_secret(std::string_view a, std::string_view b);

}  // namespace strata
