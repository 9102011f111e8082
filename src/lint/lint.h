#pragma once
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "launch/shape.h"
#include "model/report.h"

namespace strata {

struct LintOptions {
  const Catalog& catalog;
  std::optional<Profile> profile;  // If empty, a manifest may show its own platform.
  NodeShape shape;
  std::string scheduler;  // For a script with directives of both, or of none.
  // For Gonka's node-config.json: the GPUs of a node, which may be this machine. Empty if unknown.
  std::function<std::vector<Gpu>(bool is_this_machine)> gpus_of_node;
};

struct Linted {
  std::string path;
  std::string scheduler;  // "slurm", "pbs", "kubernetes" or "gonka"; empty without directives.
  std::optional<Profile> profile;
  std::vector<Finding> findings;  // The gravest first, then in the order of the file.
  std::vector<Skipped> skipped;
  bool blind = false;  // Its commands could not be read.
};

// Fails if `bytes` are neither a script nor manifests, or are YAML that cannot be read.
Result<Linted> lint(const std::string& path, std::string_view bytes, const LintOptions& options);

// The file with every certain fix made, in UTF-8 with Unix line ends.
Result<std::string> fixed(const std::string& path, std::string_view bytes,
                          const LintOptions& options);

// `unread` are the files that could not be linted.
Report lint_report(const std::vector<Linted>& files, const std::vector<Skipped>& unread = {});

}  // namespace strata
