#include "cli/job_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/utf8.h"
#include "launch/scheduler_shapes.h"
#include "scaling/variations.h"
#include "system/files.h"

namespace strata {
namespace {

using Kind = DescriptionKey::Kind;

void clear_list(std::string_view key, Description& job) {
  const std::map<std::string_view, Description::Lines*> lists = {
      {"from", &job.from},   {"directive", &job.directives}, {"module", &job.modules},
      {"setup", &job.setup}, {"mount", &job.mounts},         {"grant", &job.grants}};
  if (lists.contains(key)) lists.at(key)->clear();
  if (key == "exclude") job.exclude.clear();
  if (key == "nodelist") job.nodelist.clear();
}

void print_new(const std::vector<std::string>& notes, std::set<std::string>* told) {
  for (const std::string& note : notes) {
    if (told == nullptr || told->insert(note).second) print_notes({note});
  }
}

// What the user describes comes first. A profile without a layout still says which nodes are meant.
Result<std::vector<NodeShape>> shapes_for(const Description& job,
                                          const std::optional<Profile>& profile,
                                          const std::function<std::vector<NodeShape>()>& ask) {
  if (!job.from.empty())
    return shape_from(job.from).map([](NodeShape shape) { return std::vector{std::move(shape)}; });
  if (!profile) return ask();
  const NodeShape own = shape_of(*profile);
  std::vector<NodeShape> shapes =
      own.exact || job.scheduler == "kubernetes" ? std::vector<NodeShape>{} : ask();
  std::erase_if(shapes, [&](const NodeShape& shape) {
    return own.gpus && shape.gpus->size() != own.gpus->size();
  });
  for (NodeShape& shape : shapes) {
    shape.described = own.gpus.has_value();
    if (!own.vendor.empty()) shape.vendor = own.vendor;
  }
  return shapes.empty() ? std::vector{own} : shapes;
}

}  // namespace

Result<std::string> read_job_file(const std::string& path) {
  return read_named_file(path, limits::kJobFileBytes);
}

Result<NodeShape> shape_from(const std::vector<std::string>& paths) {
  const auto found = survey({.paths = paths});
  if (!found) return pass_on(found);
  for (const Node& node : found->nodes) {
    if (NodeShape shape = shape_of(node); !shape.cores.empty() || shape.gpus) return shape;
  }
  return failure(fmt::format(
      "{} shows neither cores nor GPUs; give a capture, or the file of `lstopo node.xml`",
      join(paths, ", ")));
}

void JobInput::add_options(std::vector<Option>& options,
                           const std::vector<std::string_view>& left_out) {
  for (const DescriptionKey& key : description_keys()) {
    Flag& flag =
        flags_.emplace_back(Flag{fmt::format("--{}", key.name), fmt::format("--no-{}", key.name)});
    if (std::ranges::count(left_out, key.name) > 0) continue;
    flag.spellings = key.name == "nodelist" ? "-w," + flag.name : flag.name;
    options.push_back({flag.spellings, key.value_name, key.help, &flag.on});
    if (key.kind == Kind::one) options.back().target = &flag.value;
    if (key.kind == Kind::many) options.back().target = &flag.values;
    if (key.kind == Kind::flag)
      options.push_back({flag.negation, "", "Not so, whatever the file says", &flag.off});
  }
  options.insert(options.end(),
                 {{"--offline", "", "Do not ask the scheduler for the nodes' shape", &offline_},
                  {"--context", "NAME", "As in kubectl", &kube_.context},
                  {"--kubeconfig", "FILE", "As in kubectl", &kube_.kubeconfig}});
  if (std::ranges::count(left_out, "--") == 0) options.push_back({"--", "", "", &command_});
  site_.add_options(options);
}

Result<Description> JobInput::describe(Description base) const {
  auto flag = flags_.begin();
  for (const DescriptionKey& key : description_keys()) {
    std::vector<std::string> values = flag->values;
    if (!flag->value.empty()) values.push_back(flag->value);
    if (flag->on || flag->off) values.emplace_back(flag->off ? "false" : "true");
    if (!values.empty()) clear_list(key.name, base);
    for (const std::string& value : values) {
      if (const auto stored = key.set(base, value); !stored)
        return failure(flag->name + " " + stored.error().message);
    }
    ++flag;
  }
  if (!command_.empty()) base.command = command_;
  return base;
}

Value JobInput::keys() const {
  Value keys = Value::Object{};
  for (const Flag& flag : flags_) {
    const std::string key = flag.name.substr(2);
    if (flag.on || flag.off) keys.add(key, plain_value(flag.off ? "false" : "true"));
    if (!flag.value.empty()) keys.add(key, plain_value(flag.value));
    for (const std::string& value : flag.values) {
      if (key == "env") keys.at(key).at(before(value, "=")) = after(value, "=");
      if (key != "env") keys.at(key).append(value);
    }
  }
  if (!command_.empty()) keys.add("command", Value::array_of(command_));
  return keys;
}

std::string JobInput::first_job_flag() const {
  for (const Flag& flag : flags_) {
    const bool given = flag.on || flag.off || !flag.value.empty() || !flag.values.empty();
    if (given && !is_one_of(flag.name, {"--for", "--profile", "--from", "--namespace"}))
      return flag.name;
  }
  return "";
}

KubeOptions JobInput::kube(const Description& job) const {
  KubeOptions kube = kube_;
  kube.name_space = job.name_space;
  return kube;
}

Result<std::vector<NodeShape>> JobInput::shapes(Description& job, const Expectations& site,
                                                std::set<std::string>* told) const {
  const Platform platform = site.profile ? site.profile->kubernetes : Platform{};
  if (site.profile) job.profile = site.profile->name;
  if (job.scheduler.empty())
    job.scheduler =
        platform.credentials.empty() && job.workload.empty() ? scheduler_here() : "kubernetes";
  if (job.scheduler.empty())
    return failure("say which scheduler it is for: --for slurm, pbs or kubernetes");
  std::vector<std::string> notes;
  auto found = shapes_for(job, site.profile, [&] {
    return offline_ ? std::vector<NodeShape>{} : ask_for_shapes(job, kube(job), notes);
  });
  print_new(notes, told);
  return found;
}

Result<Job> JobInput::plan(Description job, const Expectations& site,
                           std::set<std::string>* told) const {
  const Platform platform = site.profile ? site.profile->kubernetes : Platform{};
  auto planned = shapes(job, site, told).and_then([&](const auto& all) {
    return plan_job(std::move(job), all, platform);
  });
  if (planned) print_new(planned->notes, told);
  return planned;
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "strata: {}\n", printable(note));
}

}  // namespace strata
