#include <gmock/gmock.h>

#include "core/analysis/holders/block_holders.h"
#include "core/output/text/finding_text.h"
#include "tests/support/job.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

/// The holder that a leak is given when the only search found one of its blocks at `path`, just after its
/// birth.
std::string holderAfterEarlySighting(std::string_view path) {
  const Job job({.habit = Habit::Leak});
  const BlockId first = summarize(viewOf(job.recording)).leaks.at(0)->blocks.front();

  const auto recording = std::const_pointer_cast<Recording>(job.recording);
  const HolderId holder(recording->holders.size());
  recording->holders.push_back({.step = recording->stacks.intern(path)});
  Device& device = recording->devices.at(0);
  const Moment moment = device.blocks[first].born;
  device.searches.push_back({moment});
  device.sightings = BlockAttribute<Sighting>({{first, {moment, holder}}});
  return pathOf(*recording, summarize(viewOf(recording)).leaks.at(0)->holder.holder);
}

TEST(TrendHolders, AVariableThatHeldOneNewBlockIsNotBlamedForTheLeak) {
  EXPECT_EQ(holderAfterEarlySighting("train():out"), "");
}

TEST(TrendHolders, AContainerThatHeldOneNewBlockIsNamed) {
  EXPECT_EQ(holderAfterEarlySighting("history[*]"), "history[*]");
}

}  // namespace
}  // namespace tidemark::test
