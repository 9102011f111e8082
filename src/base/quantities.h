#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace strata {

// In seconds. Slurm's forms, in which a bare number is minutes, or "2h", "1h30m" and "1.5 days".
std::optional<std::int64_t> parse_time_limit(std::string_view text);
// As a stopwatch shows it: "75.5", "1:15", "0:01:15" or "2-00:01:15".
std::optional<double> seconds_in_clock_time(std::string_view text);
// "36:00:00".
std::string hours_minutes_seconds(std::int64_t seconds);

// "64G", "64GB" and "64Gi" are all binary, as they are to Slurm and PBS. A bare number is MiB.
std::optional<std::int64_t> parse_mebibytes(std::string_view text);
// In lower case, without spaces, and with a point for a decimal comma. The comma of "1,5" is one,
// and that of "1,024" parts thousands.
std::string plain_numeral(std::string_view text);

// In bytes. "80GB", "80 G" and the French "80 Go" are decimal, and "80 GiB" is binary.
struct TypedSize {
  double bytes = 0;
  bool is_binary = false;
};
std::optional<TypedSize> parse_size(std::string_view text);
// "80 GB", "1.25 GB" or "131 kB".
std::string decimal_size(double bytes);
// In whole GiB or else MiB, with that one of the two suffixes.
std::string memory_size(std::int64_t mebibytes, std::string_view gibi, std::string_view mebi);

}  // namespace strata
