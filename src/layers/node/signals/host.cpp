#include <unistd.h>

#include <array>

#include "base/number.h"
#include "base/text.h"
#include "layers/node/signals/sources.h"
#include "system/kernel_files.h"

namespace strata {
namespace {

class HostSource : public SignalSource {
 public:
  explicit HostSource(const std::string& root) : files_(root) {}

  Result<void> read(Harvest& out) override {
    files_.begin_round();
    const std::string_view stat = files_.read("/proc/stat").value_or("");
    out.add("strata_node_boot_time_seconds", "", keyed_number(stat, "btime"));
    std::string_view times = before(stat, "\n");
    consume_word(times);
    for (const char* mode :
         {"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"}) {
      if (const auto ticks = parse_number(consume_word(times)))
        out.add("strata_node_cpu_seconds_total", labels_of({{"mode", mode}}), *ticks / tick_rate_);
    }
    const std::string_view memory = files_.read("/proc/meminfo").value_or("");
    for (const auto& [name, key] : {std::pair{"strata_node_memory_total_bytes", "MemTotal:"},
                                    {"strata_node_memory_available_bytes", "MemAvailable:"}}) {
      if (const auto kibibytes = keyed_number(memory, key)) out.add(name, "", *kibibytes * 1024);
    }
    out.add("strata_node_oom_kills_total", "",
            keyed_number(files_.read("/proc/vmstat").value_or(""), "oom_kill"));
    for (const std::string resource : {"cpu", "memory", "io"}) {
      out.add("strata_node_pressure_seconds_total", labels_of({{"resource", resource}}),
              stalled_seconds(files_.read("/proc/pressure/" + resource).value_or("")));
    }
    return {};
  }

 private:
  KernelFiles files_;
  double tick_rate_ = static_cast<double>(sysconf(_SC_CLK_TCK));
};

}  // namespace

std::unique_ptr<SignalSource> host_source(const std::string& root) {
  return std::make_unique<HostSource>(root);
}

}  // namespace strata
