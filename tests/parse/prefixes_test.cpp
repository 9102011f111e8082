#include "support/reading.h"

namespace strata {
namespace {

const std::string kOutOfMemory = "torch.OutOfMemoryError: CUDA out of memory.\n";
const std::string kXid =
    "NVRM: Xid (PCI:0000:3b:00): 48, pid=7, name=python, An uncorrectable error\n";

TEST(LauncherPrefix, NamesTheWriter) {
  for (const auto& [prefix, writer] : std::vector<std::pair<std::string, std::string>>{
           {" 12: ", "task 12"},
           {"gpu017: ", "a process on gpu017"},
           {"[1,3]<stderr>:", "task 3"},
           {"[prterun-n1-99@1,3]<stdout>: ", "task 3"},
           {"[default5]:", "local rank 5"},
           {"gpu017: [default1]:[rank9]: ", "rank 9 on gpu017"},
           {"[pod/train-2/main] 2025-03-01T10:00:00.1Z ", "a process on train-2"},
           {"2: [rank19]: bar\r", "rank 19"},
           {"python3: ", ""}}) {
    const FileRecords file = read_text(prefix + kOutOfMemory);
    ASSERT_EQ(file.events.size(), 1) << prefix;
    EXPECT_EQ(describe_process(file.events[0].subject), writer) << prefix;
  }
}

TEST(KernelPrefix, GivesTheTimeInEveryFormat) {
  for (const auto& [prefix, time] : std::vector<std::pair<std::string, std::string>>{
           {"[  812.250000] ", "boot+812.2 s"},
           {"<4>[812.300000] ", "boot+812.3 s"},
           {"[  812.300000 <    0.000004>] ", "boot+812.3 s"},
           {"4,3973,812300000,-;", "boot+812.3 s"},
           {"[Sat Mar  1 10:20:30 2025] ", "2025-03-01 10:20:30"},
           {"2025-03-01T10:20:30,000001+00:00 ", "2025-03-01 10:20:30"},
           {"kern  :warn  : 2025-03-01T11:20:30,000001+01:00 ", "2025-03-01 10:20:30"},
           {"Mar 01 10:20:30 gpu7 kernel: ", "03-01 10:20:30"},
           {"Mar  1 10:20:30 gpu7 kernel: [  812.300000] ", "03-01 10:20:30"},
           {"2025-03-01T10:20:30+0000 gpu7 kernel: ", "2025-03-01 10:20:30"},
           {"1740824430.000000 gpu7 kernel: ", "2025-03-01 10:20:30"},
           {"", ""}}) {
    const FileRecords file = read_text(prefix + kXid);
    ASSERT_EQ(file.events.size(), 1) << prefix;
    EXPECT_EQ(to_display(file.events[0].at.time), time) << prefix;
    EXPECT_EQ(file.events[0].subject.node, prefix.find("gpu7") == std::string::npos ? "" : "gpu7")
        << prefix;
    EXPECT_THAT(file.formats, ElementsAre("kernel-log"));
  }
}

TEST(Scanner, AKernelLogNeedsNeitherAHostNorAFault) {
  for (const std::string stamp :
       {"2025-03-01T10:20:30.000001Z", "2025-03-01T10:20:30-0500", "Mar  1 10:20:30"}) {
    const FileRecords file = read_text(stamp + " kernel: Linux version 6.1.0\n");
    EXPECT_THAT(file.formats, ElementsAre("kernel-log")) << stamp;
    EXPECT_THAT(file.placement.hosts, IsEmpty()) << stamp;
  }
  for (const std::string stamp : {"2025-03-01 10:20:30", "2025-03-01T10:20:30.000000001Z"})
    EXPECT_THAT(read_text(stamp + " kernel: flash attention\n").formats, IsEmpty()) << stamp;
}

TEST(Scanner, TakesQuotedMessagesForNoEvents) {
  EXPECT_THAT(
      kinds_of(read_text(healthy_steps(2) + "ada@login1:~$ grep 'CUDA out of memory' *.out\n"
                                            "+ grep -q 'CUDA out of memory' log\n"
                                            "    if \"CUDA out of memory\" in str(error):\n")),
      IsEmpty());
}

TEST(Scanner, CountsEveryEventOfAStormThatItCannotKeep) {
  const FileRecords file =
      read_text(for_steps(5000, [](int) { return kXid; }), {.repeats_kept = 10});
  std::uint64_t count = 0;
  for (const Event& event : file.events) count += event.count;
  EXPECT_EQ(file.events.size(), 10);
  EXPECT_EQ(count, 5000);
  EXPECT_EQ(file.events.back().at.line, 9999);
}

}  // namespace
}  // namespace strata
