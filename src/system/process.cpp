#include "system/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <thread>
#include <utility>

#include "base/limits.h"
#include "base/text.h"
#include "system/subprocess.h"

namespace strata {
namespace {

constexpr std::array kStopSignals = {SIGINT, SIGTERM, SIGHUP};
constexpr int kCannotRun = 127;
volatile std::sig_atomic_t interrupted = 0;
bool shielding = false;
bool outlives_terminal = false;  // As under nohup.

bool is_called_off() { return interrupted != 0 && !shielding; }

[[noreturn]] void become(const Task& task, const std::array<int, 3>& ends) {
  setsid();
  for (const int signal : kStopSignals) std::signal(signal, SIG_DFL);
  prctl(PR_SET_PDEATHSIG, task.body ? SIGKILL : SIGTERM);
  for (int fd = 0; fd < 3; ++fd) dup2(ends[static_cast<std::size_t>(fd)], fd);
  // A child that cannot die must not hold our caller's pipes open.
  for (int fd = std::max(std::ranges::max(ends), 255); fd > 2; --fd) close(fd);
  if (task.body) {
    try {
      task.body();
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  const std::string path = find_program(task.command.front());
  execv(path.c_str(), argument_pointers(task.command).data());
  fmt::print(stderr, "cannot run {}: {}\n", task.command.front(), std::strerror(errno));
  _exit(kCannotRun);
}

class Child {
 public:
  Child(const Task& task, std::size_t number, TaskLimits limits)
      : index(number),
        input_(task.input),
        on_output_(task.on_output),
        deadline_(steady_seconds() + limits.seconds),
        grace_seconds_(limits.grace_seconds),
        patient_(!task.body) {
    std::array<int, 3> theirs = {-1, -1, -1};
    for (std::size_t i = 0; i < 3; ++i) {
      // Input goes through a socket, to which one can write without risking SIGPIPE.
      std::array<int, 2> ends{};
      if ((i == 0 ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                  : pipe2(ends.data(), O_CLOEXEC)) != 0)
        break;
      fds_[i] = ends[0];
      theirs[i] = ends[1];
      fcntl(fds_[i], F_SETFL, O_NONBLOCK);
    }
    if (theirs.back() >= 0) pid_ = fork();
    if (pid_ == 0) become(task, theirs);
    if (pid_ < 0)
      outcome = {kCannotRun, "", fmt::format("cannot start a process: {}", std::strerror(errno))};
    for (const int fd : theirs) close(fd);
    if (input_.empty()) shut(0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    for (std::size_t i = 0; i < 3; ++i) shut(i);
  }

  void watch(std::vector<pollfd>& watched) const {
    watched.insert(watched.end(),
                   {{fds_[0], POLLOUT, 0}, {fds_[1], POLLIN, 0}, {fds_[2], POLLIN, 0}});
  }
  bool is_ending() const { return fds_[1] < 0 && fds_[2] < 0; }

  // Moves what can be moved. Returns whether the task is over.
  bool advance() {
    if (pid_ < 0) return true;
    int status = 0;
    const bool ended = waitpid(pid_, &status, WNOHANG) != 0;
    feed();
    drain(1, outcome.out);
    drain(2, outcome.err);
    if (on_output_ && !outcome.out.empty()) on_output_(std::exchange(outcome.out, ""));
    if (ended && !stopping_)
      outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return ended || overruns();
  }

  std::size_t index;
  TaskOutcome outcome;

 private:
  // A program gets time to clean up, in which srun gives its allocation back.
  bool overruns() {
    const bool called_off =
        !stopping_ &&
        (is_called_off() || outcome.out.size() + outcome.err.size() > limits::kDocumentBytes);
    if (!called_off && steady_seconds() < deadline_) return false;
    const bool last = stopping_ || !patient_;
    kill(-pid_, last ? SIGKILL : SIGTERM);
    kill(pid_, last ? SIGKILL : 0);  // It may not have its own group yet.
    stopping_ = true;
    deadline_ = steady_seconds() + grace_seconds_;
    return last;
  }

  void feed() {
    if (fds_[0] < 0) return;
    const ssize_t count = send(fds_[0], input_.data(), input_.size(), MSG_NOSIGNAL);
    if (count > 0) input_.remove_prefix(static_cast<std::size_t>(count));
    if (input_.empty() || (count < 0 && errno != EAGAIN)) shut(0);
  }

  void drain(std::size_t which, std::string& text) {
    std::array<char, 16384> block;
    while (fds_[which] >= 0 && text.size() <= limits::kDocumentBytes) {
      const ssize_t count = read(fds_[which], block.data(), block.size());
      if (count < 0) return;
      if (count == 0) shut(which);
      text.append(block.data(), static_cast<std::size_t>(count));
    }
  }

  void shut(std::size_t which) {
    if (fds_[which] >= 0) close(fds_[which]);
    fds_[which] = -1;
  }

  std::array<int, 3> fds_ = {-1, -1, -1};
  pid_t pid_ = -1;
  std::string_view input_;
  std::function<void(std::string_view)> on_output_;
  double deadline_;
  double grace_seconds_;
  bool patient_;
  bool stopping_ = false;
};

}  // namespace

std::string TaskOutcome::complaint() const {
  if (!status) return "no answer in time";
  std::string_view last;
  for (const std::string_view line : split(trim(err).empty() ? out : err, '\n')) {
    if (!trim(line).empty() && !line.starts_with("srun: error: ")) last = line;
    if (last.empty()) last = line;
  }
  return last.empty() ? fmt::format("exit status {}", *status)
                      : clip(trim(before(last, "\r")), 200);
}

void run_tasks(std::span<const Task> tasks, TaskLimits limits,
               const std::function<void(std::size_t, TaskOutcome)>& done) {
  std::signal(SIGCHLD, SIG_DFL);  // A daemon may hand it down ignored, which loses exit statuses.
  std::list<Child> running;
  for (std::size_t next = 0; (next < tasks.size() && !is_called_off()) || !running.empty();) {
    for (; next < tasks.size() && running.size() < limits.at_once && !is_called_off(); ++next) {
      running.emplace_back(tasks[next], next, limits);
    }
    std::vector<pollfd> watched;
    for (const Child& child : running) child.watch(watched);
    poll(watched.data(), watched.size(), std::ranges::any_of(running, &Child::is_ending) ? 1 : 50);
    running.remove_if([&](Child& child) {
      if (!child.advance()) return false;
      child.outcome.ended_at = seconds_since_1970();
      done(child.index, std::move(child.outcome));
      return true;
    });
  }
}

void end_with_caller() {
  std::signal(SIGPIPE, SIG_IGN);
  const pid_t parent = getpid();
  if (fork() != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (int fd = 255; fd >= 0; --fd) {
    if (fd != STDERR_FILENO) close(fd);
  }
  pollfd watched{STDERR_FILENO, 0, 0};
  while (getppid() == parent && poll(&watched, 1, 1000) <= 0) {
  }
  if (getppid() == parent && (watched.revents & POLLNVAL) == 0) kill(parent, SIGTERM);
  _exit(0);
}

TaskOutcome run_task(const Task& task, double seconds) {
  TaskOutcome result;
  run_tasks({&task, 1}, {seconds},
            [&](std::size_t, TaskOutcome outcome) { result = std::move(outcome); });
  return result;
}

InterruptGuard::InterruptGuard() {
  outlives_terminal = std::signal(SIGHUP, SIG_IGN) == SIG_IGN;
  for (const int signal : kStopSignals) {
    if (signal != SIGHUP || !outlives_terminal) std::signal(signal, [](int) { interrupted = 1; });
  }
}

InterruptGuard::~InterruptGuard() {
  for (const int signal : kStopSignals) {
    if (signal != SIGHUP || !outlives_terminal) std::signal(signal, SIG_DFL);
  }
  interrupted = 0;
}

bool InterruptGuard::was_interrupted() { return interrupted != 0; }

void InterruptGuard::shielded(const std::function<void()>& work) {
  const bool before = std::exchange(shielding, true);
  work();
  shielding = before;
}

std::string find_program(std::string_view name) {
  if (contains(name, "/")) return std::string(name);
  const std::string folders =
      std::string(environment_variable("PATH")) +
      ":/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/opt/slurm/bin:/opt/pbs/bin";
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    if (!folder.empty() && access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

std::string_view environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

void sleep_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

}  // namespace strata
