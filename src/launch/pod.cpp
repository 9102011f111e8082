#include "launch/pod.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/quantities.h"
#include "base/text.h"
#include "base/yaml_writer.h"
#include "launch/writers.h"

namespace strata {
namespace {

using Object = Value::Object;
using Array = Value::Array;

Value flow(Value value) {
  value.style = Value::Style::flow;
  return value;
}

// The kubelet replaces $(NAME) in a command or a variable, and $$ with $. What is in brackets with
// a space is no name, and it passes that on whole.
std::string literal(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::size_t end = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    const bool passes = end != std::string_view::npos && contains(text.substr(0, end), " ");
    if (!passes && starts_with_any(text, {"$(", "$$"})) escaped += '$';
    const std::size_t taken = passes ? end + 1 : 1;
    escaped += text.substr(0, taken);
    text.remove_prefix(taken);
  }
  return escaped;
}

Value resources(const Job& job) {
  const Description& said = job.said;
  Value requests;
  Value limits;
  if (job.gpus() > 0) {
    const std::string& name = job.platform.gpu_resource;
    limits.add(name.empty() ? said.vendor + ".com/gpu" : name, job.gpus());
    requests = limits;
  }
  if (said.threads) requests.add("cpu", job.plan.threads * job.plan.ranks_on_first_node());
  for (Value* amounts : {&requests, &limits}) {
    if (said.mebibytes > 0) amounts->add("memory", memory_size(*said.mebibytes, "Gi", "Mi"));
  }
  Value both = Object{};
  if (!requests.is_null()) both.add("requests", requests);
  if (!limits.is_null()) both.add("limits", limits);
  return both;
}

void add_command(const Job& job, Value& container) {
  const Description& said = job.said;
  const bool scripted = said.preset != "plain" || !said.setup.empty() || job.has_mps() ||
                        job.workers() > 1 || (job.nodes() > 1 && !job.platform.setup.empty());
  if (scripted && !said.command.empty()) {
    const std::string host = fmt::format("{0}-node-0-{{}}.{0}", said.name);
    container.add("command", Array{"bash", "-c", literal(pod_script(job, host))});
    return;
  }
  if (!said.command.empty()) container.add("command", Value::array_of(said.command, literal));
  const auto set = [&](std::string_view name, std::string_view value) {
    container.at("env").append(flow(Object{{"name", name}, {"value", literal(value)}}));
  };
  if (said.threads) set("OMP_NUM_THREADS", std::to_string(*said.threads));
  for (const std::string& variable : said.environment)
    set(before(variable, "="), after(variable, "="));
}

class PodBuilder {
 public:
  explicit PodBuilder(const Job& job) : job_(job), said_(job.said), platform_(job.platform) {}

  Value build() {
    metadata_ = Object{{"labels", Object{{"app.kubernetes.io/name", said_.name}}}};
    if (said_.workload != "deployment") spec_.add("restartPolicy", "Never");
    // A test has nothing to save.
    if (said_.preset == kNcclTestsPreset) spec_.add("terminationGracePeriodSeconds", 2);
    choose_nodes();
    container_ = Object{{"name", "main"}, {"image", said_.image}};
    add_command(job_, container_);
    if (said_.preset == kNcclTestsPreset && !said_.command.empty())
      container_.at("env").append(
          flow(Object{{"name", "N_NODES"}, {"value", std::to_string(job_.nodes())}}));
    container_.add("resources", resources(job_));
    if (job_.gpus() > 0 && !platform_.selinux_type.empty())
      container_.at("securityContext")
          .add("seLinuxOptions", Object{{"type", platform_.selinux_type}});
    add_volumes();
    if (job_.nodes() > 1) join_network();
    // Google's images of the test find the driver only where the platform mounts it.
    if (job_.nodes() == 1 && said_.preset == kNcclTestsPreset) add_platform_files();
    spec_.add("containers", Array{container_});
    spec_.add("#", "NCCL and data loaders outgrow the default /dev/shm of 64 MB.");
    spec_.add("volumes", volumes_);
    return Object{{"metadata", metadata_}, {"spec", spec_}};
  }

 private:
  void choose_nodes() {
    Value selector = job_.gpus() > 0 ? platform_.node_selector : Value();
    selector.style = Value::Style::usual;
    if (said_.flex_start == true) selector.at("cloud.google.com/gke-flex-start") = "true";
    for (const std::string_view label : split(said_.constraint, ',')) {
      if (contains(label, "=")) selector.at(before(label, "=")) = after(label, "=");
    }
    if (!selector.is_null()) spec_.add("nodeSelector", selector);
    if (job_.gpus() > 0 && !platform_.tolerations.is_null())
      spec_.add("tolerations", platform_.tolerations);
    if (said_.flex_start == true)
      spec_.at("tolerations")
          .append(Object{
              {"key", "cloud.google.com/gke-queued"}, {"value", "true"}, {"effect", "NoSchedule"}});
    if (!said_.qos.empty()) spec_.add("priorityClassName", said_.qos);
    Value terms;
    for (const auto& [relation, hostlist] :
         {std::pair{"NotIn", said_.exclude}, {"In", said_.nodelist}}) {
      if (!hostlist.empty())
        terms.append(Object{{"key", "kubernetes.io/hostname"},
                            {"operator", relation},
                            {"values", Value::array_of(*expand_hostlist(hostlist))}});
    }
    // Pods with some of a node's GPUs could share one, and would then not test the network.
    if (said_.preset == kNcclTestsPreset && job_.nodes() > 1 && platform_.node_selector.is_null()) {
      spec_.at("affinity")
          .at("podAntiAffinity")
          .add("requiredDuringSchedulingIgnoredDuringExecution",
               Array{Object{{"topologyKey", "kubernetes.io/hostname"},
                            {"labelSelector", Object{{"matchLabels", metadata_["labels"]}}}}});
    }
    if (terms.is_null()) return;
    spec_.at("affinity")
        .at("nodeAffinity")
        .at("requiredDuringSchedulingIgnoredDuringExecution")
        .add("nodeSelectorTerms", Array{Object{{"matchExpressions", terms}}});
  }

  void mount(const std::string& name, std::string_view path, const char* kind, Value source) {
    container_.at("volumeMounts").append(flow(Object{{"name", name}, {"mountPath", path}}));
    volumes_.append(flow(Object{{"name", name}, {kind, flow(std::move(source))}}));
  }

  void add_volumes() {
    mount("shm", "/dev/shm", "emptyDir", Object{{"medium", "Memory"}});
    for (const std::string& one : said_.mounts) {
      const std::string name = fmt::format("data-{}", volumes_.items().size());
      const bool host = one.starts_with('/');
      mount(name, before(after(one, ":"), ":"), host ? "hostPath" : "persistentVolumeClaim",
            Object{{host ? "path" : "claimName", before(one, ":")}});
      if (one.ends_with(":ro"))
        container_.at("volumeMounts").editable_items()->back().add("readOnly", true);
    }
    if (needs_ssh_key(job_))
      mount("ssh", "/ssh", "secret", Object{{"secretName", said_.name + "-ssh"}});
  }

  void claim(std::string_view name, std::string_view from) {
    spec_.at("resourceClaims").append(Object{{"name", name}, {"resourceClaimTemplateName", from}});
    container_.at("resources").at("claims").append(flow(Object{{"name", name}}));
  }

  void join_network() {
    for (const auto& [key, value] : platform_.annotations.members()) {
      // Flex-start makes its nodes for the job, so there is no topology to choose from.
      if (said_.flex_start != true || !key.starts_with("kueue.x-k8s.io/podset-"))
        metadata_.at("annotations").add(key, value);
    }
    if (!platform_.networks.is_null()) {
      std::string list = "[\n  {\"interfaceName\": \"eth0\", \"network\": \"default\"}";
      for (const auto& [interface, network] : platform_.networks.members())
        list += fmt::format(",\n  {{\"interfaceName\": \"{}\", \"network\": \"{}\"}}", interface,
                            network.text());
      metadata_.at("annotations").add("networking.gke.io/default-interface", "eth0");
      metadata_.at("annotations").add("networking.gke.io/interfaces", list + "\n]\n");
    }
    if (platform_.compute_domain) claim("compute-domain", channel_name(job_));
    for (const auto& [name, from] : platform_.claims.members()) claim(name, from.text());
    if (!platform_.sidecar.is_null()) {
      Value sidecar = platform_.sidecar;
      sidecar.at("restartPolicy") = "Always";
      spec_.add("#", "As a sidecar it starts before the program, and ends with it.");
      spec_.add("initContainers", Array{sidecar});
    }
    add_platform_files();
  }

  void add_platform_files() {
    merge_into(container_, platform_.container);
    merge_into(volumes_, platform_.volumes);
  }

  const Job& job_;
  const Description& said_;
  const Platform& platform_;
  Value metadata_;
  Value spec_;
  Value container_;
  Value volumes_;
};

}  // namespace

Value pod_template(const Job& job) { return PodBuilder(job).build(); }

bool needs_ssh_key(const Job& job) {
  return job.nodes() > 1 && job.platform.start_ssh.empty() &&
         (job.uses_mpi() || job.tasks_per_node() > 1);
}

std::string channel_name(const Job& job) { return job.said.name + "-channel"; }

}  // namespace strata
