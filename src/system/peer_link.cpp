#include "system/peer_link.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>

#include "base/text.h"
#include "system/files.h"

namespace strata {
namespace {

constexpr std::size_t kLongestLine = 65536;

std::string text_of(in_addr address) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET, &address, text.data(), text.size());
}

Descriptor bound_to(std::uint16_t port) {
  Descriptor fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (fd.get() < 0) return {};
  const int on = 1;
  setsockopt(fd.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in any{.sin_family = AF_INET, .sin_port = htons(port)};
  if (bind(fd.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) != 0) return {};
  return fd;
}

Descriptor call(const std::vector<std::string>& addresses, std::uint16_t port) {
  for (const std::string& address : addresses) {
    sockaddr_in target{.sin_family = AF_INET, .sin_port = htons(port)};
    if (inet_pton(AF_INET, address.c_str(), &target.sin_addr) != 1) continue;
    Descriptor fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd.get() < 0) return {};
    const timeval patience{.tv_sec = 2};
    setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&target), sizeof target) == 0)
      return fd;
  }
  return {};
}

}  // namespace

std::vector<OwnAddress> own_addresses() {
  std::vector<OwnAddress> found;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return found;
  for (const ifaddrs* one = first; one != nullptr; one = one->ifa_next) {
    if (one->ifa_addr == nullptr || one->ifa_addr->sa_family != AF_INET ||
        (one->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) != IFF_RUNNING)
      continue;
    const in_addr address = reinterpret_cast<const sockaddr_in*>(one->ifa_addr)->sin_addr;
    const in_addr_t mask = reinterpret_cast<const sockaddr_in*>(one->ifa_netmask)->sin_addr.s_addr;
    if (text_of(address).starts_with("169.254.")) continue;
    found.push_back({one->ifa_name, text_of(address),
                     fmt::format("{}/{}", text_of({address.s_addr & mask}), std::popcount(mask))});
  }
  freeifaddrs(first);
  const std::string routes = read_file("/proc/net/route").value_or("");
  std::ranges::stable_sort(found, std::greater{}, [&](const OwnAddress& one) {
    return contains(routes, "\n" + one.interface + "\t00000000\t");
  });
  return found;
}

bool is_port_taken(std::uint16_t port) { return !bound_to(port); }

void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

PeerLink::PeerLink(Descriptor socket) : socket_(std::move(socket)) {
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool PeerLink::send(const std::string& line) {
  const std::string bytes = line + "\n";
  return socket_ &&
         ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::optional<std::string> PeerLink::receive(double seconds) {
  const double deadline = steady_seconds() + seconds;
  std::array<char, 4096> block;
  while (!contains(unread_, "\n")) {
    const bool has_more = socket_ && unread_.size() < kLongestLine &&
                          wait_for_input(socket_.get(), deadline - steady_seconds());
    const ssize_t count = has_more ? recv(socket_.get(), block.data(), block.size(), 0) : 0;
    if (count <= 0) {
      socket_ = Descriptor();
      return std::nullopt;
    }
    unread_.append(block.data(), static_cast<std::size_t>(count));
  }
  std::string line(before(unread_, "\n"));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::string PeerLink::far_address() const {
  sockaddr_in peer{};
  socklen_t size = sizeof peer;
  getpeername(socket_.get(), reinterpret_cast<sockaddr*>(&peer), &size);
  return text_of(peer.sin_addr);
}

Result<std::map<std::string, PeerLink>> meet(const Appointment& appointment) {
  Descriptor door;
  if (appointment.callers > 0) {
    door = bound_to(appointment.port);
    if (!door || listen(door.get(), SOMAXCONN) != 0)
      return system_failure(fmt::format("cannot listen on port {}", appointment.port));
  }
  std::map<std::string, PeerLink> links;
  const std::size_t all = appointment.callers + appointment.to_call.size();
  const double deadline = steady_seconds() + appointment.seconds;
  while (links.size() < all && steady_seconds() < deadline) {
    for (const auto& [name, addresses] : appointment.to_call) {
      Descriptor socket = links.contains(name) ? Descriptor() : call(addresses, appointment.port);
      if (!socket) continue;
      PeerLink link(std::move(socket));
      if (link.send(appointment.password + " " + appointment.own_name))
        links.emplace(name, std::move(link));
    }
    // Without a door, this only waits.
    while (links.size() < all && steady_seconds() < deadline && wait_for_input(door.get(), 0.05)) {
      PeerLink link(Descriptor(accept4(door.get(), nullptr, nullptr, SOCK_CLOEXEC)));
      const std::string greeting = link.receive(2).value_or("");
      if (before(greeting, " ") == appointment.password)
        links.emplace(after(greeting, " "), std::move(link));
    }
  }
  return links;
}

}  // namespace strata
