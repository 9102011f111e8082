#include "cli/audit_input.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "system/files.h"

namespace strata {
namespace {

namespace fs = std::filesystem;

Result<std::vector<std::string>> layers_in(const std::vector<std::string>& given) {
  std::vector<std::string> layers;
  const std::string all = lower(join(given, ","));
  for (const std::string_view name :
       given.empty() ? std::vector<std::string_view>() : split(all, ',')) {
    if (std::ranges::count(kLayers, trim(name)) == 0)
      return failure(
          fmt::format("--layer takes node, network, storage, scheduler or ml, not \"{}\"", name));
    layers.emplace_back(trim(name));
  }
  return layers;
}

Result<void> place(std::string_view option, std::string& path, const Sources& sources) {
  if (path.empty()) return failure(fmt::format("{} takes a path", option));
  if (sources.look.root.empty()) path = absolute_path(path);
  path = (fs::path("/") / path).string();
  while (path.size() > 1 && (path.ends_with('/') || path.ends_with("/."))) path.pop_back();
  std::error_code unread;
  if (sources.paths.empty() && sources.reach.via.empty() &&
      fs::symlink_status(sources.look.root + path, unread).type() == fs::file_type::not_found)
    return failure(fmt::format("{} {}: there is no such file or folder", option, path));
  return {};
}

}  // namespace

void AuditInput::add_options(std::vector<Option>& options) {
  options.insert(
      options.end(),
      {{"--layer", "node|network|storage|scheduler|ml", "Audit only that", &given_.layers},
       {"--dataset", "DIR", "A data set, which should be sealed and closed to others",
        &given_.datasets},
       {"--manifest", "FILE", "Its seal, if that is not in it; one for each --dataset",
        &given_.manifests},
       {"--checkpoint", "PATH", "Checkpoints, which are read and never loaded",
        &given_.checkpoints},
       {"--env", "DIR", "A Python environment or unpacked container", &given_.environments},
       {"--container-image", "IMAGE", "One that should be pinned by digest", &given_.images}});
}

Result<AuditScope> AuditInput::scope(const Sources& sources) const {
  AuditScope scope = given_;
  auto layers = layers_in(given_.layers);
  if (!layers) return pass_on(layers);
  scope.layers = std::move(*layers);
  for (const auto& [option, is_idle] :
       {std::pair{"--dataset", !scope.datasets.empty() && !scope.has("storage")},
        {"--checkpoint", !scope.checkpoints.empty() && !scope.has("storage") && !scope.has("ml")},
        {"--env", !scope.environments.empty() && !scope.has("ml")},
        {"--container-image", !scope.images.empty() && !scope.has("ml")}}) {
    if (is_idle) return failure(fmt::format("{} is for a layer that --layer leaves out", option));
  }
  if (!scope.manifests.empty() && scope.manifests.size() != scope.datasets.size())
    return failure("give one --manifest for each --dataset, in the same order, or none");
  for (const auto& [option, paths] : {std::pair{"--dataset", &scope.datasets},
                                      {"--manifest", &scope.manifests},
                                      {"--checkpoint", &scope.checkpoints},
                                      {"--env", &scope.environments}}) {
    for (std::string& path : *paths) {
      if (const auto placed = place(option, path, sources); !placed) return pass_on(placed);
    }
  }
  return scope;
}

}  // namespace strata
