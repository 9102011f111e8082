#include "system/http_client.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/base64.h"
#include "base/compression.h"
#include "base/number.h"
#include "base/query_string.h"
#include "base/text.h"
#include "system/http.h"

namespace strata {
namespace {

namespace http = boost::beast::http;

constexpr std::size_t kReadBytes = 65536;  // Also the most that a header may have.
// A shorter secret would be found in ordinary words.
constexpr std::size_t kLeastSecretBytes = 6;

bool is_visible(char c) { return c > ' ' && c < 0x7F; }
bool is_header_value(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return is_visible(c) || is_blank(c); });
}

tl::unexpected<Error> too_large(std::size_t most_bytes) {
  return failure("its answer is past the limit of " + format_bytes(static_cast<double>(most_bytes)),
                 Error::Kind::limit);
}

Result<std::string> unpacked(std::string body, std::size_t most_bytes) {
  auto packed = ByteStream::of(body);
  const auto source = decompressor_for(packed);
  if (!source) return body;
  std::string text;
  std::string buffer(kReadBytes, '\0');
  while (text.size() <= most_bytes) {
    const auto count = (*source)(buffer);
    if (!count) return failure(count.error().message, Error::Kind::system);
    if (*count == 0) return text;
    text.append(buffer, 0, *count);
  }
  return too_large(most_bytes);
}

Result<HttpResponse> read_response(ClientConnection& connection, std::size_t most_bytes) {
  http::response_parser<http::string_body> parser;
  parser.header_limit(kReadBytes);
  parser.body_limit(most_bytes);
  std::string buffer(kReadBytes, '\0');
  std::string unread;
  while (!parser.is_done()) {
    const auto count = connection.read(buffer);
    if (!count) return pass_on(count);
    boost::system::error_code error;
    if (*count == 0) {
      if (parser.got_some()) parser.put_eof(error);
      if (parser.is_done() && !error) break;
      return failure("it closed the connection before the end of its answer", Error::Kind::system);
    }
    unread.append(buffer, 0, *count);
    std::size_t used = 0;
    while (used < unread.size() && !error && !parser.is_done())
      used += parser.put(boost::asio::buffer(unread) + used, error);
    unread.erase(0, used);
    if (error == http::error::body_limit || unread.size() > 2 * kReadBytes)
      return too_large(most_bytes);
    if (error && error != http::error::need_more) return failure("its answer is not HTTP");
  }
  auto& message = parser.get();
  return unpacked(std::move(message.body()), most_bytes).map([&](std::string body) {
    return HttpResponse{message.result_int(), std::string(message[http::field::location]),
                        std::move(body)};
  });
}

}  // namespace

Result<HttpClient> HttpClient::open(std::string_view url, HttpClientOptions options) {
  HttpClient client;
  client.options_ = std::move(options);
  const auto ready = client.set_url(url).and_then([&] { return client.set_headers(); });
  if (!ready) return pass_on(ready);
  const TlsFiles& files = client.options_.tls;
  if (client.name_.starts_with("https:")) {
    auto trust = load_tls_trust(files);
    if (!trust) return pass_on(trust);
    client.trust_ = std::move(*trust);
  } else if (!(files.authorities + files.certificate).empty()) {
    return failure(client.name_ + ": certificates go with https://");
  }
  return client;
}

// A URL that is refused is not quoted, since it may hold a password.
Result<void> HttpClient::set_url(std::string_view url) {
  const auto refusal = failure("the URL is not of the form http[s]://HOST[:PORT][/PATH]");
  std::string scheme = "http";
  if (contains(url, "://")) {
    scheme = lower(before(url, "://"));
    url = after(url, "://");
  }
  if (!is_one_of(scheme, {"http", "https"}) || !std::ranges::all_of(url, is_visible))
    return refusal;
  std::string_view authority =
      consume_while(url, [](char c) { return c != '/' && c != '?' && c != '#'; });
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = authority.substr(0, at);
    options_.user = percent_decoded(before(login, ":"));
    if (contains(login, ":")) options_.password = percent_decoded(after(login, ":"));
    authority.remove_prefix(at + 1);
  }
  const auto server = parse_host_and_port(authority);
  // An "@" further on is the end of a password with a "/" in it.
  if (!server || server->host.empty() || contains(url, "@")) return refusal;
  host_ = server->host;
  port_ = server->port.value_or(scheme == "https" ? 443 : 80);
  url = before(url, "#");
  prefix_ = before(url, "?");
  query_ = after(url, "?");
  name_ = fmt::format("{}://{}{}", scheme, authority, prefix_);
  headers_ = fmt::format("Host: {}\r\nConnection: close\r\n", authority);
  // Packing costs more than it saves on the same machine.
  if (!is_loopback(host_)) headers_ += "Accept-Encoding: gzip\r\n";
  return {};
}

Result<void> HttpClient::set_headers() {
  auto headers = options_.headers;
  if (!options_.token.empty() && !options_.user.empty())
    return failure("give a token, or a user and a password, but not both");
  if (!options_.token.empty()) headers.emplace_back("Authorization", "Bearer " + options_.token);
  if (!options_.user.empty()) {
    headers.emplace_back("Authorization",
                         "Basic " + to_base64(options_.user + ":" + options_.password));
  }
  headers_ += "User-Agent: strata\r\n";
  for (const auto& [name, value] : headers) {
    const auto is_name_char = [](char c) { return is_host_char(c) || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_name_char))
      return failure("a header's name has only letters, digits and dashes");
    if (!is_header_value(value))
      return failure(fmt::format("the header {} may hold only printable ASCII", name));
    headers_ += fmt::format("{}: {}\r\n", name, value);
    secrets_.emplace_back(contains(value, " ") ? after(value, " ") : value);
  }
  secrets_.insert(secrets_.end(), {options_.password, query_});
  std::erase_if(secrets_, [](const std::string& one) { return one.size() < kLeastSecretBytes; });
  return {};
}

std::string HttpClient::without_secrets(std::string text) const {
  for (const std::string& secret : secrets_) text = replace_all(text, secret, "[hidden]");
  return text;
}

std::string HttpClient::target_of(std::string_view path, std::string_view form) const {
  std::string target = prefix_;
  if (target.ends_with('/') && path.starts_with('/')) target.pop_back();
  target += path;
  if (target.empty()) target = "/";
  if (!query_.empty()) target += "?" + query_;
  if (!form.empty()) target.append(query_.empty() ? "?" : "&").append(form);
  return target;
}

Result<HttpResponse> HttpClient::get(std::string_view path, std::string_view form) const {
  return exchange(fmt::format("GET {} HTTP/1.1\r\n{}\r\n", target_of(path, form), headers_));
}

Result<HttpResponse> HttpClient::post(std::string_view path, std::string_view form) const {
  return send("POST", "application/x-www-form-urlencoded", path, form);
}

Result<HttpResponse> HttpClient::send_json(std::string_view method, std::string_view path,
                                           std::string_view json) const {
  return send(method, "application/json", path, json);
}

Result<HttpResponse> HttpClient::send(std::string_view method, std::string_view type,
                                      std::string_view path, std::string_view body) const {
  return exchange(
      fmt::format("{} {} HTTP/1.1\r\n{}Content-Type: {}\r\nContent-Length: {}\r\n\r\n{}", method,
                  target_of(path, ""), headers_, type, body.size(), body));
}

Result<HttpResponse> HttpClient::exchange(const std::string& request) const {
  return ClientConnection::open(host_, port_, trust_, steady_seconds() + options_.seconds)
      .and_then([&](ClientConnection connection) -> Result<HttpResponse> {
        // A server may refuse and close before it has read it all, and its reason says more.
        const auto sent = connection.write(request);
        auto response = read_response(connection, options_.most_bytes);
        if (!sent && !response && response.error().kind == Error::Kind::system)
          return pass_on(sent);
        return response;
      })
      .map_error([&](Error error) {
        error.message = fmt::format("{}: {}", name_, error.message);
        return error;
      });
}

Result<std::string> http_get(const std::string& url, double seconds) {
  const auto client = HttpClient::open(url, {.seconds = seconds});
  auto page = client.and_then([](const HttpClient& one) { return one.get(""); });
  if (!page) return pass_on(page);
  if (page->status == 200) return std::move(page->body);
  return failure(fmt::format("{}: status {}", client->name(), page->status));
}

}  // namespace strata
