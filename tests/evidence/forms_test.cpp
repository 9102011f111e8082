#include "support/forms.h"

#include <random>

#include "report/data.h"
#include "report/html.h"
#include "report/text.h"
#include "support/listings.h"
#include "support/program.h"
#include "support/reading.h"

namespace strata {
namespace {

std::vector<std::string> texts() {
  return {
      content_of(project_root() / "examples/killed-rank/node1.log"),
      healthy_steps(30) +
          "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\nKeyError: 'x'\n",
      "step,loss\n1,2.5\n2,nan\n3,nan\n",
      "{\n  \"log_history\": [\n    {\"loss\": 2.5, \"step\": 1},\n    {\"loss\": 1.5, \"step\": "
      "2}\n  ]\n}\n",
      "[  900.000000] eth0: up\n[  901.000000] NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has "
      "fallen off the bus.\n[  902.000000] bye\n",
      "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
      "  1000000 250000 float sum -1 20.00 50.00 75.00 0 25.00 40.00 60.00 0\n# Avg bus bandwidth "
      ": 67.5\n",
      "<nvidia_smi_log>\n<gpu id=\"0:3B:00.0\">\n<uuid>GPU-1</uuid>\n</gpu>\n</nvidia_smi_log>\n",
      "llite.fs-01.stats=\nsnapshot_time  1.5 secs.nsecs\nread_bytes  2 samples [bytes] 1 9 10\n",
      "job_stats:\n- job_id:  41\n  snapshot_time:  1\n  open:  { samples:  5, unit:  reqs }\n",
      for_steps(3, [](int n) { return "_fs_io_s_ _rc_ 0 _fs_ a _br_ " + std::to_string(n); }),
      kSqueue,
      kSacct,
      kScontrolNodes,
      kQstat,
      kPbsNodes,
      kPods,
      "device s:/a mounted on /a with fstype nfs statvers=1.1\n\tbytes:\t1 2 3 4 5 6 7 8\n\tREAD: "
      "1 1 0 0 0 5 20 21\n",
      "CA 'mlx5_0'\n\tPort 1:\n\t\tState: Down\n\t\tRate: 400\n"};
}

TEST(InputForms, ChangeNoResult) {
  for (const std::string& text : texts()) {
    ASSERT_FALSE(read_text(text).formats.empty()) << text;
    const bool is_listing = !read_text(text).listing.scheduler.empty();
    for (const Form& form : input_forms()) {
      if (is_listing && form.is_of_jobs_only) continue;
      EXPECT_EQ(essence_of(form.apply(text), !form.names_a_writer),
                essence_of(text, !form.names_a_writer))
          << form.name;
    }
  }
}

TEST(InputForms, AHealthyLogThatIsCutOffAnywhereYieldsNoFinding) {
  const std::string tail = "step=41 loss=2.1951 grad_norm=1.0e-01 info: nanobatch 3 of 4\n";
  for (std::size_t length = 0; length <= tail.size(); ++length) {
    EXPECT_THAT(rules_of(diagnose_text(healthy_steps(40) + tail.substr(0, length)).findings),
                IsEmpty())
        << length;
  }
}

TEST(InputForms, DamagedTextYieldsOnlyLinesThatExist) {
  std::mt19937 dice(10);
  const std::vector<std::string> originals = texts();
  for (int i = 0; i < 300; ++i) {
    std::string text = originals[dice() % originals.size()];
    for (int edit = 0; edit < 6 && !text.empty(); ++edit) {
      const std::string& other = originals[dice() % originals.size()];
      const std::size_t at = dice() % text.size();
      const std::string piece = other.substr(dice() % other.size(), 60);
      text.replace(at, dice() % 20, edit == 0 ? "99999999999" : piece);
    }
    const Report report = diagnose_text(text);
    const auto lines = static_cast<std::uint64_t>(std::ranges::count(text, '\n')) + 1;
    for (const TimelineEntry& entry : report.timeline) ASSERT_LE(entry.where.line, lines);
    ASSERT_THAT(render_html(report) + render_text(report, {}) + render_json(report),
                HasSubstr("</html>"));
  }
}

}  // namespace
}  // namespace strata
