#include "gauge/network_node.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/json.h"
#include "base/statistics.h"
#include "base/text.h"
#include "gauge/muster.h"
#include "gauge/network_tools.h"
#include "system/kernel_files.h"
#include "system/peer_link.h"

// The order has the addresses of its "nodes" by id, and "bouts" as [id, id, port, port, ...]. A
// port is "mlx5_0:1", or for TCP an address. Each node takes its bouts in the order given, so none
// waits for another that waits for it. Only readiness and results cross a link, never a command.
namespace strata {
namespace {

using Object = Value::Object;

// One node's half of the measurements on a rail. The other runs the same steps.
class Sparring {
 public:
  Sparring(const Value& order, const Value& ports, PeerLink& link, bool is_first)
      : order_(order), ports_(ports), link_(link), is_first_(is_first) {}

  Value measure(const std::string& own, const std::string& other) {
    const bool is_tcp = !contains(own, ":");
    ToolCall call{.tool = is_tcp ? "iperf3" : "ib_write_bw",
                  .device = own,
                  .seconds = order_["seconds"].integer().value_or(1),
                  .port = static_cast<std::uint16_t>(order_["port"].integer().value_or(0) + 1),
                  .server = is_tcp ? other : link_.far_address()};
    for (const Value& port : ports_.items()) {
      if (port["name"].text() == own) call.gid_index = port["gid_index"].integer();
    }
    Value result = Object{};
    if (!step(call, is_first_, "out", result) || !step(call, !is_first_, "back", result))
      return result;
    call.tool = "ib_write_lat";
    if (is_tcp) {
      result.add("latency", echo_latency());
    } else {
      step(call, is_first_, "latency", result);
    }
    return result;
  }

 private:
  static double limit_of(const ToolCall& call) {
    return static_cast<double>(call.seconds) + kToolGraceSeconds;
  }

  std::set<int> cpus_near(const ToolCall& call) const {
    KernelFiles files{std::string(order_["root"].text())};
    const std::string path =
        fmt::format("/sys/class/infiniband/{}/device/local_cpulist", before(call.device, ":"));
    return expand_ranges(files.read_once(path).value_or(""));
  }

  Value exchange(const Value& own, double seconds) {
    link_.send(std::string(before(to_json_line(own), "\n")));
    return parse_json(link_.receive(seconds).value_or("")).value_or(Object{{"gone", true}});
  }

  static Value said_by(const RunningTool& tool) {
    const std::string output = tool.output();
    return Object{{"said", complaint_in(output)},
                  {"broken", static_cast<int>(shows_broken_path(output))}};
  }

  // Each gives what the client and the server have to say.
  std::pair<Value, Value> serve(ToolCall call) {
    call.server.clear();
    if (is_port_taken(call.port)) {
      const Value own = Object{{"said", fmt::format("port {} is in use; see --port", call.port)}};
      return {exchange(own, kToolGraceSeconds), own};
    }
    RunningTool tool(command_of(call), cpus_near(call));
    const double deadline = steady_seconds() + (kToolGraceSeconds / 2);
    while (!is_port_taken(call.port)) {
      if (tool.ends_within(0) || steady_seconds() > deadline)
        return {exchange(said_by(tool), kToolGraceSeconds), said_by(tool)};
    }
    exchange(Object{{"ready", true}}, kToolGraceSeconds);
    const Value client = exchange(Object{}, 2 * limit_of(call));
    tool.ends_within(client["figure"].is_null() ? 0.2 : 2);
    const Value own = said_by(tool);
    exchange(own, kToolGraceSeconds);
    return {client, own};
  }

  std::pair<Value, Value> call_server(const ToolCall& call) {
    if (const Value server = exchange(Object{}, kToolGraceSeconds); server["ready"].is_null())
      return {Value(), server};
    RunningTool tool(command_of(call), cpus_near(call));
    const bool has_ended = tool.ends_within(limit_of(call));
    Value own = said_by(tool);
    own.add("figure", figure_in(call.tool, tool.output()));
    if (!has_ended) own.at("said") = "it did not end in time";
    exchange(own, kToolGraceSeconds);
    return {own, exchange(Object{}, kToolGraceSeconds)};
  }

  bool step(const ToolCall& call, bool is_client, const char* key, Value& result) {
    const auto [client, server] = is_client ? call_server(call) : serve(call);
    if (!client["figure"].is_null()) {
      result.add(key, client["figure"]);
      return true;
    }
    const bool is_gone = !client["gone"].is_null() || !server["gone"].is_null();
    result.add("tool", call.tool);
    result.add("own", is_gone ? "its partner went away" : (is_client ? client : server)["said"]);
    result.add("other", (is_client ? server : client)["said"]);
    if (!is_gone && (client["broken"].integer() == 1 || server["broken"].integer() == 1))
      result.add("broken", true);
    return false;
  }

  // Half the median round trip.
  std::optional<double> echo_latency() {
    std::vector<double> trips;
    while (trips.size() < 200) {
      const double start = steady_seconds();
      if ((is_first_ && !link_.send("")) || !link_.receive(kToolGraceSeconds)) return std::nullopt;
      trips.push_back(steady_seconds() - start);
      if (!is_first_) link_.send("");
    }
    return median(trips) / 2;
  }

  const Value& order_;
  const Value& ports_;
  PeerLink& link_;
  bool is_first_;
};

Appointment appointment_in(const Value& order, const std::string& own) {
  Appointment appointment{.port = static_cast<std::uint16_t>(order["port"].integer().value_or(0)),
                          .password = std::string(order["password"].text()),
                          .own_name = own,
                          .seconds = order["patience"].number().value_or(0)};
  for (const Value& bout : order["bouts"].items()) {
    const std::vector<std::string> words = bout.texts();
    if (words.at(0) == own) ++appointment.callers;
    if (words.at(1) == own) appointment.to_call[words[0]] = order["nodes"][words[0]].texts();
  }
  return appointment;
}

}  // namespace

Result<Value> serve_network_order(const Value& order) {
  Value facts = describe_network(std::string(order["root"].text()));
  if (order["bouts"].is_null()) return facts;
  const std::string own = own_id();
  auto links = meet(appointment_in(order, own));
  if (!links) return failure(links.error().message + "; see --port");
  Value results = Object{};
  for (const Value& bout : order["bouts"].items()) {
    const std::vector<std::string> words = bout.texts();
    const std::size_t side = words[0] == own ? 0 : 1;
    const auto link = words[side] == own ? links->find(words[1 - side]) : links->end();
    // The partner may be in an earlier bout still.
    if (link == links->end() || !link->second.send("") ||
        !link->second.receive(order["limit"].number().value_or(0)))
      continue;
    Sparring sparring(order, facts["ports"], link->second, side == 0);
    for (std::size_t at = 2; at + 1 < words.size(); at += 2)
      results.at(link->first).append(sparring.measure(words[at + side], words[at + 1 - side]));
  }
  return Object{{"results", std::move(results)}};
}

}  // namespace strata
