#pragma once
#include <csignal>
#include <optional>
#include <string>

#include "system/http.h"

// What the node's agent and the scheduler's share.
namespace strata {

// Who may ask over TCP.
struct Access {
  std::string token;
  // A page from elsewhere can make a browser ask a loopback address under its own name.
  bool only_local_names = false;
};
std::optional<HttpReply> refusal_of(const Access& access, const HttpRequest& request);

struct Doors {
  std::optional<HostAndPort> listen;
  std::string socket;
  Access access;
  std::string certificate;
  std::string key;
};
Result<void> open_doors(HttpServer& server, const Doors& doors);

constexpr const char* kExpositionType = "text/plain; version=0.0.4; charset=utf-8";
HttpReply error_reply(unsigned status, std::string message);

// On standard error.
void tell_operator(const std::string& news);

// Blocks SIGINT, SIGTERM and SIGHUP in this thread and in all that it starts.
class StopSignals {
 public:
  StopSignals();
  bool come_before(double steady_deadline) const;

 private:
  sigset_t set_{};
};

}  // namespace strata
