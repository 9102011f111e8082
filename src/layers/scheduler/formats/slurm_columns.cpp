#include "layers/scheduler/formats/slurm_columns.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/number.h"
#include "base/quantities.h"
#include "base/text.h"
#include "layers/scheduler/formats/gpu_counts.h"

namespace strata {
namespace {

using Row = std::vector<std::string>;
using CellTest = std::function<bool(std::string_view)>;

bool is_absent(std::string_view cell) {
  return is_one_of(cell, {"", "N/A", "None", "Unknown", "(null)"});
}

class Inference {
 public:
  explicit Inference(const std::vector<Row>& rows) : rows_(rows), fields_(rows[0].size()) {}

  std::vector<SlurmField> run() {
    const auto states =
        columns([](auto cell) { return cell.size() > 3 && !slurm_job_state(cell).empty(); });
    if (states.empty()) return {};
    name(state_ = states[0], SlurmField::state);
    if (!find_ids()) return {};
    const auto amounts = columns([](auto cell) {
      return is_absent(cell) ||
             (!tres_amount(cell, "cpu").empty() && !tres_amount(cell, "node").empty());
    });
    // sacct's requested and allocated TRES look alike, and nearly always agree on GPUs.
    if (!amounts.empty()) name(amounts[0], SlurmField::tres);
    find_times();
    find_reason();
    const bool has_time = std::ranges::count(fields_, SlurmField::start) > 0;
    const bool is_sure = !amounts.empty() || has_time || (id_ == 0 && rows_.size() > 1);
    return is_sure ? fields_ : std::vector<SlurmField>();
  }

 private:
  void name(std::size_t column, SlurmField field) { fields_[column] = field; }

  // Those without a name that have some content, and whose every cell passes.
  std::vector<std::size_t> columns(const CellTest& passes) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (fields_[i] == SlurmField::none &&
          std::ranges::all_of(rows_, [&](const Row& row) { return passes(row[i]); }) &&
          any(i, [](auto cell) { return !is_absent(cell); }))
        found.push_back(i);
    }
    return found;
  }

  bool any(std::size_t column, const CellTest& passes) const {
    return std::ranges::any_of(rows_, [&](const Row& row) { return passes(row[column]); });
  }

  bool find_ids() {
    const auto ids = columns(is_slurm_job_id);
    auto found = std::ranges::find_if(ids, [&](std::size_t i) {
      return any(i, [](auto cell) { return contains_any(cell, {"_", "+", ".batch", ".extern"}); });
    });
    if (found == ids.end() && !ids.empty() && ids[0] == 0) found = ids.begin();
    if (found == ids.end()) return false;
    name(id_ = *found, SlurmField::id);
    const auto own = std::ranges::find_if(ids, [&](std::size_t i) {
      return (i + 1 == id_ || i == id_ + 1) && std::ranges::all_of(rows_, [&](const Row& row) {
               return contains_any(row[id_], {"_", "+"})
                          ? parse_integer(before(row[i], ".")) >=
                                parse_integer(before(before(row[id_], "_"), "+"))
                          : row[i] == row[id_];
             });
    });
    if (own != ids.end()) name(*own, SlurmField::own_id);
    return true;
  }

  // Whether `length` is the time from `start` to `end` in most rows that have all three.
  bool spans(std::size_t start, std::size_t end, std::size_t length) const {
    int balance = 0;
    for (const Row& row : rows_) {
      const auto between = seconds_between(listed_time(row[start]), listed_time(row[end]));
      const auto stated = seconds_in_clock_time(row[length]);
      if (between && stated && *between != 0) balance += std::abs(*between - *stated) <= 1 ? 1 : -1;
    }
    return balance > 0;
  }

  // The start and end are the two times that a duration joins, and the submission precedes all.
  void find_times() {
    const auto times = columns([](auto cell) {
      return is_absent(cell) || (contains(cell, "T") && find_timestamp(cell).has_date());
    });
    const auto lengths = columns([](auto cell) { return seconds_in_clock_time(cell).has_value(); });
    const auto precedes = [&](std::size_t a, std::size_t b) {
      return std::ranges::all_of(rows_, [&](const Row& row) {
        return !is_absent(row[a]) && (is_absent(row[b]) || row[a] <= row[b]);
      });
    };
    // A wait joins two times as well, so the latest end wins.
    std::optional<std::array<std::size_t, 3>> run;
    for (std::size_t i = 0; times.size() <= 8 && i < times.size() * times.size(); ++i) {
      const std::size_t start = times[i / times.size()];
      const std::size_t end = times[i % times.size()];
      const auto length =
          std::ranges::find_if(lengths, [&](auto one) { return spans(start, end, one); });
      if (length != lengths.end() && is_an_end(end) && (!run || precedes((*run)[0], start)))
        run = {start, end, *length};
    }
    if (run) {
      name((*run)[0], SlurmField::start);
      name((*run)[1], SlurmField::end);
      name((*run)[2], SlurmField::elapsed);
    }
    const auto first = std::ranges::find_if(times, [&](std::size_t one) {
      return fields_[one] == SlurmField::none &&
             std::ranges::all_of(times, [&](std::size_t other) { return precedes(one, other); });
    });
    if (first != times.end() && (run || any(state_, [](auto cell) { return cell == "PENDING"; })))
      name(*first, SlurmField::submit);
  }

  // Jobs that have ended have one, and those that run have none.
  bool is_an_end(std::size_t column) const {
    return std::ranges::none_of(rows_, [&](const Row& row) {
      return is_one_of(row[state_], {"RUNNING", "PENDING"}) && !is_absent(row[column]);
    });
  }

  void find_reason() {
    for (const std::size_t i :
         columns([](auto cell) { return !cell.empty() && is_upper(cell[0]); })) {
      if (any(i, [](auto cell) {
            return is_one_of(cell, {"None", "Priority", "Resources", "Dependency"});
          })) {
        name(i, SlurmField::reason);
        return;
      }
    }
  }

  const std::vector<Row>& rows_;
  std::vector<SlurmField> fields_;
  std::size_t state_ = 0;
  std::size_t id_ = 0;
};

}  // namespace

std::vector<SlurmField> infer_columns(const std::vector<std::vector<std::string>>& rows) {
  return rows.empty() ? std::vector<SlurmField>() : Inference(rows).run();
}

}  // namespace strata
