#include <map>

#include "base/text.h"
#include "samples/samples.h"
#include "support/forms.h"

namespace strata {
namespace {

TEST_F(Samples, OnlyTheFailedJobsFailAndEachForItsOwnCause) {
  std::map<std::string, std::string> failed;
  for (const std::string& name : names_in({"nccl-logs", "training-logs", "tensorboard"})) {
    const Report report = diagnose(name);
    if (report.verdict != Verdict::pass)
      failed[name] = std::string(name_of(report.verdict)) + " " + report.findings.at(0).rule + " " +
                     suspects_of(report, "ranks");
  }
  const std::map<std::string, std::string> expected = {
      {"nccl-logs/rccl_info+warn_socket_2nodes_mi300x.txt", "warn network.nccl.socket-fallback "},
      {"nccl-logs/watchdog-timeout_2nodes.out", "fail ml.cuda.error 15"},
      {"nccl-logs/watchdog-timeout_srun-prefix_h200x8.txt", "fail ml.cuda.out-of-memory 7"},
      {"training-logs/llmc_nan_time-limit.log", "fail ml.loss.non-finite "},
      {"training-logs/llmc_stdout.log", "fail scheduler.job.time-limit "},
      {"training-logs/megatron-deepspeed_pdsh-prefix.log", "fail ml.checkpoint.failed "}};
  EXPECT_EQ(failed, expected);
}

TEST_F(Samples, Xid79IsTheCauseOfXid154) {
  const Report report = diagnose("kernel-logs/journal_xid79.txt");
  ASSERT_THAT(rules_of(report.findings), ElementsAre("node.xid.off-the-bus"));
  EXPECT_EQ(report.result["cause"]["code"].integer(), 79);
  ASSERT_THAT(rules_of(report.findings[0].effects),
              ElementsAre("node.pcie.link-down", "node.xid.notice"));
  EXPECT_EQ(report.findings[0].effects[1].code, 154);
}

TEST_F(Samples, TheXidStormIsOneFindingThatAdvisesNoDrain) {
  const Report report = diagnose("kernel-logs/dmesg-decode-iso_xid-storm.log");
  ASSERT_THAT(rules_of(report.findings), ElementsAre("ml.xid.application"));
  EXPECT_EQ(report.findings[0].count, 636);
  EXPECT_EQ(report.findings[0].drain, false);
}

TEST_F(Samples, NoFormOfATextChangesItsResult) {
  for (const std::string& name :
       names_in({"nccl-tests", "nccl-logs", "kernel-logs", "training-logs", "guides", "gpu-smi",
                 "infiniband", "schedulers"})) {
    const std::string text = bytes(name);
    if (name.ends_with(".gz") || read_text(text).formats.empty()) continue;
    const std::string with_writers = essence_of(text, true);
    const std::string without = essence_of(text, false);
    for (const Form& form : input_forms()) {
      if (form.is_of_jobs_only && name.starts_with("schedulers")) continue;
      // One line is too few to tell a host without digits from a word.
      if (form.name == "pdsh without digits" && name.starts_with("guides")) continue;
      const std::string essence = essence_of(form.apply(text), !form.names_a_writer);
      EXPECT_EQ(essence, form.names_a_writer ? without : with_writers) << name << ", " << form.name;
    }
  }
}

TEST_F(Samples, AHealthyLogThatIsCutOffStillDoesNotFail) {
  for (const std::string& name : names_in({"nccl-logs", "training-logs", "tensorboard"})) {
    const std::string text = bytes(name);
    if (diagnose_text(text).verdict == Verdict::fail) continue;
    for (std::size_t eighths = 1; eighths < 8; ++eighths) {
      EXPECT_NE(diagnose_text(text.substr(0, text.size() * eighths / 8)).verdict, Verdict::fail)
          << name << " " << eighths;
    }
  }
}

}  // namespace
}  // namespace strata
