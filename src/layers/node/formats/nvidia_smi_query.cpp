#include "layers/node/formats/nvidia_smi_query.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "layers/node/formats/gpu_fields.h"
#include "parse/per_node_reader.h"

namespace strata {
namespace {

constexpr std::string_view kNvidiaSmiQueryFormat = "nvidia-smi-query";
constexpr std::string_view kQueryBanner = "=NVSMI LOG=";
constexpr std::string_view kFirstGpu = "GPU 0000";

struct QueryListing {
  Gpu common{.vendor = "nvidia"};  // What the head says of all GPUs.
  Count attached;
  std::vector<Gpu> gpus;
  std::vector<std::pair<std::size_t, std::string>> sections;  // Those that are open, by indent.
};

bool is_gpu_heading(std::string_view text) {
  text = trim(text);
  return consume(text, "GPU ") && text.starts_with("000") && text.ends_with(".0") &&
         !contains(text, " ");
}

void read_process(Gpu& gpu, std::string_view key, std::string_view value) {
  if (key == "Process ID") {
    if (gpu.processes.size() == limits::kRemarks) gpu.processes.pop_back();
    gpu.processes.push_back({.pid = parse_integer(value)});
  }
  if (gpu.processes.empty()) return;
  GpuProcess& process = gpu.processes.back();
  if (key == "Type" && !contains(value, "C")) process.pid.reset();
  if (key == "Name") process.name = base_name(before(value, " "));
  if (key == "Used GPU Memory") {
    if (const auto mebibytes = consume_integer<std::uint32_t>(value))
      process.memory_bytes = *mebibytes * limits::kMiB;
  }
}

class QueryReader : public PerNodeReader<QueryListing> {
 public:
  using PerNodeReader::PerNodeReader;

 private:
  // People often paste from a GPU's heading on.
  bool starts_listing(const Line& line) override {
    return line.holds(kQueryBanner) ||
           (appetite() == Appetite::triggers && is_gpu_heading(line.text));
  }

  bool read_line(QueryListing& listing, const Line& line) override {
    std::string_view text = line.text;
    if (is_gpu_heading(text)) {
      if (listing.gpus.size() >= 1024) return false;
      Gpu& gpu = listing.gpus.emplace_back(listing.common);
      gpu.node = line.origin.node;
      gpu.pci = normal_pci(trim(after(text, "GPU ")));
      gpu.line = line.number;
      listing.sections.clear();
      return true;
    }
    const std::size_t indent = consume_while(text, is_blank).size();
    const std::string_view key = trim(before(text, " : "));
    const std::string_view value = trim(after(text, " : "));
    if (listing.gpus.empty()) {
      if (key == "Attached GPUs") listing.attached = parse_integer(value);
      return set_gpu_field(listing.common, field_spelling(key), value);
    }
    if (indent == 0 || key.empty()) return false;
    read_field(listing, indent, key, value);
    return !value.empty();
  }

  static void read_field(QueryListing& listing, std::size_t indent, std::string_view key,
                         std::string_view value) {
    Gpu& gpu = listing.gpus.back();
    auto& sections = listing.sections;
    while (!sections.empty() && sections.back().first >= indent) sections.pop_back();
    const std::string path = (sections.empty() ? "" : sections.back().second) + clip(key, 80);
    if (value.empty()) {
      if (key == "MIG Device") gpu.mig_devices = gpu.mig_devices.value_or(0) + 1;
      if (sections.size() < 8) sections.emplace_back(indent, path + "/");
    } else if (path.starts_with("Processes/")) {
      read_process(gpu, key, value);
    } else {
      set_gpu_field(gpu, field_spelling(path), value);
    }
  }

  void end_listing(QueryListing& listing) override {
    std::int64_t index = 0;
    for (Gpu& gpu : listing.gpus) {
      out().found(kNvidiaSmiQueryFormat);
      if (listing.attached == std::ssize(listing.gpus)) gpu.index = index++;
      std::erase_if(gpu.processes, [](const GpuProcess& process) { return !process.pid; });
      out().add(std::move(gpu));
    }
  }
};

}  // namespace

TextFormat nvidia_smi_query_format() {
  return {.name = kNvidiaSmiQueryFormat,
          .triggers = {kQueryBanner, kFirstGpu},
          .make_reader = make_reader<QueryReader>};
}

}  // namespace strata
