#include "core/analysis/leaks/floor_rise.h"

#include <gmock/gmock.h>

#include <deque>
#include <numeric>
#include <random>

namespace tidemark {
namespace {

using Random = std::mt19937;
/// What is held at the end of a step. It is called for each step in turn.
using Habit = std::function<Bytes(int step, Random& random)>;
constexpr int kRuns = 300;

// NOLINTNEXTLINE(performance-unnecessary-value-param): each run needs its own copy of the habit's state
std::vector<Bytes> run(int steps, Habit habit, unsigned seed = 0) {
  Random random(seed);
  std::vector<Bytes> values(steps);
  for (int step = 0; step < steps; ++step) values[step] = kGiB + habit(step, random);
  return values;
}

/// In how many of kRuns a rise is found.
int timesFound(int steps, const Habit& habit) {
  int found = 0;
  for (unsigned seed = 0; seed < kRuns; ++seed)
    found += findFloorRise(run(steps, habit, seed), kMiB).has_value();
  return found;
}

Bytes batch(Random& random) {
  return static_cast<Bytes>(random() % (8 * kMiB));
}

TEST(FloorRise, MeasuresGrowthAtAnyRegularInterval) {
  for (const int interval : {1, 2, 5, 15}) {
    const auto rise =
        findFloorRise(run(74, [&](int step, Random&) { return 30 * kMiB * (step / interval); }), kMiB);
    ASSERT_TRUE(rise) << interval;
    EXPECT_EQ(rise->interval, static_cast<std::size_t>(interval));
    EXPECT_EQ(rise->bytesPerStep, 30 * kMiB / interval);
  }
}

TEST(FloorRise, FindsGrowthAtRandomIntervals) {
  const Habit oneInTen = [kept = Bytes{0}](int, Random& random) mutable {
    return kept += random() % 10 == 0 ? kMiB : 0;
  };
  EXPECT_GE(timesFound(200, oneInTen), kRuns * 95 / 100);
}

TEST(FloorRise, FindsGrowthBeneathNoiseAndBeneathEpochs) {
  EXPECT_EQ(timesFound(100, [](int step, Random& random) { return batch(random) + (step * kMiB); }), kRuns);
  EXPECT_EQ(timesFound(800, [](int step, Random&) { return (step % 25 * kGiB) + (step * kMiB); }), kRuns);
}

TEST(FloorRise, FindsGrowthThatStartsLateOrFollowsALongWarmUp) {
  EXPECT_EQ(timesFound(100, [](int step, Random&) { return std::max(step - 80, 0) * kMiB; }), kRuns);
  EXPECT_EQ(timesFound(100, [](int step, Random&) { return (std::min(step, 45) * kGiB) + (step * kMiB); }),
            kRuns);
}

TEST(FloorRise, AFewReadingsNeedNotBeEven) {
  const std::vector<Bytes> values = run(120, [](int step, Random&) {
    return kMiB * (step >= 105 ? 105 : step >= 70 ? 70 : step >= 55 ? 55 : step >= 40 ? 40 : 0);
  });
  EXPECT_FALSE(findFloorRise(values, 16 * kMiB));
  EXPECT_TRUE(findFloorRise(values, 16 * kMiB, Readings::Sparse));
}

TEST(FloorRise, NoiseIsNoGrowth) {
  for (const int steps : {7, 9, 14, 30, 70, 500})
    EXPECT_LE(timesFound(steps, [](int, Random& random) { return batch(random); }), 1) << steps;
}

TEST(FloorRise, AQueueOfVaryingEntriesIsNoGrowth) {
  const Habit queue = [entries = std::deque<Bytes>()](int, Random& random) mutable {
    entries.push_back(batch(random));
    if (entries.size() > 20) entries.pop_front();
    return std::reduce(entries.begin(), entries.end());
  };
  EXPECT_LE(timesFound(120, queue), 1);
}

TEST(FloorRise, WhatStopsOrIsReleasedIsNoGrowth) {
  EXPECT_EQ(timesFound(100, [](int step, Random&) { return std::min(step, 90) * kMiB; }), 0);
  for (const int epoch : {3, 10, 35, 60})
    EXPECT_EQ(timesFound(100, [&](int step, Random&) { return step % epoch * kMiB; }), 0) << epoch;
}

TEST(FloorRise, ATrickleDoesNotTurnLateStateIntoGrowth) {
  const Habit habit = [](int step, Random&) {
    return (Bytes{32} * step) + (step > 50 ? kGiB : 0) + (step > 95 ? kGiB : 0);
  };
  EXPECT_EQ(timesFound(100, habit), 0);
}

TEST(FloorRise, FindsTheRateThatItSaysItWould) {
  for (const int steps : {7, 20, 300}) {
    const Bytes rate = slowestVisibleRise(run(steps, [](int, Random&) { return 0; }), kMiB);
    EXPECT_EQ(timesFound(steps, [&](int step, Random&) { return step * rate; }), kRuns) << steps;
    EXPECT_EQ(timesFound(steps, [&](int step, Random&) { return step * rate / 2; }), 0) << steps;
  }
}

}  // namespace
}  // namespace tidemark
