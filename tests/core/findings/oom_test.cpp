#include <gmock/gmock.h>

#include "core/output/text/finding_text.h"
#include "tests/support/job.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

using Cause = OomVerdict::Cause;
using testing::HasSubstr;
using testing::Not;

constexpr std::array kTrainingLoops{Loop::Plain,         Loop::Amp,          Loop::Gan,
                                    Loop::Lightning,     Loop::Accumulation, Loop::TwoOptimizers,
                                    Loop::WithEvaluation};

Bytes peakReservedOf(const Job::Plan& plan) {
  return viewOf(Job(plan).recording)->levels().peak().level.reserved;
}

TEST(Oom, NamesTheLineThatMadeALargerBatch) {
  for (const Loop loop : kTrainingLoops) {
    for (unsigned seed = 0; seed < 8; ++seed) {
      SCOPED_TRACE(testing::Message() << "loop " << static_cast<int>(loop) << ", seed " << seed);
      Job::Plan plan{.loop = loop,
                     .seed = seed,
                     .options = {.annotations = seed % 2 == 0, .nativeFrames = seed > 5},
                     .times = 256};
      plan.options.limit = {peakReservedOf(plan) + (400 * kMiB), seed % 3 == 0};
      plan.oddStep = 7;
      const Summary summary = summarize(viewOf(Job(plan).recording));
      ASSERT_EQ(summary.ooms.size(), 1);
      const OomVerdict& verdict = summary.ooms[0];
      EXPECT_EQ(verdict.step, 7);
      EXPECT_EQ(verdict.phase, Phase::Forward);
      EXPECT_EQ(verdict.processLimit, plan.options.limit->perProcess);
      ASSERT_TRUE(verdict.difference);
      EXPECT_EQ(summary.source().sites.location(summary.source().siteOf(verdict.difference->block)),
                "/job/train.py:21");
      EXPECT_TRUE(verdict.difference->larger);
      EXPECT_EQ(verdict.difference->now, 256 * verdict.difference->before);
      EXPECT_THAT(summary.leaks, testing::IsEmpty());
    }
  }
}

TEST(Oom, AStepThatPeaksAboveTheOthersIsComparedWithAnOrdinaryOne) {
  for (const bool repeats : {false, true}) {
    const Summary summary = summarize(viewOf(Job({.oddStep = 6, .repeatsForward = repeats}).recording));
    ASSERT_TRUE(summary.unusualStep);
    EXPECT_EQ(summary.unusualStep->step, 6);
    EXPECT_EQ(summary.unusualStep->ordinaryStep, 5);
    EXPECT_EQ(summary.unusualStep->larger, !repeats);
    EXPECT_EQ(summary.unusualStep->now, 8 * summary.unusualStep->before);
  }
  for (const Loop loop : kTrainingLoops)
    EXPECT_FALSE(summarize(viewOf(Job({loop, Habit::Leak}).recording)).unusualStep);
}

TEST(Oom, BlamesALeakThatFilledTheCard) {
  for (const Loop loop : kTrainingLoops) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      SCOPED_TRACE(testing::Message() << "loop " << static_cast<int>(loop) << ", seed " << seed);
      Job::Plan plan{
          .loop = loop, .habit = Habit::KeepsGraph, .seed = seed, .options = {.annotations = seed % 2 == 0}};
      plan.options.limit = {peakReservedOf(plan) + (20 * kMiB), false};
      plan.steps = 100'000;
      const Summary summary = summarize(viewOf(Job(plan).recording));
      ASSERT_EQ(summary.ooms.size(), 1);
      ASSERT_EQ(summary.ooms[0].leaked.size(), 1);
      EXPECT_EQ(summary.source().sites.location(summary.ooms[0].leaked[0].site), kHabitSite);
    }
  }
}

TEST(Oom, SaysWhenALeakWillFillTheCard) {
  const Job job({.habit = Habit::Leak});
  const Bytes peak = viewOf(job.recording)->levels().peak().level.active;
  EXPECT_FALSE(stepsUntilFull(Source(job.recording, 0)));
  EXPECT_EQ(stepsUntilFull(Source(job.recording, 0, {.capacity = peak + (40 * job.keptBytes)})), 40);
}

/// Fills 2 GiB with segments in each of which line 3 keeps `kept` bytes, and then asks for `request`.
Summary runOutWith(Bytes kept, Bytes request) {
  Script script({.limit = MemoryLimit{2 * kGiB, false}});
  const auto main = script.call("main.py", "<module>", 1);
  Tensors pins;
  Tensors fillers;
  for (int i = 0; i < 8; ++i) {
    script.line(2);
    script.tensor(256 * kMiB);
    script.line(3);
    pins.push_back(script.tensor(kept));
    script.line(4);
    fillers.push_back(script.tensor((256 * kMiB) - kept));
  }
  fillers.clear();
  script.line(5);
  EXPECT_THROW(script.tensor(request), Script::OutOfMemory);
  return summarize(std::make_shared<View>(
      std::make_shared<Source>(script.dump(), 0, Hints{.capacity = 3 * kGiB}), Filter()));
}

TEST(Oom, FragmentationNamesWhatPinsTheSegmentsAndASettingThatHelps) {
  const Summary summary = runOutWith(30 * kMiB, 300 * kMiB);
  const OomVerdict& verdict = summary.ooms.at(0);
  EXPECT_EQ(verdict.cause, Cause::Fragmentation);
  EXPECT_EQ(verdict.unusable, 8 * (226 * kMiB));
  EXPECT_EQ(verdict.largestFree, 226 * kMiB);
  EXPECT_EQ(verdict.outsideAllocator, kGiB);
  EXPECT_EQ(summary.source().sites.location(verdict.pinnedBy.at(0).site), "main.py:3");
  EXPECT_THAT(describe(summary, findingsOf(summary).at(0)).detail, HasSubstr("PYTORCH_CUDA_ALLOC_CONF="));
}

TEST(Oom, IsCapacityIfTheCacheIsSmallOrCouldNotHaveCoveredTheRequest) {
  for (const auto& [kept, request] : {std::pair(240 * kMiB, 100 * kMiB), {30 * kMiB, 1900 * kMiB}}) {
    const Summary summary = runOutWith(kept, request);
    EXPECT_EQ(summary.ooms.at(0).cause, Cause::Capacity);
    EXPECT_THAT(describe(summary, findingsOf(summary).at(0)).detail,
                Not(HasSubstr("PYTORCH_CUDA_ALLOC_CONF")));
  }
}

TEST(Oom, InTheFirstForwardPassTakesNoLayersForSteps) {
  Job::Plan plan{.options = {.limit = MemoryLimit{512 * kMiB}}, .oddStep = 0, .times = 512};
  const Summary summary = summarize(viewOf(Job(plan).recording));
  EXPECT_LE(summary.source().steps().list.size(), 1);
  EXPECT_EQ(summary.ooms.at(0).phase, Phase::Forward);
  EXPECT_EQ(summary.ooms.at(0).breakdown.ranked().at(0), Category::Activations);
  EXPECT_THAT(summary.leaks, testing::IsEmpty());
}

}  // namespace
}  // namespace tidemark::test
