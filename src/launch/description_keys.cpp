#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hostlist.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "launch/description.h"
#include "layers/scheduler/formats/shell_lexer.h"

namespace strata {
namespace {

using D = Description;
using Kind = DescriptionKey::Kind;

Result<void> takes(std::string_view what, std::string_view value) {
  return failure(fmt::format("takes {}, not \"{}\"", what, clip(value, 80)));
}

void store(std::string& field, const std::string& value) { field = value; }
void store(D::Lines& field, const std::string& value) { field.push_back(value); }

template <auto Member, int Least, int Most>
Result<void> number(D& job, const std::string& value) {
  job.*Member = parse_integer(value);
  if (job.*Member >= Least && job.*Member <= Most) return {};
  return takes(fmt::format("a whole number from {} to {}", Least, Most), value);
}

template <auto Member>
Result<void> flag(D& job, const std::string& value) {
  job.*Member = is_one_of(lower(value), {"true", "yes", "on"});
  if (*(job.*Member) || is_one_of(lower(value), {"false", "no", "off"})) return {};
  return takes("true or false", value);
}

Result<void> choose(std::string& field, const std::string& value, std::string_view choices) {
  field = lower(value);
  if (std::ranges::count(split(choices, '|'), field) > 0) return {};
  return takes(replace_all(choices, "|", ", "), value);
}

template <typename Field>
Result<void> spelt_with(Field& field, const std::string& value, std::string_view marks) {
  store(field, value);
  const auto allowed = [&](char c) { return is_alnum(c) || contains(marks, {&c, 1}); };
  if (!value.empty() && value[0] != '-' && std::ranges::all_of(value, allowed)) return {};
  return takes(fmt::format("letters, digits and {}", marks), value);
}

template <auto Member>
Result<void> name(D& job, const std::string& value) {
  return spelt_with(job.*Member, value, "-_.,+@:/");
}

template <auto Member>
Result<void> line(D& job, const std::string& value) {
  store(job.*Member, value);
  const auto control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  if (!value.empty() && std::ranges::none_of(value, control)) return {};
  return takes("one line of text", value);
}

Result<void> set_scheduler(D& job, const std::string& value) {
  return choose(job.scheduler, value == "k8s" ? "kubernetes" : value, "slurm|pbs|kubernetes");
}

Result<void> set_time(D& job, const std::string& value) {
  job.seconds = parse_time_limit(value);
  return job.seconds ? Result<void>{}
                     : takes("a time such as 2h, 90m, 1:30:00 or 2-12:00:00", value);
}

Result<void> set_memory(D& job, const std::string& value) {
  job.mebibytes = parse_mebibytes(value);
  return job.mebibytes ? Result<void>{} : takes("a size such as 64G or 500M", value);
}

template <auto Member>
Result<void> hosts(D& job, const std::string& value) {
  const auto all = expand_hostlist(job.*Member + "," + value);
  if (!all) {
    return takes(
        all.error().kind == Error::Kind::limit
            ? fmt::format("a hostlist within the limit of {} hosts, of 255 characters each",
                          limits::kHosts)
            : "a hostlist such as gpu[03,07]",
        value);
  }
  if (std::ranges::any_of(*all, [](const std::string& host) { return host.starts_with('-'); }))
    return takes("host names", value);
  return spelt_with(job.*Member, compress_hostlist({all->begin(), all->end()}), "-_.,[]");
}

Result<void> set_variable(D& job, const std::string& value) {
  std::string_view rest = value;
  const std::string_view variable = consume_while(rest, is_name_char);
  if (variable.empty() || is_digit(variable[0]) || !rest.starts_with('='))
    return takes("NAME=VALUE", value);
  std::erase_if(job.environment,
                [&](const std::string& old) { return before(old, "=") == variable; });
  job.environment.push_back(value);
  return {};
}

// Every container runtime splits a mount at commas and colons.
Result<void> set_mount(D& job, const std::string& value) {
  const bool read_only = value.ends_with(":ro");
  const std::string paths = value.substr(0, value.size() - (read_only ? 3 : 0));
  const std::string both = contains(paths, ":") ? paths : paths + ":" + paths;
  if (std::ranges::count(both, ':') != 1 || contains(both, ",") ||
      starts_with_any(both, {":", "~", "$"}) || !after(both, ":").starts_with('/'))
    return takes("/PATH or SOURCE:/PATH, with :ro for read-only, and without ~ or variables",
                 value);
  return line<&D::mounts>(job, both + (read_only ? ":ro" : ""));
}

Result<void> set_module(D& job, const std::string& value) {
  for (const std::string_view word : split_words(value)) {
    if (auto stored = name<&D::modules>(job, std::string(word)); !stored) return stored;
  }
  return {};
}

// clang-format off
constexpr std::array<DescriptionKey, 37> kKeys = {{
  {"for", "slurm|pbs|kubernetes", "The scheduler", Kind::one, set_scheduler},
  {"name", "NAME", "The job's name (after its command)", Kind::one,
   [](D& job, const std::string& value) { return spelt_with(job.name, value, "-_.+"); }},
  {"preset", "torchrun|jax|mpi|relion|plain", "How the ranks are started (plain)", Kind::one,
   [](D& job, const std::string& value) { return choose(job.preset, value, "torchrun|jax|mpi|relion|plain"); }},
  {"nodes", "N", "How many nodes (1)", Kind::one, number<&D::nodes, 1, 20000>},
  {"gpus-per-node", "N", "0 for CPUs alone (all those of a described node, or else 1)", Kind::one,
   number<&D::gpus_per_node, 0, 64>},
  {"ranks-per-gpu", "N", "Ranks on each GPU (1)", Kind::one, number<&D::ranks_per_gpu, 1, 1024>},
  {"ranks-per-node", "N", "Ranks on each node, RELION's leader apart", Kind::one,
   number<&D::ranks_per_node, 1, 4096>},
  {"threads", "N", "Threads of each rank (its share of the cores)", Kind::one, number<&D::threads, 1, 4096>},
  {"mps", "", "Run CUDA MPS on every node", Kind::flag, flag<&D::mps>},
  {"record", "", "Run the command under `strata record`", Kind::flag, flag<&D::record>},
  {"gpu-type", "NAME", "Slurm's name for the card, such as a100", Kind::one,
   [](D& job, const std::string& value) { return spelt_with(job.gpu_type, value, "-_."); }},
  {"vendor", "nvidia|amd", "Whose GPUs (as the node's shape says, or else nvidia)", Kind::one,
   [](D& job, const std::string& value) { return choose(job.vendor, value, "nvidia|amd"); }},
  {"profile", "NAME|FILE", "The kind of node or platform, such as gke-a4", Kind::one, line<&D::profile>},
  {"from", "PATH", "A capture or hwloc file of a node", Kind::many, line<&D::from>},
  {"time", "TIME", "The time limit, such as 2h or 1-12:00:00", Kind::one, set_time},
  {"mem", "SIZE", "Memory on each node, such as 200G", Kind::one, set_memory},
  {"account", "NAME", "The account to charge", Kind::one, name<&D::account>},
  {"partition", "NAME", "Slurm's partition, or PBS's queue", Kind::one, name<&D::partition>},
  {"queue", "NAME", "PBS's queue, or Kueue's", Kind::one, name<&D::queue>},
  {"qos", "NAME", "Slurm's QOS, or a Kubernetes priority class", Kind::one, name<&D::qos>},
  {"constraint", "TEXT", "Slurm's features, or KEY=VALUE,... for PBS and Kubernetes", Kind::one,
   [](D& job, const std::string& value) { return spelt_with(job.constraint, value, "-_.,+:/=&|*![]()"); }},
  {"exclude", "HOSTLIST", "Nodes to keep away from", Kind::many, hosts<&D::exclude>},
  {"nodelist", "HOSTLIST", "The very nodes to run on", Kind::many, hosts<&D::nodelist>},
  {"directive", "TEXT", "One more directive, as in --directive=--requeue", Kind::many, line<&D::directives>},
  {"module", "NAME", "A module to load", Kind::many, set_module},
  {"setup", "LINE", "Shell code to run first, as it is", Kind::many,
   [](D& job, const std::string& value) -> Result<void> { job.setup.push_back(value); return {}; }},
  {"env", "NAME=VALUE", "A variable for every rank", Kind::many, set_variable},
  {"mpi", "openmpi|intel|mpich", "The MPI library (openmpi)", Kind::one,
   [](D& job, const std::string& value) { return choose(job.mpi, value, "openmpi|intel|mpich"); }},
  {"image", "IMAGE", "The container to run in", Kind::one, line<&D::image>},
  {"container", "apptainer|docker|pyxis", "What runs the image under Slurm or PBS (apptainer)", Kind::one,
   [](D& job, const std::string& value) { return choose(job.container, value, "apptainer|docker|pyxis"); }},
  {"mount", "SOURCE:/PATH", "A folder, or a Kubernetes volume claim, for the container", Kind::many, set_mount},
  {"scratch", "DIR", "RELION's folder on each node's own disk", Kind::one, line<&D::scratch>},
  {"workload", "job|deployment", "What to make on Kubernetes (job)", Kind::one,
   [](D& job, const std::string& value) { return choose(job.workload, value, "job|deployment"); }},
  {"replicas", "N", "The pods of a Deployment (1)", Kind::one, number<&D::replicas, 1, 20000>},
  {"namespace", "NAME", "As in kubectl", Kind::one,
   [](D& job, const std::string& value) { return spelt_with(job.name_space, value, "-"); }},
  {"flex-start", "", "Wait for GKE's flex-start nodes", Kind::flag, flag<&D::flex_start>},
  {"grant", "USER", "Add the RoleBinding that lets USER use the platform's GPUs", Kind::many, line<&D::grants>},
}};
// clang-format on

}  // namespace

std::span<const DescriptionKey> description_keys() { return kKeys; }

}  // namespace strata
