#include "gauge/storage_node.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/json.h"
#include "base/text.h"
#include "gauge/muster.h"
#include "gauge/storage_load.h"
#include "system/files.h"
#include "system/peer_link.h"
#include "system/terminal.h"

namespace strata {
namespace {

constexpr double kLookSeconds = 20;
constexpr double kOverrunSeconds = 60;  // For the last block of a phase, and its fsync.

// In a child process, since a call on a dead mount never returns.
Result<Value> apart(const std::function<Result<Value>()>& work, double seconds) {
  const auto body = [&] {
    const auto value = work();
    write_all(STDOUT_FILENO,
              to_json_line(value ? *value : Value::Object{{"error", value.error().message}}));
  };
  // The child prints a tab as each phase begins.
  ProgressBar progress("Phases", kStoragePhases.size(), ProgressBar::Unit::things);
  std::string text;
  const auto keep = [&](std::string_view part) {
    progress.advance(static_cast<std::uint64_t>(std::ranges::count(part, '\t')));
    text += part;
  };
  const TaskOutcome outcome = run_task({.body = body, .on_output = keep}, seconds);
  if (InterruptGuard::was_interrupted()) return failure("interrupted");
  if (!outcome.succeeded()) return failure(outcome.complaint());
  auto value = parse_json(text);
  if (value && !(*value)["error"].is_null()) return failure(std::string((*value)["error"].text()));
  return value;
}

Result<Value> describe_folder(const std::string& folder) {
  struct stat facts{};
  struct statvfs space{};
  if (stat((folder + "/.").c_str(), &facts) != 0 || statvfs(folder.c_str(), &space) != 0 ||
      access(folder.c_str(), W_OK | X_OK) != 0)
    return system_failure("cannot write there");
  const std::string device = fmt::format("{}:{}", major(facts.st_dev), minor(facts.st_dev));
  const std::string mounts = read_file("/proc/self/mountinfo").value_or("");
  std::string type;
  for (const std::string_view line : split(mounts, '\n')) {
    if (const auto words = split_words(line); words.size() > 2 && words[2] == device)
      type = before(after(line, " - "), " ");
  }
  return Value::Object{
      {"type", type},
      {"total", space.f_blocks * space.f_frsize},
      {"free", space.f_blocks > 0 ? Value(space.f_bavail * space.f_frsize) : Value()}};
}

// Starts each phase on all nodes at once: the others report to the leader, which lets them go.
class Barrier {
 public:
  explicit Barrier(const Value& order)
      : leads_(order["leader"].text() == own_id()),
        patience_(order["patience"].number().value_or(0)),
        seconds_(order["seconds"].number().value_or(0) + kOverrunSeconds) {
    if (order["leader"].is_null()) return;
    Appointment appointment{.port = static_cast<std::uint16_t>(order["port"].integer().value_or(0)),
                            .password = std::string(order["password"].text()),
                            .own_name = own_id(),
                            .seconds = patience_};
    if (leads_) {
      appointment.callers = static_cast<std::size_t>(order["others"].integer().value_or(0));
    } else {
      appointment.to_call[""] = order["addresses"].texts();
    }
    allow_many_descriptors();
    if (auto met = meet(appointment)) links_ = std::move(*met);
  }

  void wait() {
    const double deadline = steady_seconds() + seconds_ + (leads_ ? 0 : patience_);
    for (auto one = links_.begin(); one != links_.end();) {
      const bool is_there =
          (leads_ || one->second.send("")) && one->second.receive(deadline - steady_seconds());
      one = is_there ? std::next(one) : links_.erase(one);
    }
    for (auto& [name, link] : links_) {
      if (leads_) link.send("");
    }
  }
  bool has_held() const { return !links_.empty(); }

 private:
  bool leads_;
  double patience_;
  double seconds_;
  std::map<std::string, PeerLink> links_;
};

}  // namespace

double storage_work_seconds(double phase_seconds) {
  return (kStoragePhases.size() * phase_seconds) + (2 * kOverrunSeconds);
}

Result<Value> serve_storage_order(const Value& order) {
  const InterruptGuard guard;
  const std::string folder(order["folder"].text());
  if (order["bytes"].is_null()) return apart([&] { return describe_folder(folder); }, kLookSeconds);
  std::random_device random;
  const StorageLoad load{fmt::format("{}/.strata-bench-{:08x}{:08x}", folder, random(), random()),
                         order["bytes"].integer().value_or(0),
                         order["streams"].integer().value_or(1),
                         order["seconds"].number().value_or(0)};
  const auto measure = [&] {
    Barrier barrier(order);
    auto result = run_load(load, [&] {
      barrier.wait();
      write_all(STDOUT_FILENO, "\t");
    });
    if (result) result->add("together", static_cast<int>(barrier.has_held()));
    return result;
  };
  auto result =
      apart(measure, order["patience"].number().value_or(0) + storage_work_seconds(load.seconds));
  // NFS keeps a name for each file until the process that had it open is gone.
  const auto clean_up = [&] {
    std::error_code error;
    do {
      sleep_for(error ? 0.1 : 0);
      std::filesystem::remove_all(load.folder, error);
    } while (error);
  };
  InterruptGuard::shielded([&] {
    if (run_task({.body = clean_up}, 5).succeeded()) return;
    if (result) result->add("left", load.folder);
    if (!result) result.error().message += fmt::format("; {} may be left", load.folder);
  });
  return result;
}

}  // namespace strata
