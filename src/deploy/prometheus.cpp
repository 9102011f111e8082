#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "base/number.h"
#include "base/text.h"
#include "base/yaml_writer.h"
#include "deploy/agents.h"
#include "deploy/rule_files.h"
#include "system/http.h"

namespace strata {
namespace {

using Object = Value::Object;
using Array = Value::Array;
constexpr const char* kRules = "strata-rules.yml";
constexpr const char* kAlerts = "strata-alerts.yml";

// The alerts on `up` rely on the two names.
constexpr const char* kNodeJob = "strata";
constexpr const char* kSchedulerJob = "strata-scheduler";

Value scrape_job(const DeployRequest& request, const char* name) {
  Value job = Object{{"job_name", name}, {"scrape_interval", "30s"}};
  if (!request.token_file.empty())
    job.at("authorization").add("credentials_file", request.token_file);
  if (request.authority.empty()) return job;
  job.add("scheme", "https");
  job.at("tls_config").add("ca_file", request.authority);
  if (!request.server_name.empty()) job.at("tls_config").add("server_name", request.server_name);
  return job;
}

Result<Value> static_job(const DeployRequest& request, const char* name,
                         const std::vector<std::string>& hosts, std::uint16_t port) {
  Value targets;
  for (const std::string& host : hosts) {
    const auto address = parse_host_and_port(host);
    const auto fits = [](char c) { return is_host_char(c) || c == '_' || c == ':'; };
    if (!address || address->host.empty() || !std::ranges::all_of(address->host, fits))
      return failure(fmt::format("\"{}\" is not the name of a host", host));
    targets.append(address->port ? host : fmt::format("{}:{}", host, port));
  }
  Value job = scrape_job(request, name);
  job.at("static_configs").append(Object{{"targets", std::move(targets)}});
  return job;
}

Result<Array> static_jobs(const DeployRequest& request) {
  if (!request.name_space.empty()) return failure("--namespace goes with --for kubernetes");
  const auto port =
      request.port.empty() ? kNodeAgentPort : parse_integer<std::uint16_t>(request.port);
  if (!(port > 0)) return failure(fmt::format("--port takes a port, not \"{}\"", request.port));
  const auto hosts = expand_hostlist(request.hostlist.empty() ? "localhost" : request.hostlist);
  if (!hosts) return pass_on(hosts);
  if (hosts->empty()) return failure("--nodelist names no host");
  const auto nodes = static_job(request, kNodeJob, *hosts, *port);
  if (!nodes) return pass_on(nodes);
  if (request.scheduler_host.empty()) return Array{*nodes};
  return static_job(request, kSchedulerJob, {request.scheduler_host}, kSchedulerAgentPort)
      .map([&](const Value& head) { return Array{*nodes, head}; });
}

// A pod's address changes, so `instance` is something that lasts. The target gets no `namespace`
// or `pod`, which would push aside those of the jobs.
Value pod_job(const DeployRequest& request, const char* name, const std::string& name_space) {
  const bool of_nodes = name == std::string_view(kNodeJob);
  const std::string labels = "app.kubernetes.io/name=strata,app.kubernetes.io/component=";
  const Value selector =
      Object{{"role", "pod"}, {"label", labels + (of_nodes ? "agent" : "scheduler")}};
  Value job = scrape_job(request, name);
  job.at("kubernetes_sd_configs")
      .append(Object{{"role", "pod"},
                     {"namespaces", Object{{"names", Array{Value(name_space)}}}},
                     {"selectors", Array{selector}}});
  Value instance = Object{{"target_label", "instance"}};
  if (of_nodes) {
    instance.at("source_labels").append("__meta_kubernetes_pod_node_name");
  } else {
    instance.add("replacement", kSchedulerJob);
  }
  job.at("relabel_configs").append(std::move(instance));
  return job;
}

Result<Array> pod_jobs(const DeployRequest& request) {
  if (!(request.hostlist + request.port + request.scheduler_host).empty())
    return failure(
        "--for kubernetes finds its own targets; leave out -w, --port, --scheduler-host");
  if (!request.authority.empty() && request.server_name.empty())
    return failure("pods are scraped by address, so --tls-ca needs --tls-server-name");
  return agent_namespace(request).map([&](const std::string& name_space) {
    return Array{pod_job(request, kNodeJob, name_space),
                 pod_job(request, kSchedulerJob, name_space)};
  });
}

}  // namespace

Result<Bundle> prometheus_bundle(const DeployRequest& request, const Catalog& catalog) {
  if (!is_one_of(request.scheduler, {"", "slurm", "pbs", "kubernetes"}))
    return failure(
        fmt::format("--for takes slurm, pbs or kubernetes, not \"{}\"", request.scheduler));
  if (request.authority.empty() && !request.server_name.empty())
    return failure("--tls-server-name goes with --tls-ca");
  const bool finds_pods = request.scheduler == "kubernetes";
  const auto jobs = finds_pods ? pod_jobs(request) : static_jobs(request);
  if (!jobs) return pass_on(jobs);
  const Value settings = Object{{"#", "Written by `strata deploy prometheus`."},
                                {"global", Object{{"evaluation_interval", "30s"}}},
                                {"rule_files", Array{kRules, kAlerts}},
                                {"scrape_configs", *jobs}};
  const std::string folder = "/etc/prometheus";
  Bundle bundle{
      {{"prometheus.yml", folder, to_yaml(settings)},
       {kRules, folder, recording_rules()},
       {kAlerts, folder, alert_rules(catalog)}},
      {"If you have a prometheus.yml, add this one's rule_files and scrape_configs to it.",
       "Then: promtool check config prometheus.yml"}};
  if (request.token_file.empty() && (finds_pods || !request.hostlist.empty()))
    bundle.steps.emplace_back("It sends no token. If the agents have one, add --token-file FILE.");
  return bundle;
}

}  // namespace strata
