#include "monitor/service.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "base/utf8.h"
#include "system/descriptor.h"

namespace strata {

HttpReply error_reply(unsigned status, std::string message) {
  return {status, "application/json",
          to_json_line(Value::Object{{"schema", 1}, {"error", std::move(message)}})};
}

// A browser sends the token as the password of any user.
std::optional<HttpReply> refusal_of(const Access& access, const HttpRequest& request) {
  if (request.peer_uid || request.target == "/healthz") return std::nullopt;
  if (access.only_local_names && !request.host.empty()) {
    const std::string host = parse_host_and_port(request.host).value_or(HostAndPort()).host;
    if (!is_loopback(host))
      return error_reply(403, "without a token, ask for localhost by that name");
  }
  const std::string scheme = lower(before(request.authorization, " "));
  std::string given(trim(after(request.authorization, " ")));
  if (scheme == "basic") given = std::string(after(from_base64(given), ":"));
  if (access.token.empty() || is_same_secret(given, access.token)) return std::nullopt;
  HttpReply reply = error_reply(401, "send the agent's token, as `Authorization: Bearer TOKEN`");
  reply.headers = {{"WWW-Authenticate", R"(Basic realm="strata: the password is the token")"}};
  return reply;
}

Result<void> open_doors(HttpServer& server, const Doors& doors) {
  if (!doors.certificate.empty()) {
    if (auto ready = server.use_tls(doors.certificate, doors.key); !ready) return ready;
  }
  if (const auto& address = doors.listen) {
    const auto port = server.listen(address->host, *address->port);
    if (!port) return pass_on(port);
    const bool is_v6 = address->host.find(':') != std::string::npos;
    tell_operator(fmt::format("listening on http{}://{}:{}/", doors.certificate.empty() ? "" : "s",
                              is_v6 ? "[" + address->host + "]" : address->host, *port));
  }
  if (doors.socket.empty()) return {};
  return server.listen_on_socket(doors.socket).map([&] {
    tell_operator("listening on " + doors.socket);
  });
}

void tell_operator(const std::string& news) {
  std::fputs(fmt::format("strata agent: {}\n", printable(news)).c_str(), stderr);
}

StopSignals::StopSignals() {
  sigemptyset(&set_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&set_, signal);
  pthread_sigmask(SIG_BLOCK, &set_, nullptr);
  // A write that fails is reported where it is made.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

bool StopSignals::come_before(double steady_deadline) const {
  const double seconds = std::max(steady_deadline - steady_seconds(), 0.0);
  const timespec wait{static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1) * 1e9)};
  return sigtimedwait(&set_, nullptr, &wait) > 0;
}

}  // namespace strata
