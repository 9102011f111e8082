#include "support/canned_server.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <stdexcept>

#include "base/number.h"
#include "base/query_string.h"
#include "base/text.h"

namespace strata {
namespace {

bool is_whole(const std::string& request) {
  const auto length = static_cast<std::size_t>(integer_after(request, "Length:").value_or(0));
  const bool is_tls = request.starts_with('\x16');
  return is_tls || (contains(request, "\r\n\r\n") && after(request, "\r\n\r\n").size() >= length);
}

}  // namespace

CannedServer::CannedServer(Answer answer)
    : answer_(std::move(answer)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 64) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0)
    throw std::runtime_error("cannot listen on loopback");
  url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  thread_ = std::thread([this] { serve(); });
}

CannedServer::CannedServer(const std::string& bytes)
    : CannedServer([bytes](const std::string&) { return bytes; }) {}

CannedServer::~CannedServer() {
  shutdown(listener_.get(), SHUT_RDWR);
  thread_.join();
}

std::vector<std::string> CannedServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void CannedServer::serve() {
  while (const Descriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
    std::string request;
    std::string buffer(65536, '\0');
    while (!is_whole(request)) {
      const ssize_t count = recv(client.get(), buffer.data(), buffer.size(), 0);
      if (count <= 0) break;
      request.append(buffer, 0, static_cast<std::size_t>(count));
    }
    {
      const std::scoped_lock lock(mutex_);
      requests_.push_back(request);
    }
    const std::string bytes = answer_(request);
    send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
}

std::string http_reply(int status, const std::string& body, const std::string& headers) {
  return fmt::format("HTTP/1.1 {} X\r\n{}Content-Length: {}\r\n\r\n{}", status, headers,
                     body.size(), body);
}

std::map<std::string, std::string> form_in(const std::string& request) {
  if (request.starts_with("GET")) return parameters_in(before(request, " HTTP/"));
  return parameters_in("?" + std::string(after(request, "\r\n\r\n")));
}

}  // namespace strata
