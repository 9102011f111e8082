#include "layers/ml/signals/followed_file.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "support/program.h"
#include "system/process.h"

namespace strata {
namespace {

TEST(FollowedFile, ANewLogIsNotDatedBeforeWhatWasSeenBeforeIt) {
  const Scratch scratch;
  const std::string folder(before(scratch.run("pwd").out, "\n"));
  const double earlier = seconds_since_1970();
  scratch.write("new.log", "step 4 loss 2.5\n");
  const std::string path = folder + "/new.log";
  // As the kernel's clock for files has it, a tick behind.
  std::filesystem::last_write_time(
      path, std::filesystem::last_write_time(path) - std::chrono::milliseconds(4));
  FollowedFile file(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)), TrainingFeed::Kind::log,
                    earlier - 10, "1");
  ASSERT_TRUE(file.poll(earlier + 5));
  const double seen = file.feed().state().figures.at("loss").seen;
  EXPECT_GT(seen, earlier);
  EXPECT_LT(seen, seconds_since_1970() + 1);
}

}  // namespace
}  // namespace strata
