#pragma once
#include <optional>
#include <string>
#include <string_view>

// Figures for the tables of `queue` and `usage`. For people, what is unknown is "?".
namespace strata {

std::string name_cell(std::string_view name);
std::string count_cell(std::optional<double> count);
// With as many decimals as its size calls for.
std::string amount_cell(std::optional<double> amount);
std::string duration_cell(std::optional<double> seconds);
std::string bytes_cell(std::optional<double> bytes);
// For CSV, where what is unknown is empty.
std::string exact_cell(std::optional<double> value);
// "1 job", "2 jobs".
std::string count_of(double count, std::string_view noun);

}  // namespace strata
