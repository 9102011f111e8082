#pragma once
#include <string>
#include <vector>

#include "cli/command.h"
#include "sizing/demand.h"

namespace strata {

// The options of `fit` that name a model and its work.
class WorkloadInput {
 public:
  void add_options(std::vector<Option>& options);
  Result<ModelDemand> demand(const Catalog& catalog) const;
  // Whether any option departs from the model's own way of running.
  bool is_altered() const;

 private:
  Result<SizedModel> model(const Catalog& catalog) const;
  Result<WorkAsked> work() const;

  std::vector<std::string> words_;
  std::string vram_;
  std::string precision_;
  std::string kv_cache_;
  std::string context_length_;
  std::string concurrency_;
  std::string memory_share_;
  bool trains_ = false;
  std::string strategy_;
  std::string micro_batch_;
  bool recomputes_ = false;
};

}  // namespace strata
