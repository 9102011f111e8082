#include "remote/remote.h"

#include <fmt/core.h>

#include "base/base64.h"
#include "base/text.h"
#include "remote/payload.h"
#include "system/files.h"

namespace strata {
namespace {

constexpr std::string_view kBegin = "#strata-begin";
constexpr std::string_view kEnd = "#strata-end";

}  // namespace

std::vector<std::string> KubeOptions::command(const std::vector<std::string>& arguments) const {
  std::vector<std::string> words = {"kubectl"};
  for (const auto& [flag, value] : {std::pair{"--namespace=", name_space},
                                    {"--context=", context},
                                    {"--kubeconfig=", kubeconfig}}) {
    if (!value.empty()) words.push_back(flag + value);
  }
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

bool KubeOptions::is_configured() const {
  const bool in_pod = !environment_variable("KUBERNETES_SERVICE_HOST").empty();
  return !find_program("kubectl").empty() &&
         (in_pod || run_task({.command = command({"config", "view", "--minify"})}, 10).succeeded());
}

std::string framed_call(std::string_view program, const std::vector<std::string>& arguments) {
  std::string call(program);
  for (const std::string& argument : arguments) call += " " + shell_quoted(argument);
  return fmt::format("echo '{}'; {} </dev/null | base64; echo '{}'", kBegin, call, kEnd);
}

Result<std::string> unframe(const TaskOutcome& outcome) {
  const std::string_view framed = after(outcome.out, kBegin);
  if (!contains(framed, kEnd)) return failure(outcome.complaint());
  // A pod's log has standard error among the lines, and no message is one word of base64.
  std::string code;
  TaskOutcome rest{.status = 1, .err = outcome.err};
  for (const std::string_view line : split(before(framed, kEnd), '\n'))
    (contains(line, " ") ? rest.err : code).append(line).append("\n");
  std::string output = from_base64(code);
  if (!output.empty()) return output;
  return failure("strata does not run there: " + rest.complaint() + advice_on_binary(rest.err));
}

std::string advice_on_binary(std::string_view said) {
  return contains_any(said, {"shared librar", "GLIBC", "format error", "Syntax error"})
             ? "; bring the portable one for its architecture with --binary"
             : "";
}

Result<std::string> binary_to_bring(const Reach& reach) {
  const std::string path = reach.binary.empty() ? "/proc/self/exe" : reach.binary;
  constexpr std::size_t kLargest = std::size_t{512} << 20U;
  return read_named_file(path, kLargest);
}

Result<void> run_on_nodes(const Reach& reach, const std::vector<std::string>& arguments,
                          const HostVisitor& visit) {
  if (find_program(reach.via).empty())
    return failure(fmt::format("--via {0} needs {0}, which is not on PATH", reach.via));
  return reach.via == "kubectl" ? run_in_pods(reach, arguments, visit)
                                : run_through_shells(reach, arguments, visit);
}

}  // namespace strata
