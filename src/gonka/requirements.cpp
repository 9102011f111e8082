#include "gonka/requirements.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "base/version.h"
#include "gonka/network.h"

namespace strata {
namespace {

constexpr const char* kNotShown = "the files do not show it";

double least(std::string_view key) { return gonka_knowledge()[key].number().value_or(0); }

class GonkaCheck {
 public:
  explicit GonkaCheck(Checkup& checkup)
      : checkup_(checkup), machine_(checkup.machine), models_(gonka_models(checkup.catalog)) {
    std::ranges::copy_if(checkup.node.gpus, std::back_inserter(gpus_),
                         [](const Gpu& gpu) { return refusal_of(gpu).empty(); });
    pools_ = pools_of(checkup.catalog, gpus_);
  }

  GonkaStanding run() {
    for (const auto& [name, check] : {std::pair{"gpus", &GonkaCheck::check_cards},
                                      {"vram", &GonkaCheck::check_vram},
                                      {"driver", &GonkaCheck::check_driver},
                                      {"avx", &GonkaCheck::check_avx},
                                      {"memory", &GonkaCheck::check_memory},
                                      {"disk", &GonkaCheck::check_disk},
                                      {"link", &GonkaCheck::check_link},
                                      {"docker", &GonkaCheck::check_docker},
                                      {"ports", &GonkaCheck::check_ports}}) {
      standing_.requirements.push_back({name});
      (this->*check)();
    }
    return std::move(standing_);
  }

 private:
  GonkaStanding::Requirement& current() { return standing_.requirements.back(); }

  void pass(std::string found) {
    current().verdict = Verdict::pass;
    current().found = std::move(found);
  }

  void unknown(std::string why) {
    current().found = machine_.probed ? std::move(why) : kNotShown;
    checkup_.blind = true;
  }

  Finding& miss(std::string_view rule, std::string found, std::string change,
                bool only_warns = false) {
    Finding& finding = checkup_.add(rule, found);
    if (only_warns) finding.severity = Severity::warn;
    current() = {current().name, finding.severity == Severity::fail ? Verdict::fail : Verdict::warn,
                 std::move(found), std::string(rule), std::move(change)};
    return finding;
  }

  // Some GPUs may be hidden, or be without a name or a size.
  bool sees_all_gpus() const {
    const auto on_bus = std::ranges::count_if(machine_.pci, [](const PciDevice& device) {
      return device.kind == "gpu" && device.vendor == "nvidia";
    });
    const auto& all = checkup_.node.gpus;
    return (machine_.probed || !all.empty()) && (!machine_.probed || on_bus <= std::ssize(all)) &&
           std::ranges::all_of(gpus_, [&](const Gpu& gpu) {
             return !is_usable(gpu) || card_of(checkup_.catalog, gpu).memory_gb > 0;
           });
  }

  std::string cards() const {
    std::vector<std::string> names;
    for (const GpuPool& pool : pools_) {
      if (!pool.is_mixed) names.push_back(name_of(pool.card, pool.count.value_or(0)));
    }
    return join(names, " and ");
  }

  void check_cards() {
    for (const Gpu& gpu : checkup_.node.gpus) {
      const std::string why = refusal_of(gpu);
      if (why.empty()) continue;
      const std::string name = gpu.name.empty() ? label_of(gpu) : "The " + gpu.name;
      miss("node.gonka.gpu-unsupported", fmt::format("{} {}", name, why),
           gpus_.empty() ? "" : "take out the cards that Gonka cannot use")
          .evidence = {{gpu.source, gpu.line, gpu.name}};
      return;
    }
    const auto unlisted = std::ranges::find_if(
        pools_, [](const GpuPool& pool) { return !pool.is_mixed && !is_listed(pool.card); });
    if (unlisted != pools_.end()) {
      miss("node.gonka.gpu-unlisted",
           fmt::format("The {} is not on Gonka's list of cards", unlisted->card.name), "");
    } else if (!pools_.empty()) {
      pass(cards());
    } else if (gpus_.empty() && sees_all_gpus()) {
      miss("node.gonka.gpu-unsupported", "There is no NVIDIA GPU, and Gonka runs only on CUDA", "");
    } else if (const Card card = gpus_.empty() ? Card() : card_of(checkup_.catalog, gpus_[0]);
               is_listed(card)) {
      pass(card.name + ", but none is whole");
    } else {
      unknown("no whole GPU answers");
    }
  }

  bool serves_any(const GpuPool& pool) const {
    return std::ranges::any_of(
        models_, [&](const SizedModel& model) { return replica_of(model, pool).has_value(); });
  }

  std::string cheapest_addition(double lacking) const {
    if (std::ranges::any_of(gpus_, [](const Gpu& gpu) { return gpu.mig_enabled == true; }))
      return "turn MIG off, and have 320 GB of whole GPUs";
    if (std::ranges::any_of(gpus_, [](const Gpu& gpu) { return !gpu.error.empty(); }))
      return "repair the lost GPU, and have 320 GB that work";
    if (pools_.empty() || !is_listed(pools_.front().card))
      return "put in 4 x A100 80GB or 4 x H100, or larger listed cards";
    const Card& card = pools_.front().card;
    const int has = pools_.back().count.value_or(0);
    int count = has + static_cast<int>(std::ceil(lacking / static_cast<double>(card.memory_gb)));
    while (count < 2 * kGpusInNode && !serves_any({pools_.back().card, count})) ++count;
    return "add " + name_of(card, count - has);
  }

  void check_vram() {
    double total = 0;
    for (const GpuPool& pool : pools_)
      total +=
          pool.is_mixed ? 0 : static_cast<double>(pool.card.memory_gb * pool.count.value_or(0));
    const std::vector<std::string> published = list_offers();
    if (!pools_.empty() && !serves_any(pools_.back()) && sees_all_gpus()) {
      standing_.change_for_a_model = cheapest_addition(0);
      standing_.some_cards_would_do =
          std::ranges::any_of(pools_, [&](const GpuPool& pool) { return serves_any(pool); });
    }
    if (total >= least("vram_gb")) return pass(fmt::format("{} GB", total));
    if (!sees_all_gpus()) return unknown("not every GPU and its size can be seen");
    const std::string change = cheapest_addition(least("vram_gb") - total);
    if (gpus_.empty()) {
      // The finding about the cards says it.
      current() = {"vram", Verdict::fail, "no card counts", "node.gonka.gpu-unsupported", change};
      return;
    }
    Finding& finding =
        miss("node.gonka.vram",
             fmt::format("{} GB of GPU memory{} is below Gonka's {} GB", total,
                         pools_.empty() ? " outside MIG and lost GPUs" : " (" + cards() + ")",
                         least("vram_gb")),
             change);
    finding.action = capitalized(change) + ".";
    if (published.empty()) return;
    finding.summary += ", though its own documents run " + join(published, " and ") + " on them";
    finding.action +=
        " Or accept that layout: add {rule: node.gonka.vram, reason: Gonka's own layout, until: "
        "YYYY-MM-DD} under `waivers` in the configuration.";
    current().change += ", or waive node.gonka.vram for Gonka's own smaller layout";
  }

  // Gives the models for which Gonka publishes this very layout.
  std::vector<std::string> list_offers() {
    std::vector<std::string> published;
    const std::string cuda = cuda_of(gpus_);
    for (const SizedModel& model : pools_.empty() ? std::vector<SizedModel>() : models_) {
      // The ML node deals its GPUs out in order, so the smallest card bounds every replica.
      const GpuPool& pool = pools_.back();
      const auto replica = replica_of(model, pool);
      std::string& offer = standing_.offers.emplace_back(model.name + ": ");
      if (!replica) {
        const auto larger = replica_of(model, {pool.card});
        offer += larger ? "no, it takes " + name_of(pool.card, larger->split.gpus()) : "no";
        continue;
      }
      if (is_major_behind(cuda, cuda_for(model))) {
        offer += fmt::format("only with a driver for CUDA {}", cuda_for(model));
        continue;
      }
      offer += fmt::format(
          "{} of {}{}", counted(pool.count.value_or(0) / replica->split.gpus(), "replica"),
          counted(replica->split.gpus(), "GPU"), replica->is_published ? "" : ", by its size only");
      standing_.models.push_back(model.name);
      if (replica->is_published) published.push_back(model.name);
    }
    return published;
  }

  void check_driver() {
    const std::string cuda = cuda_of(checkup_.node.gpus);
    const std::string wanted(gonka_knowledge()["cuda"].text());
    if (cuda.empty()) return unknown("no NVIDIA driver answers");
    if (version_numbers(cuda) >= version_numbers(wanted)) return pass("CUDA " + cuda);
    miss("ml.gonka.driver",
         fmt::format("The driver {} has CUDA {}, and Gonka's container is built for {} or newer",
                     checkup_.node.gpus.front().driver_version,
                     cuda == "12" ? "12.5 at most" : cuda, wanted),
         "install driver 580 or newer", !is_major_behind(cuda, wanted));
  }

  void check_avx() {
    const std::string& kind = machine_.architecture;
    if (std::ranges::count(machine_.instruction_sets, "avx") > 0) return pass("the CPU has it");
    if (!kind.empty() && kind != "x86_64") {
      miss("node.gonka.avx",
           fmt::format("The CPU is {}, and `inferenced` needs amd64 with AVX", kind),
           "run the network node on an amd64 machine");
    } else if (machine_.probed && machine_.virtualized.has_value()) {
      miss("node.gonka.avx", "The CPU has no AVX, so `inferenced` would die of SIGILL",
           machine_.virtualized == true ? "give the virtual machine the host's CPU model"
                                        : "use a CPU with AVX");
    } else {
      unknown("the CPU's flags cannot be read");
    }
  }

  void check_memory() {
    if (!machine_.memory_bytes) return unknown("it cannot be read");
    const auto bytes = static_cast<double>(*machine_.memory_bytes);
    // 64 GiB, less what the kernel keeps, are still above 64 GB.
    if (bytes >= least("memory_gb") * 1e9) return pass(format_bytes(bytes));
    miss("node.gonka.memory",
         fmt::format("The RAM is {}, and Gonka asks for {} GB", format_bytes(bytes),
                     least("memory_gb")),
         "");
  }

  double smallest_weights() const {
    double bytes = HUGE_VAL;
    for (const SizedModel& model : models_) {
      if (!standing_.models.empty() && std::ranges::count(standing_.models, model.name) == 0)
        continue;
      if (const auto demand = ModelDemand::of(model, {}))
        bytes = std::min(bytes, demand->weight_bytes.value_or(HUGE_VAL));
    }
    return bytes;
  }

  void check_disk() {
    const double needed = smallest_weights();
    const Mount* best = nullptr;
    bool is_large_enough = false;
    bool may_be_another = machine_.confined;
    for (const Mount& mount : machine_.mounts) {
      if (mount.read_only == true || mount.shared == true) continue;
      may_be_another = may_be_another || (mount.on_nvme != false && !mount.size_bytes) ||
                       (!mount.on_nvme && mount.size_bytes >= needed && mount.type != "tmpfs");
      if (mount.on_nvme != true || !mount.free_bytes) continue;
      is_large_enough = is_large_enough || mount.size_bytes >= needed;
      if (best == nullptr || mount.free_bytes > best->free_bytes) best = &mount;
    }
    const auto free = static_cast<double>(best == nullptr ? 0 : best->free_bytes.value_or(0));
    const std::string found =
        best == nullptr ? "No file system is on NVMe"
                        : fmt::format("{} has {} free on NVMe", best->path, decimal_size(free));
    if (free >= needed) return pass(found);
    if (!is_large_enough && (machine_.mounts.empty() || may_be_another))
      return unknown("what its file systems lie on cannot be told");
    if (best == nullptr && machine_.drives.empty() && machine_.virtualized == true)
      return unknown("a virtual disk does not show what it lies on");
    miss("storage.gonka.disk",
         fmt::format("{}, and the weights take {} or more", found, decimal_size(needed)),
         fmt::format("mount NVMe with {} free", decimal_size(needed)), is_large_enough);
  }

  void check_link() {
    const Interface* best = nullptr;
    bool has_unrated = false;
    for (const Interface& one : machine_.interfaces) {
      if (one.state == "down") continue;
      has_unrated = has_unrated || !one.rate_bits_per_second;
      if (best == nullptr || one.rate_bits_per_second > best->rate_bits_per_second) best = &one;
    }
    const double megabits =
        best == nullptr ? 0 : static_cast<double>(best->rate_bits_per_second.value_or(0)) / 1e6;
    if (best != nullptr && megabits >= least("megabits"))
      return pass(fmt::format("{} runs at {} Mbit/s, which is only the port's speed", best->name,
                              megabits));
    if (best == nullptr || has_unrated) return unknown("no port that is up tells its speed");
    miss("network.gonka.link",
         fmt::format("The fastest port, {}, runs at {} Mbit/s, and Gonka needs {}", best->name,
                     megabits, least("megabits")),
         fmt::format("get a link of {} Mbit/s or more", least("megabits")));
  }

  void check_docker() {
    if (machine_.has_docker == true && machine_.has_container_toolkit == true)
      return pass("Docker and NVIDIA's Container Toolkit are installed");
    if (!machine_.has_docker || machine_.confined)
      return unknown("the host's programs cannot be seen from here");
    const std::string lacking = machine_.has_docker == true ? "NVIDIA's Container Toolkit"
                                : machine_.has_container_toolkit == true
                                    ? "Docker"
                                    : "Docker with NVIDIA's Container Toolkit";
    miss("ml.gonka.docker", lacking + " is not installed", "install " + lacking);
  }

  void check_ports() {
    if (!machine_.open_ports) return unknown("the listening ports cannot be read");
    std::set<std::string> open;
    bool is_public = false;
    bool any_listens = false;
    const auto private_ports = gonka_knowledge()["private_ports"].texts();
    for (const auto& [port, scope] : *machine_.open_ports) {
      if (std::ranges::count(private_ports, std::to_string(port)) == 0) continue;
      any_listens = true;
      if (!is_one_of(scope, {"any", "public"})) continue;
      open.insert(std::to_string(port));
      is_public = is_public || scope == "public" || machine_.has_public_address == true;
    }
    if (open.empty() && !any_listens && machine_.confined)
      return unknown("the host's ports cannot be seen from here");
    if (open.empty())
      return pass(any_listens ? "the private ones are on private addresses"
                              : "none of the private ones is listened on yet");
    const std::string ports = fmt::format("port{} {}", open.size() > 1 ? "s" : "",
                                          join({open.begin(), open.end()}, ", "));
    miss("network.gonka.open-port",
         fmt::format("The private {} can be reached on {}", ports,
                     is_public ? "a public address"
                               : "every address; none is public, but a cloud may forward one"),
         fmt::format("bind {} to 127.0.0.1", ports), !is_public);
  }

  Checkup& checkup_;
  const Machine& machine_;
  std::vector<SizedModel> models_;
  std::vector<Gpu> gpus_;  // Without those that Gonka refuses.
  std::vector<GpuPool> pools_;
  GonkaStanding standing_{checkup_.node.name()};
};

}  // namespace

GonkaStanding check_gonka(Checkup& checkup) { return GonkaCheck(checkup).run(); }

}  // namespace strata
