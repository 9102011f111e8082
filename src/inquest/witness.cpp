#include "inquest/witness.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "base/json.h"
#include "base/number.h"
#include "base/query_string.h"
#include "base/text.h"
#include "history/recording.h"
#include "layers/node/probes/host.h"
#include "monitor/history.h"
#include "monitor/sampler.h"
#include "system/local_socket.h"
#include "system/process.h"
#include "system/subprocess.h"
#include "top/one_job.h"
#include "top/wire.h"

namespace strata {
namespace {

constexpr double kAnswerSeconds = 12;
constexpr std::size_t kMostStacks = 16;
constexpr std::size_t kMostKernelLines = 5000;
constexpr std::uint16_t kNcclPort = 28028;

struct Testimony {
  Value files = Value::Object{};
  Value unseen = Value::Object{};

  void add(const std::string& name, const std::string& what, const Result<std::string>& text) {
    text ? files.add(name, *text) : unseen.add(what, text.error().message);
  }
};

// As `dmesg --time-format iso` gives it, since a log that counts from the boot cannot be placed.
Result<std::string> kernel_log(KernelFiles& files) {
  const std::vector<System::Probe> probes = {[](System& system) {
    Sighting unused;
    probe_kernel_log(system, unused);
  }};
  const Recording answers = System::record(probes, {.timeout_seconds = kAnswerSeconds});
  const auto log = answers.find("kernel log");
  if (log == answers.end() || !log->second) return failure("only root can read it");
  const double booted = seconds_since_1970() -
                        keyed_number(files.read_once("/proc/uptime").value_or(""), "").value_or(0);
  const auto lines = split(log->second.text, '\n');
  std::string dated;
  for (std::size_t i = lines.size() - std::min(lines.size(), kMostKernelLines); i < lines.size();
       ++i) {
    // "6,812,5140900,-;TEXT" from /dev/kmsg, and "[5.1409] HOST kernel: TEXT" from the journal.
    const bool is_raw = !lines[i].starts_with('[');
    std::string_view time = is_raw ? after(after(lines[i], ","), ",") : trim(lines[i].substr(1));
    if (const auto since = consume_number(time)) {
      dated +=
          fmt::format("{} kernel: {}\n", to_iso(from_epoch(booted + (*since / (is_raw ? 1e6 : 1)))),
                      after(lines[i], is_raw ? ";" : "kernel: "));
    }
  }
  return dated;
}

Result<std::string> agent_history(const std::string& socket, const std::string& job) {
  const auto reply = ask_unix_socket(
      socket, fmt::format("GET /api/v1/jobs/{}/recording HTTP/1.0\r\n\r\n", percent_encoded(job)),
      kAnswerSeconds);
  if (!reply) return failure("no agent answers at " + socket);
  const std::string_view body = after(*reply, "\r\n\r\n");
  if (is_recording(body)) return std::string(body);
  return failure(std::string(parse_json(body).value_or(Value())["error"].text()));
}

// Each job's NCCL wants the same port, and another's status is not this user's to see.
bool listens_on(KernelFiles& files, const std::vector<int>& pids, std::uint16_t port) {
  std::set<std::string> sockets;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    for (const std::string_view line : split(files.read_once(table).value_or(""), '\n')) {
      const auto fields = split_words(line);
      if (fields.size() > 9 && fields[3] == "0A" &&
          fields[1].ends_with(fmt::format(":{:04X}", port)))
        sockets.insert(fmt::format("socket:[{}]", fields[9]));
    }
  }
  return !sockets.empty() && std::ranges::any_of(pids, [&](int pid) {
    const std::string folder = fmt::format("/proc/{}/fd/", pid);
    return std::ranges::any_of(files.list(folder), [&](const std::string& name) {
      return sockets.contains(files.link_target(folder + name));
    });
  });
}

Result<std::string> nccl_status(KernelFiles& files, const RunningJob& job) {
  std::uint16_t port = kNcclPort;
  for (const auto& [rank, pids] : job.rank_pids) {
    const auto environment = files.read_once(fmt::format("/proc/{}/environ", pids[0]));
    const std::string_view address = variable_in(environment.value_or(""), "NCCL_RAS_ADDR");
    port = parse_integer<std::uint16_t>(tail_while(address, is_digit)).value_or(port);
  }
  if (!listens_on(files, job.pids, port))
    return failure("no process of the job offers it; NCCL does from 2.24");
  return ask_loopback(port, "verbose status\n", kAnswerSeconds);
}

// The first line would give the command line away.
Result<std::string> python_stacks(const RunningJob& job) {
  const std::string program = find_program("py-spy");
  if (program.empty()) return failure("py-spy is not installed");
  std::string all;
  std::size_t asked = 0;
  const double deadline = steady_seconds() + kAnswerSeconds;
  for (const auto& [rank, pids] : job.rank_pids) {
    if (asked++ == kMostStacks || steady_seconds() > deadline) break;
    const auto dump =
        output_of({"sh", "-c", R"(exec "$0" dump --nonblocking --pid "$1" 2>/dev/null)", program,
                   std::to_string(pids[0])},
                  "", deadline - steady_seconds());
    if (dump && contains(*dump, "\nPython v"))
      all += fmt::format("Process {}: rank {}\nPython v{}\n", pids[0], rank,
                         after(*dump, "\nPython v"));
  }
  if (all.empty())
    return failure("py-spy read none: the ranks are no Python, or ptrace is not allowed");
  return all;
}

void watch(const std::vector<std::string>& arguments, double seconds, KernelFiles& files,
           Testimony& out) {
  const std::string& name = arguments[4];
  const auto mailbox = std::make_shared<JobMailbox>();
  // It is never destroyed, since a source may be stuck in a driver.
  static Sampler sampler({.node = name, .only_job = [&] {
                            return one_job_source("", arguments[0], arguments[1], mailbox);
                          }});
  StreamWriter writer;
  RunningJob job;
  sampler.sample(kAnswerSeconds);
  for (int left = static_cast<int>(std::ceil(seconds)); left >= 0; --left) {
    const double next = steady_seconds() + 1;
    const auto snapshot = sampler.sample(2);
    write_row(*snapshot, writer);
    for (const auto& harvest : snapshot->harvests) {
      if (!harvest->jobs.empty()) job = harvest->jobs[0];
    }
    if (left > 0) sleep_for(std::max(next - steady_seconds(), 0.0));
  }
  out.files.add("look.jsonl",
                recording_header(name, "", seconds_since_1970(), "look") + writer.take());
  if (job.rank_pids.empty()) out.unseen.add("ranks", "no process of the job has a rank's number");
  out.add("nccl-status.txt", "NCCL's status", nccl_status(files, job));
  out.add("stacks.txt", "Python's stacks", python_stacks(job));
}

}  // namespace

int run_witness(const std::vector<std::string>& arguments) {
  if (arguments.size() != 5) return write_all(STDOUT_FILENO, "strata " STRATA_VERSION "\n") ? 0 : 1;
  prepare_to_watch();
  KernelFiles files("");
  Testimony testimony;
  // Before there are threads.
  testimony.add("dmesg.txt", "the kernel's log", kernel_log(files));
  if (const double seconds = parse_number(arguments[2]).value_or(0); seconds > 0)
    watch(arguments, std::min(seconds, 600.0), files, testimony);
  testimony.add("agent.jsonl", "the agent's history", agent_history(arguments[3], arguments[1]));
  const Value message = Value::Object{{"files", testimony.files}, {"unseen", testimony.unseen}};
  _exit(write_all(STDOUT_FILENO, frame(arguments[4], to_json_line(message))) ? 0 : 1);
}

}  // namespace strata
