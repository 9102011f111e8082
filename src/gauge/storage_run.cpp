#include "gauge/storage_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "gauge/storage_node.h"
#include "system/files.h"
#include "system/kernel_files.h"

namespace strata {
namespace {

constexpr double kUsualBytes = 16.0 * (1U << 30U);
constexpr double kLeastBytes = 64.0 * (1U << 20U);
constexpr double kMostOfFree = 0.9;

bool is_local_type(std::string_view type) {
  return is_one_of(
      type, {"ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "zfs", "overlay", "tmpfs", "ramfs"});
}

// What each node may write. Nodes without room are moved to `skipped`.
std::int64_t share_out_space(const StorageBench& bench, std::vector<Attendee>& nodes,
                             std::vector<Skipped>& skipped) {
  std::map<std::string, double> sharers;
  const auto file_system = [](const Attendee& node) {
    const std::string type(node.facts["type"].text());
    return is_local_type(type) ? " " + node.name : type;
  };
  for (const Attendee& node : nodes) ++sharers[file_system(node)];
  double bytes = bench.bytes ? static_cast<double>(*bench.bytes) : kUsualBytes;
  std::erase_if(nodes, [&](const Attendee& node) {
    const auto free = node.facts["free"].number();
    if (!free) return false;
    const double count = sharers[file_system(node)];
    const double wanted = count * (bench.bytes ? bytes : kLeastBytes);
    if (wanted > *free * kMostOfFree) {
      skipped.push_back(
          {node.name, fmt::format("{} has {} free, and the test needs {} and a tenth "
                                  "to spare; give a smaller --size",
                                  bench.folder, format_bytes(*free), format_bytes(wanted))});
      return true;
    }
    if (!bench.bytes) bytes = std::clamp(*free / 4 / count, kLeastBytes, bytes);
    return false;
  });
  return static_cast<std::int64_t>(bytes);
}

Value with_load(Value order, const StorageBench& bench, std::int64_t bytes) {
  order.add("bytes", bytes);
  order.add("streams", bench.streams);
  order.add("seconds", bench.seconds);
  return order;
}

Result<StorageTrial> measure_here(const StorageBench& bench) {
  const Value order = Value::Object{{"folder", bench.folder}};
  const auto named = [&](const Error& error) {
    return error.message == "interrupted" ? error
                                          : Error{error.kind, bench.folder + ": " + error.message};
  };
  const auto facts = serve_storage_order(order).map_error(named);
  if (!facts) return pass_on(facts);
  KernelFiles files(bench.root);
  std::vector<Attendee> nodes = {
      {std::string(files.read_once("/proc/sys/kernel/hostname").value_or("localhost")),
       "",
       {},
       *facts}};
  StorageTrial trial;
  const std::int64_t bytes = share_out_space(bench, nodes, trial.skipped);
  if (nodes.empty()) return failure(trial.skipped.front().why);
  const auto measured = serve_storage_order(with_load(order, bench, bytes)).map_error(named);
  if (!measured && measured.error().message == "interrupted") return pass_on(measured);
  if (measured) {
    trial.nodes.push_back({nodes[0].name, std::string((*facts)["type"].text()), *measured});
  } else {
    trial.skipped.push_back({nodes[0].name, measured.error().message});
  }
  return trial;
}

// Clients of a busy server get uneven shares, so a node that lags gets a turn without the rest.
Result<void> measure_laggards(const Muster& present, const Value& order, double seconds,
                              StorageTrial& trial) {
  std::vector<std::string> hosts;
  for (const StorageTrial::Node& node : trial.nodes) {
    if (lags(trial, node)) hosts.push_back(node.name);
  }
  if (hosts.empty()) return {};
  return order_at_once(present, hosts, order, seconds).map([&](const auto& answers) {
    for (StorageTrial::Node& node : trial.nodes) {
      if (const auto found = answers.find(node.name); found != answers.end() && found->second) {
        node.again = *found->second;
      } else if (found != answers.end()) {
        trial.skipped.push_back(
            {node.name, "it lagged, and a second try failed: " + found->second.error().message});
      }
    }
  });
}

}  // namespace

bool StorageTrial::Node::is_local() const { return is_local_type(file_system); }

Result<StorageTrial> measure_storage(const StorageBench& bench) {
  if (bench.reach.via.empty()) return measure_here(bench);
  Reach reach = bench.reach;
  const bool is_claim = bench.folder.starts_with("pvc:");
  const std::string folder = is_claim ? std::string(kClaimFolder) : absolute_path(bench.folder);
  reach.in_image = reach.via == "kubectl";
  if (reach.in_image) reach.shared_folder = is_claim ? bench.folder : folder;
  Value order = Value::Object{{"folder", folder}};
  auto present = muster(reach, kStorageNode, order);
  if (!present) return pass_on(present);
  StorageTrial trial{.skipped = present->absent};
  const Value alone =
      with_load(order, bench, share_out_space(bench, present->nodes, trial.skipped));
  if (present->nodes.empty()) return trial;
  order = alone;
  if (present->nodes.size() > 1) {
    order.add("leader", present->nodes[0].id);
    order.add("addresses", Value::array_of(present->nodes[0].addresses));
    order.add("others", present->nodes.size() - 1);
    order.add("port", bench.port);
  }
  std::vector<std::string> hosts;
  for (const Attendee& node : present->nodes) hosts.push_back(node.name);
  const double seconds = storage_work_seconds(bench.seconds);
  const auto answers = order_at_once(*present, hosts, order, seconds);
  if (!answers) return pass_on(answers);
  for (const Attendee& node : present->nodes) {
    const Result<Value>& answer = answers->at(node.name);
    if (!answer) {
      trial.skipped.push_back({node.name, answer.error().message});
      continue;
    }
    trial.nodes.push_back({node.name, std::string(node.facts["type"].text()), *answer});
    if (hosts.size() > 1 && !trial.nodes.back().was_together())
      trial.skipped.push_back(
          {node.name, fmt::format("it did not run in step with the others, who meet at {} on TCP "
                                  "port {}, so it is in no sum",
                                  hosts[0], bench.port)});
  }
  return measure_laggards(*present, alone, seconds, trial).map([&] { return std::move(trial); });
}

std::optional<double> parse_data_rate(std::string_view text) {
  const auto number = consume_number(text);
  text = trim(text);
  const std::size_t power = text.empty() ? 0 : std::string_view("kmgt").find(to_lower(text[0])) + 1;
  if (!(number > 0) || power == 0) return std::nullopt;
  text.remove_prefix(1);
  const double rate = *number * std::pow(consume(text, "i") ? 1024 : 1000, power);
  if (rate > 1e15) return std::nullopt;
  if (is_one_of(text, {"", "B", "B/s", "Bps"})) return rate;
  return is_one_of(text, {"b/s", "bps", "bit/s"}) ? std::optional(rate / 8) : std::nullopt;
}

}  // namespace strata
