#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "system/descriptor.h"

struct ssl_ctx_st;
struct ssl_st;

namespace strata {

// Paths of PEM files.
struct TlsFiles {
  std::string authorities;  // In place of the system's.
  std::string certificate;  // The client's own.
  std::string key;          // Empty if it is in the certificate's file.
};

// Whom a client trusts, and who it is. Threads may share one.
using TlsTrust = std::shared_ptr<ssl_ctx_st>;
Result<TlsTrust> load_tls_trust(const TlsFiles& files);

// A client's TCP connection. All that is done with it must end by one deadline, on the clock of
// `steady_seconds`. An error is the cause alone: callers name the server.
class ClientConnection {
 public:
  // With `trust` it speaks TLS, and the server's certificate must name `host`.
  static Result<ClientConnection> open(const std::string& host, std::uint16_t port,
                                       const TlsTrust& trust, double deadline);

  Result<void> write(std::string_view bytes);
  // 0 at the end.
  Result<std::size_t> read(std::span<char> buffer);

 private:
  ClientConnection(Descriptor socket, double deadline)
      : socket_(std::move(socket)), deadline_(deadline) {}

  Result<void> shake_hands(const std::string& host, const TlsTrust& trust);
  Result<void> send_plain(std::string_view bytes);
  Result<std::size_t> receive_plain(std::span<char> buffer);
  template <typename Call>
  Result<std::size_t> drive_tls(Call call);

  Descriptor socket_;
  double deadline_;
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace strata
