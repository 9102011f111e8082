#include "gauge/muster.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "base/json.h"
#include "base/text.h"
#include "system/files.h"
#include "system/peer_link.h"

namespace strata {
namespace {

constexpr double kLaunchSeconds = 60;
constexpr std::size_t kMostAddresses = 4;

Result<Value> answer_in(const HostOutcome& outcome) {
  if (outcome.busy) return failure("it is busy with a job");
  auto answer = outcome.output.and_then(parse_json);
  if (answer && !(*answer)["error"].is_null())
    return failure(std::string((*answer)["error"].text()));
  return answer;
}

std::string argument_of(const Value& order) {
  return std::string(before(to_json_line(order), "\n"));
}

// An address that several nodes have, such as that of docker0, leads to none of them.
void keep_unique_addresses(std::vector<Attendee>& nodes) {
  std::map<std::string, int> owners;
  for (const Attendee& node : nodes) {
    for (const std::string& address : node.addresses) ++owners[address];
  }
  for (Attendee& node : nodes) {
    std::erase_if(node.addresses, [&](const std::string& one) { return owners[one] > 1; });
    node.addresses.resize(std::min(node.addresses.size(), kMostAddresses));
  }
}

}  // namespace

Result<Muster> muster(const Reach& reach, std::string_view verb, const Value& order) {
  Muster found{reach, std::string(verb)};
  found.reach.limits.seconds = kLaunchSeconds;
  std::map<std::string, Result<Value>> answers;
  const auto ran = run_on_nodes(found.reach, {found.verb, argument_of(order)},
                                [&](const auto& one) { answers[one.host] = answer_in(one); });
  if (!ran) return pass_on(ran);
  std::vector<std::string> names = reach.hosts;
  if (names.empty()) {
    for (const auto& [name, answer] : answers) names.push_back(name);
  }
  for (const std::string& name : names) {
    if (!answers.contains(name)) continue;
    const Result<Value>& answer = answers[name];
    if (!answer) {
      found.absent.push_back({name, answer.error().message});
      continue;
    }
    const std::string id((*answer)["id"].text());
    if (const auto twin = std::ranges::find(found.nodes, id, &Attendee::id);
        twin != found.nodes.end()) {
      found.absent.push_back({name, "it is the same machine as " + twin->name});
      continue;
    }
    found.nodes.push_back({name, id, (*answer)["addresses"].texts(), *answer});
    // Nodes with strata installed would start a launch earlier than the rest, and wait in vain.
    if ((*answer)["program"].text() != "strata" && reach.binary.empty())
      found.reach.binary = "/proc/self/exe";
  }
  keep_unique_addresses(found.nodes);
  found.reach.kube.selector.clear();
  found.patience_seconds = reach.via == "ssh" ? 20 : 45;
  return found;
}

Result<std::map<std::string, Result<Value>>> order_at_once(const Muster& muster,
                                                           const std::vector<std::string>& hosts,
                                                           Value order, double work_seconds) {
  // The program reaches each node through this one's link.
  const double patience = muster.patience_seconds + (static_cast<double>(hosts.size()) / 4);
  std::random_device random;
  order.add("password", fmt::format("{:08x}{:08x}", random(), random()));
  order.add("patience", patience);
  Reach reach = muster.reach;
  reach.hosts = hosts;
  reach.limits.at_once = hosts.size();
  reach.limits.seconds = (2 * patience) + work_seconds;
  allow_many_descriptors();
  std::map<std::string, Result<Value>> answers;
  for (const std::string& host : hosts) answers[host] = failure("it gave no answer");
  return run_on_nodes(reach, {muster.verb, argument_of(order)},
                      [&](const HostOutcome& one) { answers[one.host] = answer_in(one); })
      .map([&] { return std::move(answers); });
}

std::string own_id() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string boot = read_file("/proc/sys/kernel/random/boot_id").value_or("");
  return fmt::format("{:x}", std::hash<std::string>()(host.data() + boot));
}

int answer_order(std::string_view text, Result<Value> (*answer)(const Value& order)) {
  end_with_caller();
  const auto answered = parse_json(text).and_then(answer);
  Value reply = answered ? *answered : Value::Object{{"error", answered.error().message}};
  reply.add("id", own_id());
  reply.add("program", program_invocation_short_name);
  reply.add("addresses",
            Value::array_of(own_addresses(), [](const OwnAddress& one) { return one.address; }));
  return write_all(STDOUT_FILENO, to_json_line(reply)) ? 0 : 1;
}

}  // namespace strata
