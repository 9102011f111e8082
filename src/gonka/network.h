#pragma once
#include <optional>
#include <string>
#include <vector>

#include "sizing/fitting.h"

namespace strata {

// data/gonka.yaml.
const Value& gonka_knowledge();

// Why Gonka cannot use this GPU at all, as "is not NVIDIA's". Empty if it can.
std::string refusal_of(const Gpu& gpu);
bool is_listed(const Card& card);

// The catalogue's models that the network runs.
std::vector<SizedModel> gonka_models(const Catalog& catalog);
// The release of CUDA that its container is built for.
std::string cuda_for(const SizedModel& model);
// What the driver of `gpus` supports, as "12.8" or "12"; empty if that is unknown.
std::string cuda_of(const std::vector<Gpu>& gpus);
// Within a major release, CUDA runs on an older driver.
bool is_major_behind(const std::string& has, const std::string& wanted);

// The summary of a finding about the first GPU that is refused, or about a driver that is too old
// for the model. Empty if there is no such fault.
std::string fault_of_cards(const std::vector<Gpu>& gpus);
std::string fault_of_driver(const std::vector<Gpu>& gpus, const SizedModel& model);

// How one of those models is started on some cards.
struct Replica {
  Split split;
  bool is_published = false;
  std::vector<std::string> arguments;  // Of vLLM.
};
// Empty if the pool is too small.
std::optional<Replica> replica_of(const SizedModel& model, const GpuPool& pool);

}  // namespace strata
