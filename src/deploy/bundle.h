#pragma once
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/catalog.h"

namespace strata {

// The options of all `strata deploy` commands, as typed. None holds a control character.
struct DeployRequest {
  std::string binary;  // Where strata is on the nodes, or in the image.
  std::string install_folder;
  std::vector<std::string> passed_on;  // To the node's agent, or to `check`.
  std::vector<std::string> compat;
  std::string scheduler;

  std::string listen;
  std::string scheduler_listen;
  std::string token_file;
  std::string certificate;
  std::string key;
  bool no_auth = false;

  std::string image;
  std::string name_space;
  std::string selector;
  std::string token_secret;
  std::string tls_secret;
  Platform platform;

  std::string hostlist;
  std::string port;
  std::string scheduler_host;
  std::string authority;
  std::string server_name;
  std::string prometheus_url;
};

struct DeployFile {
  std::string name;
  std::string destination;  // The folder in which it belongs, if there is one.
  std::string text;
  bool is_program = false;
};

struct Bundle {
  std::vector<DeployFile> files;   // The first is the one to print.
  std::vector<std::string> steps;  // What is left for the user to do.
};

Result<Bundle> systemd_bundle(const DeployRequest& request, const Catalog& catalog);
Result<Bundle> slurm_bundle(const DeployRequest& request, const Catalog& catalog);
Result<Bundle> pbs_bundle(const DeployRequest& request, const Catalog& catalog);
Result<Bundle> kubernetes_bundle(const DeployRequest& request, const Catalog& catalog);
Result<Bundle> prometheus_bundle(const DeployRequest& request, const Catalog& catalog);
Result<Bundle> grafana_bundle(const DeployRequest& request, const Catalog& catalog);

}  // namespace strata
