#include "gauge/network_tools.h"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "base/json.h"
#include "base/number.h"
#include "base/text.h"
#include "system/process.h"
#include "system/subprocess.h"

namespace strata {
namespace {

// The number under a heading of perftest's table. Headings end in their unit, and are the columns
// after the size and the iterations.
std::optional<double> under_heading(std::string_view output, std::string_view heading) {
  const std::string_view table = after(output, "#bytes");
  const std::string_view headings = before(table, "\n");
  if (!contains(headings, heading)) return std::nullopt;
  const auto column = 2 + std::ranges::count(before(headings, heading), ']');
  for (const std::string_view line : split(after(table, "\n"), '\n')) {
    const std::string spaced = replace_all(line, "\t", " ");
    const auto words = split_words(spaced);
    if (std::ssize(words) > column + 1 && parse_integer(words[0]))
      return parse_number(words[static_cast<std::size_t>(column)]);
  }
  return std::nullopt;
}

// iperf3 may print warnings around its document.
Value document_in(std::string_view output) {
  const std::size_t from = output.find('{');
  const std::size_t to = output.rfind('}');
  if (from == std::string_view::npos || to == std::string_view::npos || to < from) return {};
  return parse_json(output.substr(from, to + 1 - from)).value_or(Value());
}

void keep_to(const std::set<int>& cpus) {
  cpu_set_t allowed;
  cpu_set_t near;
  CPU_ZERO(&near);
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  for (const int cpu : cpus) {
    if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  if (CPU_COUNT(&near) > 0) sched_setaffinity(0, sizeof near, &near);
}

}  // namespace

std::vector<std::string> command_of(const ToolCall& call) {
  std::vector<std::string> words = {call.tool, "-p", std::to_string(call.port)};
  const auto add = [&](std::initializer_list<std::string> more) {
    words.insert(words.end(), more);
  };
  const std::string seconds = std::to_string(call.seconds);
  if (call.tool == "iperf3") {
    call.server.empty() ? add({"-J", "-4", "-s", "-1"})
                        : add({"-J", "-i", "0", "-P", "8", "-Z", "--connect-timeout", "5000", "-t",
                               seconds, "-c", call.server});
    return words;
  }
  add({"-F", "-d", std::string(before(call.device, ":")), "-i",
       std::string(after(call.device, ":"))});
  if (call.gid_index) add({"-x", std::to_string(*call.gid_index)});
  call.tool == "ib_write_bw" ? add({"-s", "65536", "-q", "4", "-D", seconds, "--report_gbits"})
                             : add({"-s", "2", "-n", "10000"});
  if (!call.server.empty()) add({call.server});
  return words;
}

std::optional<double> figure_in(std::string_view tool, std::string_view output) {
  const bool is_latency = tool == "ib_write_lat";
  const auto figure =
      tool == "iperf3" ? document_in(output)["end"]["sum_received"]["bits_per_second"].number()
                       : under_heading(output, is_latency ? "t_typical[usec]" : "average[Gb/sec]");
  if (!figure || !std::isfinite(*figure) || *figure < 0 || (is_latency && *figure == 0))
    return std::nullopt;
  return *figure * (tool == "iperf3" ? 1 : is_latency ? 1e-6 : 1e9);
}

bool shows_broken_path(std::string_view output) {
  return contains_any(output, {"Completion with error", "Unable to Connect the HCA"});
}

std::string complaint_in(std::string_view output) {
  if (const Value document = document_in(output); !document["error"].is_null())
    return clip(document["error"].text(), 160);
  for (const std::string_view line : split(output, '\n')) {
    if (!contains_any(lower(line), {"couldn't", "unable", "failed", "error", "not "})) continue;
    return clip(trim(line), 160) + (contains(line, "allocate MR") ? "; see `ulimit -l`" : "");
  }
  // What does not even start says so in a line or two.
  return std::ranges::count(output, '\n') <= 2 ? clip(trim(before(output, "\n")), 160) : "";
}

RunningTool::RunningTool(const std::vector<std::string>& command, const std::set<int>& cpus)
    : output_(memfd_create("output", MFD_CLOEXEC)), pid_(fork()) {
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(output_.get(), STDOUT_FILENO);
  dup2(output_.get(), STDERR_FILENO);
  keep_to(cpus);
  if (rlimit locked{}; getrlimit(RLIMIT_MEMLOCK, &locked) == 0) {
    locked.rlim_cur = locked.rlim_max;
    setrlimit(RLIMIT_MEMLOCK, &locked);
  }
  // iperf3 maps a temporary file, and a pod sees the host's /tmp read-only.
  if (access("/tmp", W_OK) != 0) setenv("TMPDIR", "/dev/shm", 1);
  execv(find_program(command.front()).c_str(), argument_pointers(command).data());
  write_all(STDERR_FILENO, system_failure("unable to run it").value().message);
  _exit(1);
}

RunningTool::~RunningTool() {
  if (pid_ > 0) kill(pid_, SIGKILL);
  ends_within(2);
}

bool RunningTool::ends_within(double seconds) {
  for (const double deadline = steady_seconds() + seconds; pid_ > 0; sleep_for(0.005)) {
    if (waitpid(pid_, nullptr, WNOHANG) != 0) pid_ = -1;
    if (steady_seconds() > deadline) break;
  }
  return pid_ < 0;
}

std::string RunningTool::output() const {
  std::string text(std::size_t{1} << 20U, '\0');
  const ssize_t count = pread(output_.get(), text.data(), text.size(), 0);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return text;
}

}  // namespace strata
