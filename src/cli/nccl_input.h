#pragma once
#include <string>
#include <vector>

#include "cli/job_input.h"
#include "collective/test_job.h"
#include "collective/yardsticks.h"

namespace strata {

// The options that describe a run of nccl-tests.
class TestInput {
 public:
  void add_options(std::vector<Option>& options);
  Result<Expectations> load_site() const;
  Result<TestSettings> settings(const Expectations& site) const;
  const JobInput& job() const { return job_; }
  const std::string& algorithm() const { return given_.algorithm; }

 private:
  JobInput job_;
  TestSettings given_;
  std::string via_;
  std::string min_bytes_;
  std::string max_bytes_;
  std::string factor_ = "2";
  std::string iterations_ = "20";
};

// The options that say what runs are held to.
class YardstickInput {
 public:
  void add_options(std::vector<Option>& options);
  Result<Standards> standards(const Expectations& site, const std::string& algorithm) const;

 private:
  std::vector<std::string> baseline_;
  std::string fabric_;
  std::string nics_;
  std::string warn_below_;
  std::string fail_below_;
};

}  // namespace strata
