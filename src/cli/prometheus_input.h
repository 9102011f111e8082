#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "history/prometheus.h"

namespace strata {

// --prometheus, and the options that say how to ask that server.
class PrometheusInput {
 public:
  void add_options(std::vector<Option>& options);

  // Whether any of them was typed. Without --prometheus itself, `open` then refuses.
  bool is_given() const;
  // Reads the files that the options name. It sends nothing yet.
  Result<Prometheus> open() const;

 private:
  Result<HttpClientOptions> client_options() const;

  std::string url_;
  std::vector<std::string> labels_;
  std::string token_file_;
  std::string user_;
  std::string password_file_;
  std::vector<std::string> headers_;
  TlsFiles tls_;
  std::string timeout_;
};

}  // namespace strata
