#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strata {

// Work for a child process: a program, or else a function that writes to standard output.
struct Task {
  std::vector<std::string> command;
  std::function<void()> body;
  std::string_view input;
  std::function<void(std::string_view)> on_output;  // Gets standard output as it comes, to keep.
};

struct TaskOutcome {
  std::optional<int> status;  // As a shell gives it. Empty if the task had to be stopped.
  std::string out;
  std::string err;
  double ended_at = 0;  // Seconds since 1970.

  bool succeeded() const { return status == 0; }
  // One line on why it did not succeed.
  std::string complaint() const;
};

struct TaskLimits {
  double seconds = 30;  // For each task, from its start.
  std::size_t at_once = 64;
  double grace_seconds = 1;  // For a program to clean up in, between SIGTERM and SIGKILL.
};

// Runs each task in a session of its own, and calls `done` with its index as it ends. A task that
// overruns is killed and not waited for: one that is stuck in a driver may never die. Call this
// only while the process has one thread.
void run_tasks(std::span<const Task> tasks, TaskLimits limits,
               const std::function<void(std::size_t, TaskOutcome)>& done);
TaskOutcome run_task(const Task& task, double seconds);

// While one lives, SIGINT, SIGTERM and SIGHUP stop the running tasks and not the process, so that
// its owner can clean up.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  static bool was_interrupted();
  // Runs `work` with its tasks safe from an interrupt, which is still noted.
  static void shielded(const std::function<void()>& work);
};

// Has this process get SIGTERM once nobody reads its standard error, which is all that tells a
// program under ssh that its caller has gone. Call it while there is one thread.
void end_with_caller();

// The path of a program, from PATH or the usual folders: hooks get no PATH. Empty if there is none.
std::string find_program(std::string_view name);
std::string_view environment_variable(const char* name);
double seconds_since_1970();
void sleep_for(double seconds);

}  // namespace strata
