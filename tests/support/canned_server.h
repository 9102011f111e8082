#pragma once
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "system/descriptor.h"

namespace strata {

// A server on loopback that sends whatever bytes a test wants, and closes.
class CannedServer {
 public:
  using Answer = std::function<std::string(const std::string& request)>;

  explicit CannedServer(Answer answer);
  explicit CannedServer(const std::string& bytes);
  CannedServer(const CannedServer&) = delete;
  CannedServer& operator=(const CannedServer&) = delete;
  ~CannedServer();

  const std::string& url() const { return url_; }
  std::vector<std::string> requests() const;

 private:
  void serve();

  Answer answer_;
  Descriptor listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

std::string http_reply(int status, const std::string& body, const std::string& headers = "");
// From the body of a POST, or the target of a GET.
std::map<std::string, std::string> form_in(const std::string& request);

}  // namespace strata
