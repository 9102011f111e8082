#pragma once
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "model/report.h"

namespace strata {

// The options that say where a report goes, and their effect.
class Output {
 public:
  Option json_option();
  Option strict_option();
  Option force_option();
  // --json, --html, --csv, --svg and --force.
  void add_options(std::vector<Option>& options);

  // Fails if a file that is to be written is the user's own. For calling before long work.
  Result<void> check_targets() const;
  // Prints and writes the report. Gives the exit status for its verdict. Text goes to standard
  // error where standard output is for what the command makes.
  enum class Stream : std::uint8_t { output, error };
  Result<int> deliver(const Report& report, Stream stream = Stream::output) const;
  // The report as text, on standard error.
  static void tell(const Report& report);
  // Saves a script or manifest, or without a path prints it, unless it is to be in the JSON.
  Result<void> save_product(const std::string& path, std::string_view content) const;
  int status_of(Verdict verdict) const;
  // Passes an error on, after printing the JSON document that --json promises.
  tl::unexpected<Error> give_up(std::string_view command, const Error& error) const;
  Result<void> write_files(const Report& report) const;

  bool wants_documents() const { return json_ || !(html_ + csv_ + svg_).empty(); }
  bool wants_csv() const { return !csv_.empty(); }
  bool is_json() const { return json_; }
  bool is_strict() const { return strict_; }
  bool is_forced() const { return force_; }

 private:
  bool json_ = false;
  bool strict_ = false;
  bool force_ = false;
  std::string html_;
  std::string csv_;
  std::string svg_;
};

Result<void> print(std::string_view text);

}  // namespace strata
