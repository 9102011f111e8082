#include "audit/looks.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "system/files.h"

namespace strata {
namespace {

bool is_named(const System& system, const std::string& pid, std::string_view program) {
  constexpr std::size_t kNameBytes = 15;  // The kernel keeps no more.
  const std::string stat = system.read_unrecorded("/proc/" + pid + "/stat").value();
  std::string_view rest = after(stat, "(");
  return consume(rest, program.substr(0, kNameBytes)) && consume(rest, ") ") &&
         !rest.starts_with('Z');
}

}  // namespace

Result<Value> ask_for(System& system, const std::string& question,
                      const std::function<Result<Value>()>& look) {
  const Answer answer = system.ask(question, [&] {
    const auto found = look();
    return found ? Answer::of(to_json_line(*found))
                 : Answer{Answer::Status::failed, found.error().message};
  });
  return answer ? parse_json(answer.text) : failure(answer.reason());
}

Result<Opening> ask_who(System& system, const std::string& question,
                        const std::function<Result<Opening>()>& look) {
  return ask_for(system, question,
                 [&] { return look().map([](const Opening& one) { return to_value(one); }); })
      .map(opening_in);
}

Answer output_of_tool(std::vector<std::string> command, double seconds) {
  const std::string name = command.front();
  command.front() = find_program(name);
  if (command.front().empty()) return {Answer::Status::absent, name + " is not installed"};
  const TaskOutcome outcome = run_task({std::move(command)}, seconds);
  if (outcome.succeeded()) return Answer::of(outcome.out);
  return {Answer::Status::failed, name + ": " + outcome.complaint()};
}

std::vector<std::string> pids_of(const System& system, std::string_view program) {
  std::vector<std::string> pids = system.list_unrecorded("/proc");
  std::erase_if(pids, [&](const std::string& pid) {
    return !is_digit(pid[0]) || !is_named(system, pid, program);
  });
  return pids;
}

bool sees_all_processes(const System& system) { return is_named(system, "2", "kthreadd"); }

}  // namespace strata
