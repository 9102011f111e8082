#include "system/connection.h"

#include <fmt/core.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <future>
#include <system_error>
#include <thread>

#include "system/files.h"
#include "system/process.h"

namespace strata {
namespace {

// The portable binary's OpenSSL knows only Debian's place. The others are of RHEL, SUSE and Alpine.
constexpr std::array kBundles = {"/etc/ssl/certs/ca-certificates.crt",
                                 "/etc/pki/tls/certs/ca-bundle.crt",
                                 "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                                 "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};

using Addresses = std::shared_ptr<addrinfo>;

tl::unexpected<Error> trouble(std::string why) {
  return failure(std::move(why), Error::Kind::system);
}
tl::unexpected<Error> trouble(int code) { return trouble(std::system_category().message(code)); }
tl::unexpected<Error> too_late() { return trouble("no answer in time"); }

bool wait_for(int fd, short events, double deadline) {
  pollfd waited{.fd = fd, .events = events};
  while (steady_seconds() < deadline) {
    const double left = std::clamp(deadline - steady_seconds(), 0.0, 3600.0);
    if (poll(&waited, 1, static_cast<int>(std::ceil(left * 1000))) > 0) return true;
  }
  return false;
}

Result<Addresses> look_up(const std::string& host, std::uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | flags, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (status != 0) return trouble(gai_strerror(status));
  return Addresses(found, freeaddrinfo);
}

// A look-up cannot be interrupted, so one that is late is left to its thread.
Result<Addresses> resolve(const std::string& host, std::uint16_t port, double deadline) {
  if (auto numeric = look_up(host, port, AI_NUMERICHOST)) return numeric;
  std::packaged_task<Result<Addresses>()> task([host, port] { return look_up(host, port, 0); });
  auto answer = task.get_future();
  std::thread(std::move(task)).detach();
  const std::chrono::duration<double> left(deadline - steady_seconds());
  if (answer.wait_for(left) == std::future_status::ready) return answer.get();
  return trouble("its name was not resolved in time");
}

Result<Descriptor> connect_to(const addrinfo& address, double deadline) {
  Descriptor fd(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!fd || (connect(fd.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS))
    return trouble(errno);
  if (!wait_for(fd.get(), POLLOUT, deadline)) return too_late();
  int code = 0;
  socklen_t size = sizeof code;
  getsockopt(fd.get(), SOL_SOCKET, SO_ERROR, &code, &size);
  if (code != 0) return trouble(code);
  return fd;
}

void trust_the_system(SSL_CTX* context) {
  SSL_CTX_set_default_verify_paths(context);  // These heed SSL_CERT_FILE and SSL_CERT_DIR.
  if (!environment_variable("SSL_CERT_FILE").empty()) return;
  for (const char* bundle : kBundles) {
    if (holds_data(bundle) && SSL_CTX_load_verify_locations(context, bundle, nullptr) == 1) return;
  }
}

tl::unexpected<Error> tls_failure(const SSL* tls) {
  if (const auto result = SSL_get_verify_result(tls); result != X509_V_OK) {
    return failure(
        fmt::format("its certificate is not accepted: {}", X509_verify_cert_error_string(result)));
  }
  const auto code = ERR_peek_error();
  if (ERR_GET_REASON(code) == SSL_R_WRONG_VERSION_NUMBER)
    return failure("it does not speak TLS; try http://");
  const char* reason = ERR_reason_error_string(code);
  return failure(fmt::format("TLS failed: {}", reason != nullptr ? reason : "no reason given"));
}

}  // namespace

Result<TlsTrust> load_tls_trust(const TlsFiles& files) {
  TlsTrust trust(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* context = trust.get();
  if (context == nullptr) return trouble("OpenSSL cannot be set up");
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (files.authorities.empty()) {
    trust_the_system(context);
  } else if (SSL_CTX_load_verify_locations(context, files.authorities.c_str(), nullptr) != 1) {
    return failure(files.authorities + ": cannot be read as certificates in PEM");
  }
  if (files.certificate.empty()) return trust;
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1)
    return failure(files.certificate + ": cannot be read as a certificate in PEM");
  const std::string& key = files.key.empty() ? files.certificate : files.key;
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    return failure(key + ": cannot be read as that certificate's key, in PEM without a password");
  return trust;
}

// OpenSSL works on buffers in memory, since its own writes to a socket can raise SIGPIPE.
template <typename Call>
Result<std::size_t> ClientConnection::drive_tls(Call call) {
  std::array<char, 32768> buffer{};
  const auto size = static_cast<int>(buffer.size());
  while (true) {
    ERR_clear_error();
    const int count = call();
    const int state = SSL_get_error(tls_.get(), count);
    if (state == SSL_ERROR_ZERO_RETURN) return 0;
    if (state != SSL_ERROR_NONE && state != SSL_ERROR_WANT_READ) return tls_failure(tls_.get());
    for (int n = 0; (n = BIO_read(SSL_get_wbio(tls_.get()), buffer.data(), size)) > 0;) {
      const auto sent = send_plain({buffer.data(), static_cast<std::size_t>(n)});
      if (!sent) return pass_on(sent);
    }
    if (count > 0) return count;
    auto received = receive_plain(buffer);
    if (!received || *received == 0) return received;
    BIO_write(SSL_get_rbio(tls_.get()), buffer.data(), static_cast<int>(*received));
  }
}

Result<ClientConnection> ClientConnection::open(const std::string& host, std::uint16_t port,
                                                const TlsTrust& trust, double deadline) {
  const auto addresses = resolve(host, port, deadline);
  if (!addresses) return pass_on(addresses);
  Result<Descriptor> socket = too_late();
  for (const addrinfo* one = addresses->get(); one != nullptr && !socket; one = one->ai_next) {
    // An address that drops packets leaves time for the next.
    const double soon = std::min(deadline, steady_seconds() + 5);
    socket = connect_to(*one, one->ai_next != nullptr ? soon : deadline);
  }
  if (!socket) return pass_on(socket);
  ClientConnection connection(std::move(*socket), deadline);
  if (trust) {
    if (const auto agreed = connection.shake_hands(host, trust); !agreed) return pass_on(agreed);
  }
  return connection;
}

Result<void> ClientConnection::shake_hands(const std::string& host, const TlsTrust& trust) {
  tls_.reset(SSL_new(trust.get()), SSL_free);
  SSL* tls = tls_.get();
  if (tls == nullptr) return trouble("OpenSSL cannot be set up");
  SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) != 1) {
    std::string name = host;
    SSL_set_hostflags(tls, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    if (SSL_set1_host(tls, name.c_str()) != 1) return failure("its name cannot be verified");
    SSL_ctrl(tls, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  const auto done = drive_tls([&] { return SSL_connect(tls); });
  if (!done) return pass_on(done);
  if (*done == 0) return trouble("it closed the connection during the TLS handshake");
  return {};
}

Result<void> ClientConnection::write(std::string_view bytes) {
  if (!tls_) return send_plain(bytes);
  return drive_tls(
             [&] { return SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())); })
      .map([](std::size_t) {});
}

Result<std::size_t> ClientConnection::read(std::span<char> buffer) {
  if (!tls_) return receive_plain(buffer);
  return drive_tls(
      [&] { return SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size())); });
}

Result<void> ClientConnection::send_plain(std::string_view bytes) {
  while (!bytes.empty()) {
    if (!wait_for(socket_.get(), POLLOUT, deadline_)) return too_late();
    const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN && errno != EINTR) return trouble(errno);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<std::size_t> ClientConnection::receive_plain(std::span<char> buffer) {
  while (wait_for(socket_.get(), POLLIN, deadline_)) {
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count >= 0) return count;
    if (errno != EAGAIN && errno != EINTR) return trouble(errno);
  }
  return too_late();
}

}  // namespace strata
