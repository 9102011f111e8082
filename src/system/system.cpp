#include "system/system.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "system/descriptor.h"
#include "system/files.h"

namespace strata {
namespace {

namespace fs = std::filesystem;
using Status = Answer::Status;

Answer list_folder(const std::string& path) {
  std::error_code error;
  std::vector<std::string> names;
  for (fs::directory_iterator next(path, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    names.push_back(next->path().filename());
  }
  return error ? Answer::of_error(error.value()) : Answer::of(join(names, "\n"));
}

std::vector<std::string> names_in(const Answer& listing) {
  if (!listing || listing.text.empty()) return {};
  const auto parts = split(listing.text, '\n');
  std::vector<std::string> names(parts.begin(), parts.end());
  // Shorter first, so that mlx5_2 comes before mlx5_10.
  std::ranges::sort(names, {}, [](std::string_view name) { return std::pair(name.size(), name); });
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

// A child sends "STATUS QUESTION-BYTES TEXT-BYTES\n" and those bytes for each answer.
void receive(const TaskOutcome& child, Recording& recording) {
  for (std::string_view rest = child.out; contains(rest, "\n");) {
    const auto sizes = split_words(before(rest, "\n"));
    if (sizes.size() != 3) return;
    rest = after(rest, "\n");
    const std::size_t question = parse_integer<std::size_t>(sizes[1]).value_or(0);
    const std::size_t text = parse_integer<std::size_t>(sizes[2]).value_or(0);
    if (question + text > rest.size()) return;
    Answer answer{static_cast<Status>(parse_integer(sizes[0]).value_or(0)),
                  std::string(rest.substr(question, text))};
    if (answer.status == Status::timed_out && child.status > 0 && question + text == rest.size()) {
      answer = {Status::failed, "the process that asked crashed"};
    }
    recording[std::string(rest.substr(0, question))] = std::move(answer);
    rest.remove_prefix(question + text);
  }
}

int channel = STDOUT_FILENO;  // In a recording child.

}  // namespace

Answer Answer::of_error(int number) {
  if (number == ENOENT || number == ENOTDIR) return {Status::absent};
  return {number == EACCES || number == EPERM ? Status::denied : Status::failed,
          std::generic_category().message(number)};
}

std::string Answer::value() const {
  if (!*this) return "";
  return std::string(trim(std::string_view(text).substr(0, text.find_last_not_of('\n') + 1)));
}

std::string Answer::reason() const {
  if (status == Status::timed_out) return "no answer in time";
  if (!text.empty()) return text;
  return status == Status::absent ? "it does not exist" : "it was not recorded";
}

Recording System::record(std::span<const Probe> probes, const LookOptions& options) {
  std::vector<Task> tasks;
  tasks.reserve(probes.size());
  for (const Probe& probe : probes) {
    tasks.push_back({.body = [&] {
      // What a vendor's library prints must not get between the answers.
      channel = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
      dup2(STDERR_FILENO, STDOUT_FILENO);
      System system(options);
      probe(system);
      system.flush();
    }});
  }
  Recording recording;
  run_tasks(tasks, {options.timeout_seconds + options.interval_seconds},
            [&](std::size_t, const TaskOutcome& child) {
              if (child.out.empty() && !child.succeeded())
                recording["failed probe"] = Answer::of(child.complaint());
              receive(child, recording);
            });
  return recording;
}

void System::note(const std::string& question, const Answer& answer) {
  unsent_ += fmt::format("{} {} {}\n{}{}", static_cast<int>(answer.status), question.size(),
                         answer.text.size(), question, answer.text);
}

void System::flush() {
  if (!write_all(channel, unsent_)) _exit(1);
  unsent_.clear();
}

Answer System::ask(const std::string& question, const std::function<Answer()>& look) {
  const std::string key = prefix_ + question;
  if (replayed_ != nullptr) {
    const auto found = replayed_->find(key);
    return found == replayed_->end() ? Answer{} : found->second;
  }
  note(key, {Status::timed_out});  // It stands if the look never returns.
  flush();
  Answer answer = look();
  note(key, answer);
  return answer;
}

std::vector<Answer> System::ask_apart(const std::vector<std::pair<std::string, Task>>& questions) {
  std::vector<Answer> answers(questions.size());
  if (replayed_ == nullptr) {
    flush();
    std::vector<Task> tasks;
    tasks.reserve(questions.size());
    for (const auto& question : questions) tasks.push_back(question.second);
    run_tasks(tasks, {options_.timeout_seconds / 2, 200},
              [&](std::size_t i, const TaskOutcome& outcome) {
                answers[i] = outcome.succeeded()
                                 ? Answer::of(clip(outcome.out, 400))
                                 : Answer{outcome.status ? Status::failed : Status::timed_out,
                                          outcome.complaint()};
              });
  }
  for (std::size_t i = 0; i < questions.size(); ++i)
    answers[i] = ask(questions[i].first, [&] { return answers[i]; });
  return answers;
}

Answer System::read_unrecorded(const std::string& path) const {
  // /dev/kmsg would wait for the next message.
  const int fd =
      open(under_root(path).c_str(), O_RDONLY | O_CLOEXEC | (path == "/dev/kmsg" ? O_NONBLOCK : 0));
  if (fd < 0) return Answer::of_error(errno);
  Answer answer = Answer::of("");
  std::array<char, 16384> block;
  for (ssize_t count = 1; count != 0 && answer.text.size() < limits::kDocumentBytes;) {
    count = ::read(fd, block.data(), block.size());
    if (count > 0) answer.text.append(block.data(), static_cast<std::size_t>(count));
    if (count >= 0 || errno == EINTR || errno == EPIPE) continue;  // EPIPE: kmsg dropped lines.
    if (errno != EAGAIN) answer = Answer::of_error(errno);
    break;
  }
  close(fd);
  return answer;
}

std::vector<std::string> System::list_unrecorded(const std::string& folder) const {
  return names_in(list_folder(under_root(folder)));
}

Answer System::read(const std::string& path) {
  return ask(path, [&] { return read_unrecorded(path); });
}

std::vector<std::string> System::list(const std::string& folder) {
  return names_in(ask(folder + "/", [&] { return list_folder(under_root(folder)); }));
}

bool System::exists(const std::string& path) {
  return static_cast<bool>(ask("exists " + path, [&] {
    return access(under_root(path).c_str(), F_OK) == 0 ? Answer::of("") : Answer::of_error(errno);
  }));
}

std::string System::resolve(const std::string& path) {
  return ask("resolve " + path,
             [&] {
               std::error_code error;
               const std::string root =
                   has_other_root() ? fs::canonical(options_.root, error).string() : "";
               const std::string real = fs::canonical(under_root(path), error);
               if (error) return Answer::of_error(error.value());
               return Answer::of(
                   real.substr(root != "/" && real.starts_with(root) ? root.size() : 0));
             })
      .value();
}

std::optional<double> System::wait_for_second_reading(const std::string& subject) {
  const Answer waited = ask("wait " + subject, [&] {
    sleep_for(options_.interval_seconds);
    return Answer::of(format_number(options_.interval_seconds));
  });
  const auto seconds = parse_number(waited.value());
  if (seconds.value_or(0) <= 0) return std::nullopt;
  prefix_ = "again ";
  return seconds;
}

bool is_pattern(std::string_view path) { return contains_any(base_name(path), {"*", "?", "["}); }

std::vector<std::string> paths_matching(const System& system, const std::string& pattern) {
  if (!is_pattern(pattern)) return {pattern};
  const std::string folder(folder_of(pattern));
  std::vector<std::string> paths;
  for (const std::string& name : system.list_unrecorded(folder)) {
    if (fnmatch(pattern.c_str() + folder.size(), name.c_str(), FNM_PERIOD) == 0)
      paths.push_back(folder + name);
  }
  std::ranges::sort(paths);
  return paths;
}

void add_copied_file(Recording& recording, const std::string& path, std::string content) {
  recording[path] = Answer::of(std::move(content));
  for (std::string_view rest = path; rest.size() > 1;) {
    const std::size_t slash = rest.rfind('/');
    const auto [entry, added] =
        recording.try_emplace(std::string(rest.substr(0, slash + 1)), Answer::of(""));
    entry->second.text.append(added ? "" : "\n").append(rest.substr(slash + 1));
    if (!added) return;
    rest = rest.substr(0, slash);
  }
}

}  // namespace strata
