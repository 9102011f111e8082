#pragma once
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/process.h"

namespace strata {

// What one look at a machine gave.
struct Answer {
  enum class Status : std::uint8_t { unknown, ok, absent, denied, timed_out, failed };
  Status status = Status::unknown;  // Unknown: a recording does not hold the question.
  std::string text;                 // What was seen, or the cause of a failure.

  static Answer of(std::string text) { return {Status::ok, std::move(text)}; }
  static Answer of_error(int number);
  explicit operator bool() const { return status == Status::ok; }
  // Without its final line end; empty unless it is ok.
  std::string value() const;
  std::string reason() const;
};

// By question. A file's question is its path.
using Recording = std::map<std::string, Answer, std::less<>>;

struct LookOptions {
  std::string root;  // Files are read under it.
  double timeout_seconds = 30;
  double interval_seconds = 1;  // Before a second reading; 0 for none.
};

// The probes' only door to a machine. It either looks and records, or replays a recording, so a
// probe gives the same records from a capture as it did on the machine.
class System {
 public:
  using Probe = std::function<void(System&)>;

  // Runs the probes side by side, each in a child process. One that hangs or crashes costs only its
  // own later answers.
  static Recording record(std::span<const Probe> probes, const LookOptions& options);
  explicit System(const Recording& recording) : replayed_(&recording) {}
  // For code outside a probe that shares a look with one. Only its const members may be used.
  static System unrecorded(std::string root = "") { return System(LookOptions{std::move(root)}); }

  // `look` runs only on the live machine. Questions are part of the format of captures: the meaning
  // of one never changes.
  Answer ask(const std::string& question, const std::function<Answer()>& look);
  // Each answer is a task's output. They run at once, and may hang without harm to the probe.
  std::vector<Answer> ask_apart(const std::vector<std::pair<std::string, Task>>& questions);

  Answer read(const std::string& path);
  // Sorted; empty if the folder cannot be read.
  std::vector<std::string> list(const std::string& folder);
  bool exists(const std::string& path);
  // The path with all links followed, or empty.
  std::string resolve(const std::string& path);

  // Waits for a second reading, and gives the seconds waited. Later questions are asked anew.
  std::optional<double> wait_for_second_reading(const std::string& subject);

  // For use inside a look.
  std::string under_root(std::string_view path) const { return options_.root + std::string(path); }
  bool has_other_root() const { return !options_.root.empty(); }
  Answer read_unrecorded(const std::string& path) const;
  std::vector<std::string> list_unrecorded(const std::string& folder) const;

 private:
  explicit System(LookOptions options) : options_(std::move(options)) {}
  void note(const std::string& question, const Answer& answer);
  void flush();

  const Recording* replayed_ = nullptr;
  LookOptions options_;
  std::string prefix_;
  std::string unsent_;
};

// For use inside a look. With *, ? or [ in its last part, the paths that match; else itself.
std::vector<std::string> paths_matching(const System& system, const std::string& pattern);
bool is_pattern(std::string_view path);

// Adds a file of a copied /sys tree to `recording`, and lists it in the folders above it.
void add_copied_file(Recording& recording, const std::string& path, std::string content);

}  // namespace strata
