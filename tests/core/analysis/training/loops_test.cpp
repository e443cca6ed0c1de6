// Steps, trends and categories on seeded jobs of many shapes.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/job.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array kLoopNames{"Plain",     "Amp",          "Gan",           "Lstm",
                                "Lightning", "Accumulation", "TwoOptimizers", "WithEvaluation",
                                "Inference", "Generation"};

std::vector<std::string> sitesOf(const Source& source, const std::vector<Trend>& trends) {
  std::vector<std::string> sites;
  sites.reserve(trends.size());
  for (const Trend& trend : trends) sites.push_back(source.sites.location(trend.site));
  return sites;
}

class Loops : public testing::TestWithParam<int> {
 protected:
  using Check = std::function<void(const Job&, const Source&)>;

  /// With and without annotations and C++ frames, under several seeds.
  static void forEachRun(Habit habit, int steps, double dropped, const Check& check) {
    for (unsigned seed = 0; seed < 6 && !HasFailure(); ++seed) {
      const Script::Options options{.annotations = seed % 2 == 0,
                                    .nativeFrames = seed % 6 > 3,
                                    .dropped = dropped > 0 ? dropped + (seed * 0.005) : 0};
      SCOPED_TRACE(fmt::format("habit {}, {} steps, {} dropped, seed {}", static_cast<int>(habit), steps,
                               dropped, seed));
      const Job job({static_cast<Loop>(GetParam()), habit, steps, seed, options});
      check(job, viewOf(job.recording)->source);
    }
  }

  /// Just long enough, longer, and in a ring buffer that holds the second half.
  static void forEachLength(Habit habit, int least, const Check& check) {
    forEachRun(habit, least, 0, check);
    forEachRun(habit, 23, 0, check);
    forEachRun(habit, 30, 0.5, check);
  }
};

TEST_P(Loops, FindsTheSteps) {
  for (const Habit habit : {Habit::None, Habit::LeakEveryThird}) {
    forEachRun(habit, 12, 0,
               [](const Job&, const Source& source) { EXPECT_EQ(source.steps().list.size(), 12); });
    forEachRun(habit, 24, 0.5,
               [](const Job&, const Source& source) { EXPECT_NEAR(source.steps().list.size(), 11.5, 2); });
  }
}

TEST_P(Loops, FindsEachLeakAtItsLineAndRate) {
  for (const auto& [habit, least, interval] :
       {std::tuple(Habit::Leak, 8, 1), {Habit::LateLeak, 8, 1}, {Habit::LeakEveryThird, 10, 3}}) {
    forEachLength(habit, least, [&](const Job& job, const Source& source) {
      const Growth& growth = source.growth();
      ASSERT_THAT(sitesOf(source, growth.leaks), ElementsAre(kHabitSite));
      EXPECT_NEAR(growth.leaks[0].bytesPerStep * interval, job.keptBytes, job.keptBytes / 20.0);
      EXPECT_EQ(growth.leaks[0].interval, interval);
      EXPECT_THAT(sitesOf(source, growth.growing), IsEmpty());
      EXPECT_THAT(sitesOf(source, growth.cycles), IsEmpty());
    });
  }
}

TEST_P(Loops, FindsALeakInARingThatHoldsFewSteps) {
  forEachRun(Habit::Leak, 30, 0.85, [](const Job& job, const Source& source) {
    ASSERT_THAT(sitesOf(source, source.growth().leaks), ElementsAre(kHabitSite));
    EXPECT_EQ(source.growth().leaks[0].bytesPerStep, job.keptBytes);
  });
}

TEST_P(Loops, AKeptGraphIsOneLeak) {
  forEachLength(Habit::KeepsGraph, 8, [](const Job&, const Source& source) {
    ASSERT_THAT(sitesOf(source, source.growth().leaks), ElementsAre(kHabitSite));
    EXPECT_TRUE(source.growth().leaks[0].keepsGraph);
  });
}

TEST_P(Loops, BoundedHabitsAreNoFinding) {
  for (const Habit habit :
       {Habit::None, Habit::Queue, Habit::WarmUp, Habit::LateState, Habit::Cache, Habit::EpochList}) {
    // A cache can fill at even intervals by chance, which only a longer run tells from a leak.
    forEachLength(habit, habit == Habit::Cache ? 12 : 8, [](const Job&, const Source& source) {
      EXPECT_TRUE(source.growth().conclusive);
      EXPECT_THAT(sitesOf(source, source.growth().leaks), IsEmpty());
      EXPECT_THAT(sitesOf(source, source.growth().growing), IsEmpty());
      EXPECT_THAT(sitesOf(source, source.growth().cycles), IsEmpty());
    });
    if (habit == Habit::EpochList) continue;  // the ring would not reach back to its last clearing
    forEachRun(habit, 30, 0.85, [](const Job&, const Source& source) {
      EXPECT_THAT(sitesOf(source, source.growth().leaks), IsEmpty());
    });
  }
}

TEST_P(Loops, ListsGrowingBlocksAndCyclesApart) {
  forEachLength(Habit::Growing, 8, [](const Job& job, const Source& source) {
    EXPECT_THAT(sitesOf(source, source.growth().leaks), IsEmpty());
    ASSERT_THAT(sitesOf(source, source.growth().growing), ElementsAre(kHabitSite));
    EXPECT_EQ(source.growth().growing[0].bytesPerStep, job.keptBytes);
  });
  forEachLength(Habit::Cycle, 8, [](const Job&, const Source& source) {
    EXPECT_THAT(sitesOf(source, source.growth().leaks), IsEmpty());
    EXPECT_THAT(sitesOf(source, source.growth().cycles), ElementsAre(kHabitSite));
  });
}

TEST_P(Loops, TooFewStepsRuleNothingOut) {
  forEachRun(Habit::None, 4, 0,
             [](const Job&, const Source& source) { EXPECT_FALSE(source.growth().conclusive); });
}

TEST_P(Loops, TellsWhatEachBlockIsFor) {
  const bool trains = static_cast<Loop>(GetParam()) < Loop::Inference;
  forEachRun(Habit::Leak, 10, 0, [&](const Job& job, const Source& source) {
    for (BlockId id{}; id < source.device.blocks.size(); ++id) {
      const Block& block = source.device.blocks[id];
      const Category purpose = job.script.purposeOf(source.device, block);
      const Category found = source.categories()[id];
      // Without a backward pass, activations and temporaries are two names for one thing.
      if (!trains && std::min(purpose, found) >= Category::Activations) continue;
      ASSERT_EQ(nameOf(found), nameOf(purpose)) << source.sites.label(source.siteOf(id)) << " in step "
                                                << source.steps().indexAt(block.born).value_or(0);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Each, Loops, testing::Range<int>(0, kLoopNames.size()),
                         [](const auto& info) { return kLoopNames.at(info.param); });

/// Runs `turn` ten times in `main.py`, and gives what that recorded.
std::shared_ptr<const View> recordTurns(Script& script, const std::function<void(int)>& turn) {
  for (int i = 0; i < 10; ++i) turn(i);
  return viewOf(script.dump());
}

TEST(UnusualLoops, OneLineThatCallsAModelOnAFixedInput) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Network network(script, "model.py", 4, kMiB);
  const Tensor input = script.tensor(kKiB);
  Output output;
  const auto view = recordTurns(script, [&](int turn) {
    script.line(2);
    output = network.forward(input, false);
    script.line(3);
    if (turn % 3 == 0) script.tensor(4);
  });
  EXPECT_EQ(view->source.steps().list.size(), 10);
}

TEST(UnusualLoops, ACardThatTheOptimizerNeverTouches) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Tensors kept;
  const auto view = recordTurns(script, [&](int) {
    kept.push_back(script.tensor(kMiB));
    const auto update = script.annotate("Optimizer.step#SGD.step");
  });
  EXPECT_EQ(view->source.steps().list.size(), 10);
  EXPECT_THAT(sitesOf(view->source, view->source.growth().leaks), ElementsAre("main.py:1"));
  EXPECT_THAT(view->source.categories(), testing::Not(testing::Contains(Category::OptimizerState)));
}

TEST(UnusualLoops, StepsTakenFromAnotherDeviceServeEveryAnalysis) {
  const Job job({.habit = Habit::Leak});
  const auto view = viewOf(job.recording);
  const Source& source = view->source;
  const Steps followed = followSteps(source, source.steps(), source.device, source.steps());
  EXPECT_EQ(followed.list, source.steps().list);
  EXPECT_THAT(inferCategories(source, followed), testing::Contains(Category::Gradients));
  EXPECT_EQ(sitesOf(source, findGrowth(source, followed).leaks), sitesOf(source, source.growth().leaks));
}

TEST(UnusualLoops, BuildingLayersIsNoLeak) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  const auto model = script.call("model.py", "__init__", 30);
  Tensors weights;
  const auto view = recordTurns(script, [&](int) {
    const auto layer = script.call("model.py", "__init__", 10);
    weights.push_back(script.tensor(kMiB));
    script.line(11);
    weights.push_back(script.tensor(kKiB));
  });
  EXPECT_THAT(view->source.steps().list, IsEmpty());
  EXPECT_THAT(view->source.growth().leaks, IsEmpty());
}

TEST(UnusualLoops, ParametersAreNoSteps) {
  for (const int rounds : {1, 2}) {
    Script script({});
    const auto main = script.call("main.py", "<module>", 1);
    Network network(script, "model.py", 4, kMiB);
    Tensors copies;
    for (int round = 0; round < rounds; ++round) {
      script.line(2);
      network.forward(script.tensor(kKiB), false);
      script.line(3);
      const auto perturb = script.call("main.py", "perturb", 10);
      for (int parameter = 0; parameter < 100; ++parameter) {
        script.line(11);
        copies.push_back(script.tensor(kMiB));
        script.line(12);
        script.tensor(kMiB);
      }
    }
    const auto view = viewOf(script.dump());
    EXPECT_LE(std::ssize(view->source.steps().list), rounds);
    EXPECT_FALSE(view->source.growth().conclusive);
    EXPECT_THAT(view->source.growth().leaks, IsEmpty());
  }
}

TEST(UnusualLoops, OneLineThatMakesAPromptAndGenerates) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Network network(script, "model.py", 4, kMiB);
  script.line(2);
  const auto view = recordTurns(script, [&](int turn) {
    const Tensor prompt = script.tensor(kKiB);
    const auto generating = script.call("main.py", "generate", 10);
    for (int token = 0; token < 4 + turn; ++token) network.forward(prompt, false);
    script.line(11);
    script.tensor(kKiB);
  });
  EXPECT_EQ(view->source.steps().list.size(), 10);
}

TEST(UnusualLoops, ParametersMadeOnTheDeviceAreKnownByTheirGradients) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Network network(script, "model.py", 2, kMiB);
  network.parameters[1] = script.tensor(3 * kMiB);
  script.line(2);
  const Tensor dataset = script.tensor(kMiB);
  Optimizer optimizer(script, network, Optimizer::Kind::Adam);
  const auto view = recordTurns(script, [&](int) {
    script.line(3);
    Output output = network.forward(dataset);
    script.line(4);
    network.backward(output);
    optimizer.step();
    network.zeroGrad();
  });
  const Breakdown atEnd = breakDown(view->source.device, view->source.categories(),
                                    view->liveAt(view->source.device.lastMoment()));
  EXPECT_EQ(atEnd[Category::Parameters], 4 * kMiB);
  EXPECT_EQ(atEnd[Category::Other], kMiB);
}

TEST(UnusualLoops, ALeakIsFoundInASnapshotTakenAfterTrainReturned) {
  Script script({});
  {
    const auto train = script.call("main.py", "train", 1);
    Network network(script, "model.py", 2, kMiB);
    Optimizer optimizer(script, network, Optimizer::Kind::Adam);
    Tensors kept;
    const auto load = [&](int line) {
      script.line(2);
      const auto loading = script.call(inTorch("utils/data/dataloader.py"), "__next__", line);
      return script.tensor(kKiB);
    };
    for (int step = 0; step < 10; ++step) {
      const Tensor input = load(700);
      script.line(3);
      Output output = network.forward(input);
      network.backward(output);
      optimizer.step();
      script.line(4);
      kept.push_back(script.tensor(kMiB));
    }
    load(690);  // the sampler finds that it has no more, which is no step
  }
  const auto view = viewOf(script.dump());
  EXPECT_EQ(view->source.steps().list.size(), 10);
  EXPECT_THAT(sitesOf(view->source, view->source.growth().leaks), ElementsAre("main.py:4"));
}

TEST(UnusualLoops, WorkingBlocksOfTheSameLineHideNoLeak) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Tensors working;
  Tensors kept;
  const auto view = recordTurns(script, [&](int turn) {
    script.line(2);
    script.tensor(kKiB);
    script.line(3);
    working.clear();
    for (int i = 0; i < 6; ++i) working.push_back(script.tensor(kKiB));
    kept.push_back(script.tensor(kKiB));
    if (turn == 9) working.clear();
  });
  ASSERT_THAT(sitesOf(view->source, view->source.growth().leaks), ElementsAre("main.py:3"));
  EXPECT_EQ(view->source.growth().leaks[0].bytesPerStep, kKiB);
}

TEST(UnusualLoops, AGrowingBlockIsFoundThoughTheTraceEndsAsItIsReplaced) {
  Script script({});
  const auto main = script.call("main.py", "<module>", 1);
  Tensors history;
  const auto view = recordTurns(script, [&](int turn) {
    script.line(2);
    script.tensor(kKiB);
    script.line(3);
    history.push_back(script.tensor((turn + 1) * kKiB));
    if (turn > 0 && turn < 9) history.erase(history.begin());
  });
  EXPECT_THAT(sitesOf(view->source, view->source.growth().growing), ElementsAre("main.py:3"));
}

TEST(UnusualLoops, ACollectionThatAlwaysStrikesOneLineIsKnownByWhatItSpares) {
  for (const bool spares : {true, false}) {
    Script script({});
    const auto main = script.call("main.py", "<module>", 1);
    Tensors garbage;
    Tensors spared;
    const auto view = recordTurns(script, [&](int turn) {
      script.line(2);
      script.tensor(kKiB);
      if (turn == 6) garbage.clear();
      script.line(3);
      (spares && turn == 0 ? spared : garbage).push_back(script.tensor(kMiB));
    });
    EXPECT_EQ(view->source.growth().cycles.size(), spares);
    EXPECT_THAT(view->source.growth().leaks, IsEmpty());
  }
}

}  // namespace
}  // namespace tidemark::test
