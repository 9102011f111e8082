#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "system/descriptor.h"

// TCP between copies of strata that work in step on several nodes. It is IPv4, as is perftest.
namespace strata {

struct OwnAddress {
  std::string interface;
  std::string address;
  std::string network;  // Such as "10.1.0.0/16".
};
// Of the interfaces that are up, without loopback and link-local. The default route's come first.
std::vector<OwnAddress> own_addresses();

bool is_port_taken(std::uint16_t port);
// Raises the limit on open files as far as the user may.
void allow_many_descriptors();

class PeerLink {
 public:
  explicit PeerLink(Descriptor socket);

  bool send(const std::string& line);
  // Empty if the peer is gone or late, after which the link is closed.
  std::optional<std::string> receive(double seconds);
  std::string far_address() const;

 private:
  Descriptor socket_;
  std::string unread_;
};

struct Appointment {
  std::uint16_t port = 0;
  std::string password;  // Callers without it are turned away.
  std::string own_name;
  std::size_t callers = 0;
  std::map<std::string, std::vector<std::string>> to_call;  // The addresses of each, by name.
  double seconds = 0;
};
// Links to those that were met in time, by name. It listens only until then.
Result<std::map<std::string, PeerLink>> meet(const Appointment& appointment);

}  // namespace strata
