#pragma once
#include <memory>
#include <mutex>
#include <string>

#include "monitor/history.h"
#include "monitor/service.h"

namespace strata {

// What the agent answers. docs/agent.md lists the routes.
class Routes {
 public:
  Routes(const History& history, Access access, bool as_dcgm)
      : history_(history), access_(std::move(access)), as_dcgm_(as_dcgm) {}

  // The first call comes before any request.
  void show(std::shared_ptr<const Snapshot> snapshot);
  HttpService service() const;

 private:
  HttpReply answer(const HttpRequest& request) const;

  const History& history_;
  Access access_;
  bool as_dcgm_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> latest_;
};

// The answer of /api/v1/node.
Value node_as_value(const Snapshot& snapshot, const Viewer& viewer);

}  // namespace strata
