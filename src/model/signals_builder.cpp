#include "model/signals_builder.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/number.h"
#include "base/text.h"
#include "model/labels.h"

namespace strata {
namespace {

using Kind = SignalsBuilder::Tap::Kind;

constexpr std::size_t kMostTracks = 4096;
constexpr std::size_t kStepsForEachRow = 12;
constexpr double kLargestValue = 1e30;

struct Source {
  std::string_view name;  // After "strata_".
  Meter meter;
};
constexpr auto kSources = std::to_array<Source>({
    {"gpu_utilization_ratio", Meter::gpu_busy},
    {"gpu_memory_utilization_ratio", Meter::gpu_memory_busy},
    {"gpu_throttle_seconds_total", Meter::gpu_throttled},
    {"gpu_sm_clock_hertz", Meter::gpu_clock},
    {"job_gpu_processes", Meter::gpu_processes},
    {"gpu_ecc_errors_total", Meter::ecc_errors},
    {"gpu_nvlinks_up", Meter::nvlinks},
    {"gpu_nvlink_errors_total", Meter::nvlink_errors},
    {"gpu_pcie_lanes", Meter::pcie_width},
    {"gpu_pcie_errors_total", Meter::pcie_errors},
    {"node_pressure_seconds_total", Meter::memory_pressure},
    {"network_up", Meter::port_down},
    {"network_rate_bytes_per_second", Meter::port_rate},
    {"network_errors_total", Meter::port_errors},
    {"network_retransmissions_total", Meter::port_retransmissions},
    {"network_congestion_total", Meter::port_congestion},
    {"network_sent_bytes_total", Meter::rdma_sent},
    {"network_tcp_sent_segments_total", Meter::tcp_sent},
    {"network_tcp_retransmissions_total", Meter::tcp_retransmissions},
    {"network_tcp_out_of_order_total", Meter::tcp_out_of_order},
    {"storage_metadata_operations_total", Meter::metadata_calls},
    {"storage_metadata_seconds_total", Meter::metadata_seconds},
    {"storage_probe_seconds", Meter::probe_seconds},
    {"storage_operations_total", Meter::read_calls},
    {"storage_operation_seconds_total", Meter::read_seconds},
    {"job_cpu_seconds_total", Meter::job_cpu},
    {"job_read_bytes_total", Meter::job_read},
    {"job_written_bytes_total", Meter::job_written},
    {"job_device_written_bytes_total", Meter::job_stored},
    {"job_network_sent_bytes_total", Meter::job_sent},
    {"model_data_wait_seconds", Meter::data_wait},
    {"rank_cpu_seconds_total", Meter::rank_cpu},
    {"rank_cpu_wait_seconds_total", Meter::rank_cpu_wait},
    {"rank_cpus", Meter::rank_cpus},
    {"rank_stopped", Meter::rank_stopped},
    {"rank_in_io", Meter::rank_in_io},
    {"rank_data_wait_seconds", Meter::rank_data_wait},
    {"rank_allreduce_seconds", Meter::rank_allreduce},
});

// The series that are used, and have no track. Those of no kind say which GPU is whose.
constexpr auto kOthers = std::to_array<std::pair<std::string_view, Kind>>({
    {"strata_model_step", Kind::step},
    {"strata_model_last_step_age_seconds", Kind::age},
    {"strata_model_step_seconds", Kind::pace},
    {"strata_model_throughput", Kind::throughput},
    {"strata_job_start_time_seconds", Kind::start},
    {"strata_gpu_info", Kind::none},
    {"strata_job_gpu_info", Kind::none},
    {"strata_rank_gpu_info", Kind::none},
});

std::optional<Kind> kind_without_track(std::string_view name) {
  for (const auto& [other, kind] : kOthers) {
    if (other == name) return kind;
  }
  return std::nullopt;
}

const Source* source_of(std::string_view name) {
  if (!consume(name, "strata_")) return nullptr;
  const auto* const found = std::ranges::find(kSources, name, &Source::name);
  return found == kSources.end() ? nullptr : found;
}

std::optional<Meter> of_port_counter(const std::string& counter) {
  if (counter == "link_downed") return Meter::port_flaps;
  if (is_one_of(counter, {"port_xmit_discards", "tx_dropped", "out_of_buffer"}))
    return Meter::port_congestion;
  if (is_one_of(counter, {"out_of_sequence", "duplicate_request"}))
    return Meter::port_retransmissions;
  // A switch's own errors, and frames of unknown protocols, say nothing of this link.
  const bool is_of_link = contains_any(counter, {"symbol", "link_", "icrc", "overrun"}) ||
                          is_one_of(counter, {"port_rcv_errors", "rx_errors", "tx_errors"});
  return is_of_link ? std::optional(Meter::port_errors) : std::nullopt;
}

// Some series stand for one meter or another, or none, by their labels.
std::optional<Meter> refine(Meter meter, std::string_view labels) {
  const auto only = [&](bool holds) { return holds ? std::optional(meter) : std::nullopt; };
  switch (meter) {
    case Meter::gpu_throttled: {
      const std::string reason = label_in(labels, "reason");
      if (reason == "power_cap") return Meter::gpu_capped;
      return only(contains_any(reason, {"thermal", "brake", "hardware_slowdown"}));
    }
    case Meter::memory_pressure:
      return only(label_in(labels, "resource") == "memory");
    case Meter::port_errors:
      return of_port_counter(label_in(labels, "counter"));
    case Meter::rdma_sent:
      return label_in(labels, "port").empty() ? Meter::ethernet_sent : meter;
    case Meter::read_calls:
    case Meter::read_seconds:
      return only(label_in(labels, "operation") == "read");
    default:
      return meter;
  }
}

std::string device_in(std::string_view labels) {
  const std::string port = label_in(labels, "port");
  return label_in(labels, "gpu") + label_in(labels, "mount") + label_in(labels, "device") +
         (port.empty() ? "" : "/" + port);
}

template <typename Item>
void keep_rows(std::vector<Item>& items, const std::vector<std::size_t>& rows) {
  if (items.empty()) return;
  for (std::size_t i = 0; i < rows.size(); ++i) items[i] = items[rows[i]];
  items.resize(rows.size());
}

// The first, the last `exact`, and about `others` between them that are evenly spread in time.
template <typename Item, typename TimeOf>
std::vector<std::size_t> spread(const std::vector<Item>& items, std::size_t exact,
                                std::size_t others, TimeOf time_of) {
  const double apart =
      (time_of(items[items.size() - exact]) - time_of(items[0])) / static_cast<double>(others);
  std::vector<std::size_t> rows = {0};
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (i + exact >= items.size() || time_of(items[i]) - time_of(items[rows.back()]) > apart)
      rows.push_back(i);
  }
  return rows;
}

}  // namespace

bool is_metered(std::string_view name) {
  return source_of(name) != nullptr || kind_without_track(name);
}

std::vector<std::string> metered_series() {
  std::vector<std::string> names;
  names.reserve(kSources.size() + kOthers.size());
  for (const Source& source : kSources) names.push_back("strata_" + std::string(source.name));
  for (const auto& [name, kind] : kOthers) names.emplace_back(name);
  return names;
}

void SignalsBuilder::note_gpus(std::string_view name, std::string_view labels) {
  const std::string gpu = label_in(labels, "gpu");
  if (addresses_.size() + signals_.gpus.size() + signals_.rank_gpus.size() > kMostTracks) return;
  if (name == "strata_gpu_info") addresses_[gpu] = label_in(labels, "pci");
  if (name == "strata_job_gpu_info" || signals_.gpus.contains(gpu))
    signals_.gpus[gpu] = addresses_[gpu];
  if (const auto rank = parse_integer(label_in(labels, "rank"))) signals_.rank_gpus[*rank] = gpu;
}

SignalsBuilder::Tap SignalsBuilder::tap(std::string_view name, std::string_view labels) {
  if (name.ends_with("gpu_info")) note_gpus(name, labels);
  const Source* source = source_of(name);
  if (source == nullptr) return {kind_without_track(name).value_or(Kind::none)};
  const auto meter = refine(source->meter, labels);
  if (!meter || !label_in(labels, "mig_instance").empty() || places_.size() >= kMostTracks)
    return {};
  MeterTrack track{*meter, device_in(labels), parse_integer(label_in(labels, "rank"))};
  const auto [place, is_new] =
      places_.try_emplace({track.meter, track.device, track.rank}, places_.size());
  if (is_new) {
    signals_.tracks.push_back(std::move(track));
    levels_.emplace_back();
  }
  const Kind level = *meter == Meter::port_down ? Kind::inverse : Kind::gauge;
  return {name.ends_with("_total") ? Kind::counter : level, place->second};
}

void SignalsBuilder::add(Tap& tap, double value) {
  if (tap.kind == Kind::none || !(std::abs(value) < kLargestValue)) return;
  if (tap.kind == Kind::step) {
    step_ = value;
  } else if (tap.kind == Kind::age) {
    age_ = std::max(value, 0.0);
  } else if (tap.kind == Kind::throughput) {
    throughput_ = value;
  } else if (tap.kind == Kind::pace) {
    step_seconds_ = value;
  } else if (tap.kind == Kind::start) {
    signals_.started = value;
  } else {
    Level& level = levels_[tap.track];
    level.is_seen = true;
    if (tap.kind == Kind::counter) {
      level.total += std::max(value - tap.last.value_or(value), 0.0);
      tap.last = value;
    } else {
      level.gauge = tap.kind == Kind::gauge ? value : 1 - value;
    }
  }
}

void SignalsBuilder::mark_step(double time) {
  const auto step = std::exchange(step_, std::nullopt);
  const auto age = std::exchange(age_, std::nullopt);
  std::vector<StepMark>& steps = signals_.steps;
  if (!age) return;
  const double logged = time - *age;
  // Without a step's number, each new loss counts as one.
  const bool is_new =
      steps.empty() || (step ? *step != steps.back().step : logged > steps.back().time + 0.25);
  if (!is_new) return;
  const double number = step.value_or(steps.empty() ? 0 : steps.back().step + 1);
  if (!steps.empty() && number < steps.back().step) steps.clear();
  if (!steps.empty() && logged <= steps.back().time) steps.pop_back();
  if (!steps.empty() && logged <= steps.back().time) return;
  steps.push_back({logged, number, throughput_, step_seconds_});
  if (const std::size_t most = most_rows_ * kStepsForEachRow; steps.size() > most)
    keep_rows(steps,
              spread(steps, most / 6, most / 2, [](const StepMark& one) { return one.time; }));
}

void SignalsBuilder::end_row(double time) {
  std::vector<double>& times = signals_.times;
  // After a clock was set back, rows are passed over until it has caught up.
  const bool is_next = time > (times.empty() ? 0 : times.back()) && time < kLargestValue;
  if (!is_next) return;
  const double elapsed = times.empty() ? 0 : time - times.back();
  times.push_back(time);
  for (std::size_t i = 0; i < levels_.size(); ++i) {
    Level& level = levels_[i];
    MeterTrack& track = signals_.tracks[i];
    if (level.is_seen && track.lived.from == 0) {
      track.lived.from = time;
    } else if (level.is_seen) {
      level.total += level.gauge * (time - std::max(track.lived.to, time - (100 * elapsed)));
    }
    if (std::exchange(level.is_seen, false)) track.lived.to = time;
    if (level.total == 0 && track.totals.empty()) continue;
    if (track.totals.empty()) track.totals.resize(times.size() - 1);
    track.totals.push_back(level.total);
  }
  mark_step(time);
  if (times.size() >= most_rows_) thin();
}

void SignalsBuilder::thin() {
  const auto rows =
      spread(signals_.times, most_rows_ / 6, most_rows_ * 2 / 3, [](double time) { return time; });
  keep_rows(signals_.times, rows);
  for (MeterTrack& track : signals_.tracks) keep_rows(track.totals, rows);
}

}  // namespace strata
