#include <gmock/gmock.h>

#include <random>

#include "core/base/errors.h"
#include "tests/support/network.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

CachingAllocator allocatorWith(std::string_view conf, std::optional<MemoryLimit> limit = {}) {
  return {parseAllocatorConf(conf), limit, [](Action, Address, Bytes) {}};
}

TEST(AllocatorConf, ReadsListsOfDivisionsAsPyTorchDoes) {
  EXPECT_THAT(parseAllocatorConf("roundup_power2_divisions:[64:8, 256:4,1024:4,>:1]").divisions,
              ElementsAre(8, 8, 8, 8, 8, 8, 8, 0, 4, 0, 4, 1, 1, 1, 1, 1));
  const AllocatorConf conf =
      parseAllocatorConf("backend:native, max_split_size_mb:64,garbage_collection_threshold:0.5");
  EXPECT_EQ(conf, (AllocatorConf{.maxSplitSize = 64 * kMiB, .collectionThreshold = 0.5}));
}

TEST(AllocatorConf, RefusesByName) {
  for (const auto& [conf, named] : {std::pair("backend:cudaMallocAsync", "cudaMallocAsync"),
                                    {"pinned_use_cuda_host_register:True", "pinned_use_cuda_host_register"},
                                    {"expandable_segments:true", "True or False"},
                                    {"expandable_segments=True", "name:value"},
                                    {"max_split_size_mb:19", "from 20"},
                                    {"max_split_size_mb:99999999999999999999", "from 20"},
                                    {"roundup_power2_divisions:3", "powers of two"},
                                    {"roundup_power2_divisions:[4:2", "powers of two"},
                                    {"garbage_collection_threshold:1", "between 0 and 1"}}) {
    EXPECT_THAT([&] { parseAllocatorConf(conf); }, ThrowsMessage<InputError>(HasSubstr(named)));
  }
}

TEST(CachingAllocator, KeepsSizeClassesStreamsAndPoolsApart) {
  CachingAllocator allocator = allocatorWith("");
  allocator.free(*allocator.allocate({1}));
  EXPECT_EQ(allocator.reserved(), 2 * kMiB);
  allocator.free(*allocator.allocate({kMiB + 1}));
  EXPECT_EQ(allocator.reserved(), 22 * kMiB);
  EXPECT_EQ(allocator.sizeOf(*allocator.allocate({19 * kMiB})), 20 * kMiB);
  allocator.free(*allocator.allocate({11 * kMiB, 7}));
  allocator.free(*allocator.allocate({1, 0, {1, 0}}));
  EXPECT_EQ(allocator.reserved(), 36 * kMiB);
  allocator.release();
  EXPECT_EQ(allocator.reserved(), 22 * kMiB);
}

TEST(CachingAllocator, UnderALimitGivesBackOversizeBlocksBeforeTheWholeCache) {
  CachingAllocator allocator = allocatorWith("max_split_size_mb:100", MemoryLimit{400 * kMiB});
  allocator.free(*allocator.allocate({50 * kMiB}));
  allocator.free(*allocator.allocate({300 * kMiB}));
  ASSERT_TRUE(allocator.allocate({200 * kMiB}));
  EXPECT_EQ(allocator.reserved(), 250 * kMiB);
  EXPECT_EQ(allocator.retries(), 0);
  ASSERT_TRUE(allocator.allocate({200 * kMiB}));
  EXPECT_EQ(allocator.retries(), 1);
  EXPECT_FALSE(allocator.allocate({1}));
}

TEST(CachingAllocator, CollectsTheLongestIdleSegmentsButOnlyUnderAProcessLimit) {
  for (const bool perProcess : {true, false}) {
    CachingAllocator allocator =
        allocatorWith("garbage_collection_threshold:0.5", MemoryLimit{1000 * kMiB, perProcess});
    for (const Bytes size : {100, 200, 250, 300}) allocator.free(*allocator.allocate({size * kMiB}));
    EXPECT_EQ(allocator.reserved(), (perProcess ? 550 : 850) * kMiB);
  }
}

TEST(CachingAllocator, AProcessLimitRefusesAnExpansionThatTheCardWouldGrant) {
  for (const bool perProcess : {true, false}) {
    CachingAllocator allocator =
        allocatorWith("expandable_segments:True", MemoryLimit{40 * kMiB, perProcess});
    ASSERT_TRUE(allocator.allocate({2 * kMiB}));
    EXPECT_EQ(allocator.allocate({30 * kMiB}).has_value(), !perProcess);
  }
}

/// A program that allocates at random on two streams, goes on after an OOM, and empties its cache at times.
std::shared_ptr<const Recording> recordChurn(std::string_view conf, std::optional<MemoryLimit> limit,
                                             unsigned seed) {
  Script script({.limit = limit, .conf = parseAllocatorConf(conf)});
  const auto main = script.call("main.py", "<module>", 1);
  std::mt19937 random(seed);
  Tensors live(30);
  for (int i = 0; i < 600; ++i) {
    const Bytes size = 1 + static_cast<Bytes>(random() % (i % 3 == 0 ? 300 * kMiB : 3 * kMiB));
    Tensor& slot = live[random() % live.size()];
    script.line(2);
    try {
      slot = script.tensor(size, Category::Other, i % 5 == 0);
    } catch (const Script::OutOfMemory&) {
      slot.reset();
    }
    script.line(3);
    if (i % 200 == 150) script.emptyCache();
  }
  return script.dump();
}

constexpr std::array kConfs{"", "expandable_segments:True", "max_split_size_mb:64",
                            "roundup_power2_divisions:2"};

TEST(WhatIf, TellsTheProgramsCallsFromTheAllocatorsOwnRetries) {
  for (unsigned seed = 0; seed < 16; ++seed) {
    for (const char* conf : kConfs) {
      SCOPED_TRACE(testing::Message() << conf << ", seed " << seed);
      const MemoryLimit limit{(2400 + (100 * seed)) * kMiB, seed % 2 == 0};
      const Source source(recordChurn(conf, limit, seed), 0);
      const WhatIf whatIf = predict(source, {conf});
      ASSERT_FALSE(whatIf.refusal);
      EXPECT_TRUE(whatIf.trials[0].asRecorded);
      EXPECT_EQ(whatIf.baseline.peakReserved, source.levels.peak().level.reserved);
      EXPECT_EQ(whatIf.baseline.oom.has_value(), !source.device.ooms.empty());
      EXPECT_LE(whatIf.limit.value_or(limit).bytes, limit.bytes);
    }
  }
}

TEST(WhatIf, PredictsTheRunThatOtherSettingsAndLimitsGive) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const Source recorded(recordChurn(kConfs.at(seed), {}, seed), 0);
    for (const char* conf : kConfs) {
      const Source rerun(recordChurn(conf, MemoryLimit{4 * kGiB}, seed), 0);
      const Prediction prediction = predict(recorded, {conf}, 4 * kGiB).trials.at(0).prediction;
      ASSERT_EQ(prediction.oom.has_value(), !rerun.device.ooms.empty());
      const Moment until = prediction.oom ? rerun.device.ooms[0].moment : rerun.device.lastMoment();
      EXPECT_EQ(prediction.peakReserved, rerun.levels.peak({0, until}).level.reserved);
    }
  }
}

TEST(WhatIf, NeedsTheLimitThatGarbageCollectionRanUnder) {
  constexpr std::string_view kConf = "garbage_collection_threshold:0.3";
  const Source source(recordChurn(kConf, MemoryLimit{8 * kGiB}, 1), 0);
  EXPECT_EQ(predict(source).refusal.value().kind, Refusal::Kind::NeedsLimit);
  EXPECT_EQ(predict(source, {std::string(kConf)}, 8 * kGiB).baseline.peakReserved,
            source.levels.peak().level.reserved);
}

}  // namespace
}  // namespace tidemark::test
