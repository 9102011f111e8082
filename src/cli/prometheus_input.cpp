#include "cli/prometheus_input.h"

#include <fmt/core.h>

#include "base/text.h"
#include "cli/number_input.h"
#include "cli/secret_file.h"

namespace strata {
namespace {

constexpr double kPatienceSeconds = 120;  // Prometheus's own limit for a query.

Result<std::string> matchers_of(const std::vector<std::string>& labels) {
  std::vector<std::string> matchers;
  for (const std::string& label : labels) {
    const std::string_view name = before(label, "=");
    std::string_view value = after(label, "=");
    if (!contains(label, "=") || !is_label_name(name) || value.starts_with('~'))
      return failure(fmt::format("--prometheus-label takes NAME=VALUE, not \"{}\"", label));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"'))
      value = value.substr(1, value.size() - 2);
    matchers.push_back(promql_equals(name, value));
  }
  return join(matchers, ",");
}

Result<void> set_secret(const std::string& path, std::string_view what, std::string& secret) {
  if (path.empty()) return {};
  return read_secret(path, what).map([&](std::string text) { secret = std::move(text); });
}

}  // namespace

void PrometheusInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--prometheus", "URL", "Ask this Prometheus or VictoriaMetrics, which scrapes the agents",
        &url_},
       {"--prometheus-label", "NAME=VALUE",
        "Only its series with this label, such as one cluster's", &labels_},
       {"--prometheus-token-file", "FILE", "A bearer token for it", &token_file_},
       {"--prometheus-user", "NAME", "A user, for basic authentication", &user_},
       {"--prometheus-password-file", "FILE", "That user's password", &password_file_},
       {"--prometheus-header", "NAME:VALUE", "A header to send, such as X-Scope-OrgID", &headers_},
       {"--prometheus-ca", "FILE", "The authorities to trust, in PEM (the system's)",
        &tls_.authorities},
       {"--prometheus-cert", "FILE", "A client certificate, in PEM", &tls_.certificate},
       {"--prometheus-key", "FILE", "Its key, if that is in another file", &tls_.key},
       {"--prometheus-timeout", "SECONDS", "How long each query may take (120)", &timeout_}});
}

bool PrometheusInput::is_given() const {
  return !labels_.empty() || !headers_.empty() ||
         !(url_ + token_file_ + user_ + password_file_ + tls_.authorities + tls_.certificate +
           tls_.key + timeout_)
              .empty();
}

Result<HttpClientOptions> PrometheusInput::client_options() const {
  if (url_.empty()) return failure("the options --prometheus-... go with --prometheus URL");
  if (!tls_.key.empty() && tls_.certificate.empty())
    return failure("--prometheus-key goes with --prometheus-cert");
  if (user_.empty() != password_file_.empty())
    return failure("--prometheus-user and --prometheus-password-file go together");
  HttpClientOptions options{.user = user_,
                            .tls = tls_,
                            .seconds = kPatienceSeconds,
                            .most_bytes = Prometheus::kMostAnswerBytes};
  for (const std::string& header : headers_) {
    if (!contains(header, ":")) return failure("--prometheus-header takes NAME:VALUE");
    options.headers.emplace_back(trim(before(header, ":")), trim(after(header, ":")));
  }
  for (const auto& done : {set_secret(token_file_, "token", options.token),
                           set_secret(password_file_, "password", options.password),
                           set_seconds("--prometheus-timeout", timeout_, options.seconds)}) {
    if (!done) return pass_on(done);
  }
  return options;
}

Result<Prometheus> PrometheusInput::open() const {
  auto matchers = matchers_of(labels_);
  if (!matchers) return pass_on(matchers);
  return client_options()
      .and_then(
          [&](HttpClientOptions options) { return HttpClient::open(url_, std::move(options)); })
      .map([&](HttpClient client) { return Prometheus(std::move(client), std::move(*matchers)); });
}

}  // namespace strata
