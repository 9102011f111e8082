#include "launch/scheduler_shapes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "base/json.h"
#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "layers/scheduler/formats/pbs_listing.h"
#include "layers/scheduler/formats/workloads.h"

namespace strata {
namespace {

constexpr double kSecondsToAnswer = 10;

struct Offer {
  std::string node;
  std::string partition;
  Profile::Layout layout;
  int gpus = 0;
  std::optional<std::int64_t> mebibytes;
  std::string vendor;
  bool exact = false;
};

int count_in(std::string_view text, int most) {
  return std::clamp(parse_integer(trim(text)).value_or(0), 0, most);
}

// "gpu:a100:4(S:0-1),mps:400".
void read_gres(std::string_view gres, std::string_view type, Offer& offer) {
  while (!gres.empty()) {
    const std::string_view entry = consume_while(gres, [](char c) { return c != ',' && c != '('; });
    const std::string_view sockets = gres.starts_with("(S:") ? before(gres.substr(3), ")") : "";
    if (gres.starts_with('(')) gres = after(gres, ")");
    consume(gres, ",");
    const auto parts = split(entry, ':');
    if (parts[0] != "gpu" ||
        (!type.empty() && (parts.size() < 3 || lower(parts[1]) != lower(type))))
      continue;
    const int count = count_in(parts.back(), 64);
    const std::set<int> listed = expand_ranges(sockets);
    const std::vector<int> near(listed.begin(), listed.end());
    for (int i = 0; i < count && !near.empty() && near.back() < offer.layout.sockets; ++i)
      offer.layout.gpu_sockets.push_back(
          near[static_cast<std::size_t>(i * std::ssize(near) / count)]);
    offer.gpus += count;
    if (parts.size() > 2 && starts_with_any(lower(parts[1]), {"mi1", "mi2", "mi3", "amd"}))
      offer.vendor = "amd";
  }
}

// Only a plain list of features is judged here; Slurm judges the rest when the job is submitted.
bool has_features(std::string_view features, std::string_view constraint) {
  if (constraint.empty() || constraint.find_first_of("|*![(") != std::string_view::npos)
    return true;
  const std::string wanted = replace_all(constraint, "&", ",");
  return std::ranges::all_of(split(wanted, ','), [&](auto one) {
    return std::ranges::count(split(features, ','), one) > 0;
  });
}

std::vector<std::string> sinfo_command(const Description& job) {
  std::vector<std::string> command = {"sinfo", "--noheader", "--Node",
                                      "--format=%N|%P|%X|%Y|%Z|%m|%G|%f"};
  if (!job.partition.empty()) command.push_back("--partition=" + job.partition);
  if (!job.nodelist.empty()) command.push_back("--nodes=" + job.nodelist);
  return command;
}

std::vector<Offer> slurm_offers(std::string_view listing, const Description& job,
                                std::vector<std::string>& notes) {
  std::vector<Offer> offers;
  for (const std::string_view line : split(listing, '\n')) {
    const auto fields = split(line, '|');
    if (fields.size() != 8 || !has_features(trim(fields[7]), job.constraint)) continue;
    Offer offer{std::string(fields[0]),
                std::string(fields[1]),
                {count_in(fields[2], 4096), count_in(fields[3], 512), count_in(fields[4], 8)}};
    // A node that is configured by its CPUs alone has as many sockets, and a megabyte of memory.
    offer.exact = offer.layout.cores_per_socket > 1;
    if (!offer.exact) offer.layout = {1, offer.layout.sockets, offer.layout.threads_per_core};
    if (const auto memory = parse_integer(fields[5]); memory > 1) offer.mebibytes = memory;
    read_gres(fields[6], job.gpu_type, offer);
    offers.push_back(std::move(offer));
  }
  const auto fits = [&](const Offer& offer) { return offer.gpus >= job.gpus_per_node.value_or(1); };
  const auto is_default = [](const Offer& offer) { return offer.partition.ends_with('*'); };
  if (!job.partition.empty()) return offers;
  if (std::ranges::any_of(offers, [&](const Offer& one) { return is_default(one) && fits(one); })) {
    std::erase_if(offers, std::not_fn(is_default));
  } else if (const auto other = std::ranges::find_if(offers, fits); other != offers.end()) {
    notes.push_back(fmt::format(
        "the default partition has no such node; you may need --partition {}", other->partition));
  }
  return offers;
}

std::vector<Offer> pbs_offers(std::string_view listing) {
  // A host that is split into vnodes lists each of them.
  std::map<std::string, Offer> hosts;
  for (PbsRecord node : parse_pbs_listing(listing)) {
    auto& fields = node.fields;
    const std::string host = fields.contains("resources_available.host")
                                 ? fields["resources_available.host"]
                                 : node.name;
    Offer& offer = hosts.emplace(host, Offer{.node = host, .layout = {1}}).first->second;
    offer.layout.cores_per_socket +=
        count_in(fields["resources_available.ncpus"] + fields["np"], 4096);
    offer.gpus += count_in(fields["resources_available.ngpus"] + fields["gpus"], 64);
  }
  std::vector<Offer> offers;
  offers.reserve(hosts.size());
  for (auto& host : hosts) offers.push_back(std::move(host.second));
  return offers;
}

// A pool may have scaled to nothing, so nodes that do not fit prove nothing.
std::vector<Offer> kubernetes_offers(std::string_view listing, const Description& job) {
  std::vector<Offer> offers;
  const Value nodes = parse_json(listing).value_or(Value());
  for (const Value& node : nodes["items"].items()) {
    Offer offer{.node = std::string(node["metadata"]["name"].text())};
    for (const auto& [name, amount] : node["status"]["allocatable"].members()) {
      const std::string_view text = amount.text();
      if (name == "cpu")
        offer.layout = {1, text.ends_with('m') ? count_in(before(text, "m"), 4096000) / 1000
                                               : count_in(text, 4096)};
      if (!(is_one_of(name, {"nvidia.com/gpu", "amd.com/gpu"}) ||
            name.starts_with("nvidia.com/gpu-pod-")) ||
          count_in(text, 64) == 0)
        continue;
      offer.gpus = count_in(text, 64);
      offer.vendor = before(name, ".");
    }
    if (offer.gpus >= std::max(job.gpus_per_node.value_or(1), 1))
      offers.push_back(std::move(offer));
  }
  return offers;
}

std::vector<NodeShape> shapes_of(std::vector<Offer> offers, const Description& job,
                                 const std::string& source) {
  const auto excluded = expand_hostlist(job.exclude).value_or(std::vector<std::string>{});
  std::set<std::string> seen(excluded.begin(), excluded.end());
  std::erase_if(offers, [&](const Offer& offer) { return !seen.insert(offer.node).second; });
  if (offers.empty()) return {};
  const int enough =
      std::min(job.gpus_per_node.value_or(1), std::ranges::max(offers, {}, &Offer::gpus).gpus);
  std::erase_if(offers, [&](const Offer& offer) { return offer.gpus < enough; });
  const auto size = [](const Offer& one) {
    const Profile::Layout& layout = one.layout;
    return std::tuple(layout.sockets * layout.cores_per_socket * layout.threads_per_core, one.gpus,
                      layout.sockets, layout.threads_per_core, layout.gpu_sockets);
  };
  std::ranges::sort(offers, {}, size);
  const bool alike = size(offers.front()) == size(offers.back());
  const auto most_memory = std::ranges::max(offers, {}, &Offer::mebibytes).mebibytes;
  std::vector<NodeShape> shapes;
  for (const Offer& offer : offers) {
    if (&offer != offers.data() && size(offer) == size(*(&offer - 1))) continue;
    NodeShape& shape = shapes.emplace_back(even_shape(offer.layout, offer.gpus));
    shape.source = source;
    shape.exact = alike && offer.exact;
    shape.vendor = offer.vendor;
    shape.mebibytes = most_memory;
    if (job.scheduler != "kubernetes") shape.nodes = static_cast<int>(offers.size());
  }
  return shapes;
}

}  // namespace

std::vector<NodeShape> ask_for_shapes(const Description& job, const KubeOptions& kube,
                                      std::vector<std::string>& notes) {
  if (job.scheduler == "ssh") return {};
  std::vector<std::string> command = {"pbsnodes", "-a"};
  if (job.scheduler == "slurm") command = sinfo_command(job);
  if (job.scheduler == "kubernetes") {
    if (!kube.is_configured()) return {};
    command = kube.command({"get", "nodes", "--output=json", "--request-timeout=5s"});
    if (contains(job.constraint, "=")) command.push_back("--selector=" + job.constraint);
  }
  if (find_program(command[0]).empty()) return {};
  const TaskOutcome answer = run_task({.command = command}, kSecondsToAnswer);
  if (!answer.succeeded()) {
    notes.push_back(
        fmt::format("{} did not give the nodes' shape: {}", command[0], answer.complaint()));
    return {};
  }
  if (job.scheduler == "pbs") return shapes_of(pbs_offers(answer.out), job, "PBS");
  if (job.scheduler == "kubernetes")
    return shapes_of(kubernetes_offers(answer.out, job), job, "the cluster");
  auto shapes = shapes_of(slurm_offers(answer.out, job, notes), job,
                          job.partition.empty() ? "Slurm" : "Slurm's partition " + job.partition);
  if (shapes.empty()) notes.emplace_back("sinfo lists no node of this partition and constraint");
  return shapes;
}

Result<std::vector<std::string>> free_nodes(const Job& job, const KubeOptions& kube) {
  Description said = job.said;
  said.gpus_per_node = job.gpus();
  if (!is_one_of(said.scheduler, {"slurm", "kubernetes"})) return failure("name the nodes with -w");
  std::vector<std::string> labels = label_terms(job.platform.node_selector);
  if (contains(said.constraint, "=")) labels.push_back(said.constraint);
  std::vector<std::string> command = sinfo_command(said);
  // A drained node is idle too, so the state is read from each line.
  command[3] += "|%t";
  if (said.scheduler == "kubernetes")
    command =
        kube.command({"get", "nodes", "--output=json", "--field-selector=spec.unschedulable=false",
                      "--selector=" + join(labels, ",")});
  const TaskOutcome answer = said.scheduler == "slurm" || kube.is_configured()
                                 ? run_task({.command = command}, kSecondsToAnswer * 3)
                                 : TaskOutcome{1, "", "it has no credentials"};
  if (!answer.succeeded())
    return failure(fmt::format("{} does not list the nodes: {}; name them with -w", command[0],
                               answer.complaint()),
                   Error::Kind::system);
  std::string idle;
  for (const std::string_view line : split(answer.out, '\n')) {
    if (line.ends_with("|idle") || line.ends_with("|idle~"))
      idle.append(line.substr(0, line.rfind('|'))).append("\n");
  }
  std::vector<std::string> notes;
  std::set<std::string> nodes;
  for (const Offer& offer : said.scheduler == "slurm" ? slurm_offers(idle, said, notes)
                                                      : kubernetes_offers(answer.out, said)) {
    if (offer.gpus >= job.gpus()) nodes.insert(offer.node);
  }
  for (const std::string& host : expand_hostlist(said.exclude).value_or(std::vector<std::string>{}))
    nodes.erase(host);
  return expand_hostlist(compress_hostlist(nodes)).value_or(std::vector<std::string>{});
}

std::string scheduler_here() {
  if (!find_program("sbatch").empty()) return "slurm";
  return find_program("qsub").empty() ? "" : "pbs";
}

}  // namespace strata
