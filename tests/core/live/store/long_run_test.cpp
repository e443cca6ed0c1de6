#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <ranges>

#include "core/files/follower.h"
#include "core/files/open.h"
#include "core/findings/findings.h"
#include "core/findings/gate.h"
#include "core/live/store/transcript.h"
#include "core/query/query.h"

namespace tidemark::live {
namespace {

namespace fs = std::filesystem;

constexpr Field kSteps = 1'000'000;
constexpr Field kGpu = 1;

/// Plays the agent of a trainer, for far more steps than the file has room for.
class LongRunTest : public testing::Test {
 protected:
  enum Line : std::uint8_t { Model = 1, Batch, Activation, Habit, Spike, Failure };

  void TearDown() override { fs::remove(path); }

  template <class Typed>
  void add(const Typed& typed, std::string_view text = {}) {
    transcript.add(Record(typed, now += 10, text));
  }
  Field allocate(Line line, Field bytes) {
    const Field address = line < Habit ? Field{line} << 32 : nextAddress += 1 << 30;
    add(Alloc{kGpu, address, bytes, line, 0, bytes});
    return address;
  }
  void release(Field address) { add(Free{kGpu, address}); }

  /// `habit` gets each step's number.
  void train(const std::function<void(Field)>& habit, Field steps = kSteps) {
    add(Process{.startedAt = 1}, "python");
    for (Field line = Model; line <= Failure; ++line) {
      add(Frame{line + 1, line}, joinTexts("/lab/train.py", "main"));
      add(Stack{0, line + 1});
    }
    add(Module{}, joinTexts("", "Net"));
    add(HasOptimizer{});
    allocate(Model, 1 << 20);
    for (Field step = 0; step < steps; ++step) {
      const Field batch = allocate(Batch, 4096);
      add(Enter{.module = 1});
      const Field activation = allocate(Activation, 1 << 20);
      add(Exit{});
      habit(step);
      release(activation);
      release(batch);
      add(PhaseStart{}, "Optimizer.step#SGD.step");
      add(PhaseEnd{}, "Optimizer.step#SGD.step");
    }
    ASSERT_TRUE(transcript.finish(false).wroteAll);
    EXPECT_LE(static_cast<Bytes>(fs::file_size(path)), *options.maxSize);
    recording = openRecording(path, progress);
    summary = summarize(chosenView(recording, {}));
  }

  /// Hands the file to a backlog chunk by chunk, as a live window would get it.
  void replay(const std::function<void(const Backlog&)>& update) const {
    std::ifstream stream(path);
    Backlog backlog(Skimmer::kNoLimit);
    ChunkSplitter().split(std::string(std::istreambuf_iterator<char>(stream), {}),
                          [&](ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
                            backlog.add(role, header, chunk);
                            if (!backlog.empty()) update(backlog);
                          });
  }

  std::string siteOf(SiteId site) const { return summary.source().sites.location(site); }
  Verdict::Outcome check(const Gate& gate) const { return worstOf(applyGate(gate, recording, {})); }

  fs::path path = fs::path(testing::TempDir()) / fmt::format("long_run_{}.tidemark", getpid());
  RecordingOptions options{.maxSize = 2 * kMiB};
  Transcript transcript{options, [this](std::optional<Rank>) { return Target{path}; }};
  Field now = 0;
  Field nextAddress = Field{1} << 40;
  Progress progress;
  std::shared_ptr<const Recording> recording;
  Summary summary;
};

TEST_F(LongRunTest, KeepsThePeakEachOomAndTheNumbersOfSteps) {
  train([&](Field step) {
    if (step == 123'456) release(allocate(Spike, 400 << 20));
    if (step % 300'000 == 299'999) add(Oom{kGpu, Field{1} << 40, Failure});
  });
  const Steps& steps = summary.source().steps();
  EXPECT_EQ(summary.peak.level.allocated, (402 * kMiB) + 4096);
  EXPECT_EQ(steps.numberAt(summary.peak.moment), 123'456);
  EXPECT_EQ(siteOf(summary.topSites.at(0).site), "/lab/train.py:5");
  EXPECT_THAT(summary.ooms | std::views::transform(&OomVerdict::step) | std::ranges::to<std::vector>(),
              testing::ElementsAre(299'999, 599'999, 899'999));
  EXPECT_EQ(steps.count(), kSteps);
  EXPECT_EQ(check({.maxPeak = 400 * kMiB}), Verdict::Outcome::Failed);
  EXPECT_EQ(check({.noLeaks = true}), Verdict::Outcome::Passed);

  // A window that follows the file reads far less of it, and still has the peak.
  Feed feed(path, 64 * kKiB);
  feed.advance();
  const auto followed = Follower(256 * kKiB).build(feed.backlog(), progress);
  EXPECT_EQ(chosenView(followed, {})->source.levels.peak().level.allocated, summary.peak.level.allocated);
}

TEST_F(LongRunTest, AFollowerDecodesEachChunkOnce) {
  const auto flushWithinACall = [&](Field step) {
    add(Enter{.module = 1});
    if (step % 700 == 0) transcript.flush();
    add(Exit{});
  };
  train(flushWithinACall, 10'000);
  const auto counts = [](const std::shared_ptr<const Recording>& each) {
    const Device& device = each->devices.back();
    return std::array{device.events.size(), device.blocks.size(), device.moduleCalls.size(),
                      device.spans.size()};
  };
  Follower follower(Skimmer::kNoLimit);
  std::shared_ptr<const Recording> appended;
  replay([&](const Backlog& backlog) {
    appended = follower.build(backlog, progress);
    EXPECT_EQ(counts(appended), counts(Follower(Skimmer::kNoLimit).build(backlog, progress)));
    EXPECT_EQ(follower.decodedBytes(), backlog.size());
  });
  EXPECT_EQ(counts(appended), counts(recording));
}

TEST_F(LongRunTest, AFollowerKeepsThePeakAndTheNewestStepWithinItsBudget) {
  const auto habit = [&](Field step) {
    if (step == 1234) release(allocate(Spike, 400 << 20));
    if (step % 1000 == 999) allocate(Habit, 1 << 20);
  };
  train(habit, 50'000);
  const auto peakAndEnd = [](const std::shared_ptr<const Recording>& each) {
    const DeviceIndex index(each, each->devices.size() - 1);
    return std::pair(index.levels.peak().level.allocated,
                     index.levels.at(index.device.lastMoment()).allocated);
  };
  Follower follower(static_cast<Bytes>(fs::file_size(path) / 4));
  Follower whole(Skimmer::kNoLimit);
  std::shared_ptr<const Recording> shown;
  replay([&](const Backlog& backlog) {
    shown = follower.build(backlog, progress);
    EXPECT_EQ(peakAndEnd(shown), peakAndEnd(whole.build(backlog, progress)));
  });
  EXPECT_EQ(peakAndEnd(shown), std::pair((403 * kMiB) + 4096, 51 * kMiB));
  EXPECT_LT(shown->devices.back().blocks.size(), recording->devices.back().blocks.size() / 2);
}

TEST_F(LongRunTest, FindsALeakThatIsRarerThanTheStepsThatAreKept) {
  train([&](Field step) {
    if (step % 100'000 == 50'000) allocate(Habit, 1 << 20);
  });
  ASSERT_EQ(summary.leaks.size(), 1);
  EXPECT_EQ(siteOf(summary.leaks[0]->site), "/lab/train.py:4");
  EXPECT_EQ(summary.leaks[0]->bytes, 10 * kMiB);
  EXPECT_NEAR(static_cast<double>(summary.leaks[0]->interval), 100'000, 15'000);
  EXPECT_EQ(check({.noLeaks = true}), Verdict::Outcome::Failed);
  EXPECT_EQ(check({.maxPeak = 13 * kMiB}), Verdict::Outcome::Passed);
}

TEST_F(LongRunTest, ALargeFileOpensOnTheStepsThatMatter) {
  options.maxSize = kDefaultMaxSize;
  train([&](Field step) {
    if (step == 123'456) release(allocate(Spike, 400 << 20));
    if (step == 500'000) add(Oom{kGpu, Field{1} << 40, Failure});
    if (step % 50'000 == 0) allocate(Habit, 1 << 20);
    // Sizes that pack badly, so that the file is large.
    for (Field i = 1; i <= 2; ++i) release(allocate(Spike, 1 + (step * 7919 * i % 99'991)));
  });
  const Summary whole = summarize(chosenView(openRecording(path, progress, true), {}));
  EXPECT_EQ(whole.source().steps().list.size(), kSteps);
  EXPECT_LT(summary.source().steps().list.size(), kSteps / 2);
  EXPECT_EQ(summary.peak.level.allocated, whole.peak.level.allocated);
  EXPECT_EQ(summary.final.allocated, whole.final.allocated);
  EXPECT_EQ(summary.ooms.at(0).step, 500'000);
  EXPECT_EQ(summary.leaks.at(0)->bytes, whole.leaks.at(0)->bytes);
}

TEST_F(LongRunTest, FindsALeakThatHasOnlyJustBegun) {
  train([&](Field step) {
    if (step > kSteps - 5000 && step % 10 == 0) allocate(Habit, 1 << 20);
  });
  ASSERT_EQ(summary.leaks.size(), 1);
  EXPECT_EQ(siteOf(summary.leaks[0]->site), "/lab/train.py:4");
}

TEST_F(LongRunTest, AListThatEachEpochClearsIsNoLeak) {
  std::vector<Field> results;
  train([&](Field step) {
    if (step % 1000 == 0) results.push_back(allocate(Habit, 1 << 20));
    if (step % 170'000 != 169'999) return;
    for (const Field address : std::exchange(results, {})) release(address);
  });
  EXPECT_EQ(check({.noLeaks = true}), Verdict::Outcome::Passed);
}

}  // namespace
}  // namespace tidemark::live
