#include "system/http.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/status.hpp>
#include <list>
#include <thread>

#include "base/number.h"
#include "base/text.h"

namespace strata {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Code = boost::system::error_code;
using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;

// A socket with or without TLS, for Beast and Asio to read and write as one type.
struct Wire {
  using executor_type = Socket::executor_type;  // NOLINT(readability-identifier-naming)
  using Done = std::function<void(Code, std::size_t)>;

  executor_type get_executor() { return socket.get_executor(); }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    const asio::mutable_buffer first = *asio::buffer_sequence_begin(buffers);
    tls ? tls->async_read_some(first, erased(std::move(handler)))
        : socket.async_read_some(first, erased(std::move(handler)));
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    const asio::const_buffer first = *asio::buffer_sequence_begin(buffers);
    tls ? tls->async_write_some(first, erased(std::move(handler)))
        : socket.async_write_some(first, erased(std::move(handler)));
  }

  template <typename Handler>
  static Done erased(Handler handler) {
    return [kept = std::make_shared<Handler>(std::move(handler))](Code error, std::size_t count) {
      (*kept)(error, count);
    };
  }

  Socket socket;
  std::optional<asio::ssl::stream<Socket&>> tls;
};

std::string text_of(const HttpReply& reply, bool with_body) {
  const auto reason = http::obsolete_reason(http::int_to_status(reply.status));
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: close\r\n"
      "Cache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n",
      reply.status, std::string(reason), reply.content_type, reply.body.size());
  for (const auto& [name, value] : reply.headers) text += fmt::format("{}: {}\r\n", name, value);
  text += "\r\n";
  if (with_body) text += reply.body;
  return text;
}

HttpReply refusal(unsigned status, std::string why) {
  return {status, "text/plain; charset=utf-8", std::move(why) + "\n"};
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const HttpService& service, asio::thread_pool& workers)
      : wire_{std::move(socket)},
        timer_(wire_.get_executor()),
        service_(service),
        workers_(workers) {
    parser_.header_limit(HttpServer::kMostHeaderBytes);
    parser_.body_limit(0);
  }

  void begin(asio::ssl::context* tls, bool is_local) {
    if (is_local) {
      ucred peer{.uid = ~0U};
      socklen_t size = sizeof peer;
      getsockopt(wire_.socket.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
      request_.peer_uid = peer.uid;
    }
    close_after(HttpServer::kRequestSeconds);
    if (tls == nullptr) {
      read();
      return;
    }
    wire_.tls.emplace(wire_.socket, *tls);
    wire_.tls->async_handshake(asio::ssl::stream_base::server,
                               [self = shared_from_this()](Code error) {
                                 if (!error) self->read();
                               });
  }

  void close() {
    Code ignored;
    ignored = wire_.socket.close(ignored);
    is_closed_ = true;
  }
  bool is_open() const { return !is_closed_; }
  bool has_asked() const { return parser_.is_header_done(); }

 private:
  void close_after(int seconds) {
    timer_.expires_after(std::chrono::seconds(seconds));
    timer_.async_wait([weak = weak_from_this()](Code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  void read() {
    http::async_read_header(
        wire_, buffer_, parser_,
        [self = shared_from_this()](Code error, std::size_t) { self->take(error); });
  }

  void take(Code error) {
    close_after(HttpServer::kReplySeconds);
    const auto& head = parser_.get();
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      send(refusal(431, fmt::format("the header is past the limit of {} bytes",
                                    HttpServer::kMostHeaderBytes)));
    } else if (error == http::error::body_limit || (!error && !parser_.is_done())) {
      send(refusal(413, "a request has no body"));
    } else if (error) {
      if (parser_.got_some() && is_open()) send(refusal(400, "this is no HTTP request"));
    } else if (head.method() != http::verb::get && head.method() != http::verb::head) {
      send({405, "text/plain", "only GET and HEAD\n", {{"Allow", "GET, HEAD"}}});
    } else {
      request_.target = std::string(head.target());
      request_.host = std::string(head[http::field::host]);
      request_.authorization = std::string(head[http::field::authorization]);
      dispatch();
    }
  }

  void dispatch() {
    if (service_.is_urgent(request_)) {
      send(answer());
      return;
    }
    asio::post(workers_, [self = shared_from_this()]() mutable {
      HttpReply reply = self->is_open() ? self->answer() : HttpReply();
      const auto home = self->wire_.get_executor();
      asio::post(home, [self = std::move(self), reply = std::move(reply)] { self->send(reply); });
    });
  }

  HttpReply answer() const try {
    return service_.answer(request_);
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }

  void send(const HttpReply& reply) {
    reply_ = text_of(reply, parser_.get().method() != http::verb::head);
    asio::async_write(wire_, asio::buffer(reply_),
                      [self = shared_from_this()](Code error, std::size_t) {
                        if (!error)
                          error = self->wire_.socket.shutdown(Socket::shutdown_send, error);
                        self->reply_ = std::string(4096, '\0');
                        self->close_after(1);
                        if (!error) self->drain();
                      });
  }

  // Closing with unread input would reset the connection, and lose the reply.
  void drain() {
    wire_.socket.async_read_some(asio::buffer(reply_),
                                 Wire::Done([self = shared_from_this()](Code error, std::size_t) {
                                   if (!error) self->drain();
                                 }));
  }

  Wire wire_;
  asio::steady_timer timer_;
  const HttpService& service_;
  asio::thread_pool& workers_;
  boost::beast::flat_buffer buffer_{2 * HttpServer::kMostHeaderBytes};
  http::request_parser<http::empty_body> parser_;
  HttpRequest request_;
  std::string reply_;
  std::atomic<bool> is_closed_ = false;
};

struct Door {
  asio::basic_socket_acceptor<Protocol, asio::io_context::executor_type> acceptor;
  asio::steady_timer pause;
  bool is_local = false;
  std::list<std::weak_ptr<Connection>> connections;
};

}  // namespace

class HttpServer::State {
 public:
  explicit State(HttpService service) : service_(std::move(service)) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    context_.stop();
    if (thread_.joinable()) thread_.join();
    workers_.stop();
    workers_.join();
    if (!socket_path.empty()) unlink(socket_path.c_str());
  }

  Result<int> open(const Protocol::endpoint& endpoint, bool is_local, const std::string& name) try {
    const auto executor = context_.get_executor();
    doors_.push_back({{executor, endpoint}, asio::steady_timer(executor), is_local});
    accept(doors_.back());
    return doors_.back().acceptor.native_handle();
  } catch (const boost::system::system_error& error) {
    return failure(fmt::format("cannot listen on {}: {}", name, error.code().message()));
  }

  bool is_served(const Protocol::endpoint& endpoint) {
    Code error;
    return !Socket(context_.get_executor()).connect(endpoint, error);
  }

  void start() {
    if (!doors_.empty()) thread_ = std::thread([this] { context_.run(); });
  }

  std::optional<asio::ssl::context> tls;
  std::string socket_path;

 private:
  void accept(Door& door) {
    door.acceptor.async_accept([this, &door](Code error, Socket socket) {
      if (error) {  // Out of descriptors, most likely.
        door.pause.expires_after(std::chrono::milliseconds(100));
        door.pause.async_wait([this, &door](Code) { accept(door); });
        return;
      }
      make_room(door);
      const auto connection = std::make_shared<Connection>(std::move(socket), service_, workers_);
      door.connections.push_back(connection);
      connection->begin(tls && !door.is_local ? &*tls : nullptr, door.is_local);
      accept(door);
    });
  }

  // Clients that say nothing go first, so that they cannot shut a scraper out.
  static void make_room(Door& door) {
    auto& all = door.connections;
    all.remove_if([](const auto& weak) { return weak.expired(); });
    if (all.size() < kMostConnections) return;
    const auto silent = std::ranges::find_if(all, [](const auto& weak) {
      const auto connection = weak.lock();
      return connection && !connection->has_asked();
    });
    const auto oldest = silent != all.end() ? silent : all.begin();
    if (const auto connection = oldest->lock()) connection->close();
    all.erase(oldest);
  }

  HttpService service_;
  asio::io_context context_{1};
  asio::thread_pool workers_{1};
  std::list<Door> doors_;
  std::thread thread_;
};

HttpServer::HttpServer(HttpService service) : state_(std::make_unique<State>(std::move(service))) {}
HttpServer::~HttpServer() = default;
void HttpServer::start() { state_->start(); }

Result<void> HttpServer::use_tls(const std::string& certificate, const std::string& key) {
  asio::ssl::context& tls = state_->tls.emplace(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
  tls.set_password_callback([](std::size_t, auto) { return std::string(); });
  Code error;
  if (tls.use_certificate_chain_file(certificate, error))
    return failure(certificate + ": cannot be read as a certificate in PEM");
  if (tls.use_private_key_file(key, asio::ssl::context::pem, error) ||
      SSL_CTX_check_private_key(tls.native_handle()) != 1)
    return failure(key + ": cannot be read as that certificate's key, in PEM without a password");
  return {};
}

Result<std::uint16_t> HttpServer::listen(const std::string& address, std::uint16_t port) {
  Code error;
  const auto ip = asio::ip::make_address(address == "localhost" ? "127.0.0.1" : address, error);
  if (error) return failure(fmt::format("\"{}\" is no IP address", address));
  asio::ip::tcp::endpoint endpoint(ip, port);
  const auto fd = state_->open(endpoint, false, fmt::format("{} port {}", address, port));
  if (!fd) return pass_on(fd);
  auto size = static_cast<socklen_t>(endpoint.capacity());
  getsockname(*fd, endpoint.data(), &size);
  return endpoint.port();
}

Result<void> HttpServer::listen_on_socket(const std::string& path) {
  if (path.size() >= sizeof(sockaddr_un::sun_path))
    return failure(path + ": the path of a socket has at most 107 bytes");
  const asio::local::stream_protocol::endpoint endpoint(path);
  struct stat about{};
  if (lstat(path.c_str(), &about) == 0 && S_ISSOCK(about.st_mode) && !state_->is_served(endpoint))
    unlink(path.c_str());
  const mode_t mask = umask(0111);
  const auto fd = state_->open(endpoint, true, path);
  umask(mask);
  if (!fd) return pass_on(fd);
  state_->socket_path = path;
  return {};
}

Result<HostAndPort> parse_host_and_port(std::string_view text) {
  const std::string typed(text);
  const bool bracketed = consume(text, "[");
  const std::string_view host = before(text, bracketed ? "]" : ":");
  text = bracketed ? after(text, "]") : text.substr(host.size());
  const bool has_port = consume(text, ":");
  const auto port = parse_integer<std::uint16_t>(text);
  if (has_port ? port.has_value() : text.empty()) return HostAndPort{std::string(host), port};
  return failure(fmt::format("\"{}\" is not of the form ADDRESS:PORT", typed));
}

bool is_loopback(const std::string& host) {
  Code error;
  return lower(host) == "localhost" ||
         (asio::ip::make_address(host, error).is_loopback() && !error);
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace strata
