#include <gmock/gmock.h>

#include <random>

#include "core/base/errors.h"
#include "core/files/open.h"
#include "core/formats/io/decoders.h"
#include "core/output/json/json.h"
#include "core/output/json/summary_json.h"
#include "tests/support/samples.h"

namespace tidemark {
namespace {

std::string readAll(Input& input) {
  std::string bytes;
  for (std::string_view part; !(part = input.peek(1)).empty(); input.skip(part.size())) bytes += part;
  return bytes;
}

std::string unpacked(std::string_view name) {
  Progress progress;
  Input file(test::dataPath(name), progress);
  if (!name.ends_with(".bin")) return readAll(file);
  Input capture = decodeLz4(file);
  return readAll(capture);
}

/// Null if it is refused, which must be with a message.
std::shared_ptr<const Recording> tryToRead(std::string_view bytes) {
  try {
    Progress progress;
    return parseRecording(bytes, progress);
  } catch (const InputError& error) {
    EXPECT_GT(std::string_view(error.what()).size(), 10U);
    return nullptr;
  }
}

std::size_t eventsIn(const Recording& recording) {
  std::size_t events = 0;
  for (const Device& device : recording.devices) events += device.recordedEvents;
  return events;
}

class Damage : public testing::TestWithParam<const char*> {};

TEST_P(Damage, ACutFileIsRefusedOrSaysSo) {
  const std::string bytes = unpacked(GetParam());
  const auto whole = tryToRead(bytes);
  ASSERT_TRUE(whole);
  // Every byte of a small file, and as many cuts of a larger one.
  const std::size_t stride = (bytes.size() / 3000) | 1;
  for (std::size_t length = 0; length < bytes.size(); length += stride) {
    const auto part = tryToRead(std::string_view(bytes).substr(0, length));
    if (!part) continue;
    ASSERT_LE(eventsIn(*part), eventsIn(*whole)) << length;
    if (eventsIn(*part) < eventsIn(*whole)) {
      ASSERT_TRUE(part->lacks(Loss::Events) && !part->notes.texts().empty()) << length;
    }
  }
}

TEST_P(Damage, ChangedBytesAreRefusedOrGiveConsistentBlocks) {
  const std::string bytes = unpacked(GetParam());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 400; ++round) {
    std::string changed = bytes;
    for (int count = 0; count <= round % 4; ++count)
      changed[random() % changed.size()] = static_cast<char>(random());
    const auto recording = tryToRead(changed);
    for (std::size_t slot = 0; recording && slot < recording->devices.size(); ++slot) {
      ASSERT_TRUE(std::ranges::all_of(recording->devices[slot].blocks, [](const Block& block) {
        return block.born <= block.released && block.released <= block.freed && block.size >= 0;
      })) << round;
      const Summary summary =
          summarize(std::make_shared<View>(std::make_shared<Source>(recording, slot), Filter()));
      Bytes held = 0;
      for (const Block& block : recording->devices[slot].blocks)
        held += block.liveAt(summary.peak.moment) ? block.size : 0;
      ASSERT_EQ(summary.peak.level.active, held) << round;
      ASSERT_TRUE(Json::accept(summaryJson(*recording, {&summary, 1}))) << round;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    EveryFormat, Damage,
    testing::Values("snapshots/oom_fragmented.pickle", "snapshots/reported/older_than_trace.pickle",
                    "formats/reported/snapshot_as_json.json", "formats/reported/raw_quotes.pt.trace.json",
                    "formats/survivors.html", "formats/memray_11.bin", "formats/memray_11_aggregated.bin",
                    "formats/memory_stats.pickle", "formats/trainer.log", "recorded/version1.tidemark",
                    "recorded/version2.tidemark"));

TEST(CutDump, OfTheCppPicklerKeepsThePeakOfWhatWasRead) {
  const std::string bytes = unpacked("snapshots/libtorch.pickle.gz");
  const auto whole = test::viewOf(tryToRead(bytes));
  for (const std::size_t percent : {60, 75, 90}) {
    const auto part =
        test::viewOf(tryToRead(std::string_view(bytes).substr(0, bytes.size() * percent / 100)));
    const Range read = part->source.device.wholeRange();
    EXPECT_GT(read.last, 0U);
    EXPECT_EQ(part->levels().peak().level, whole->levels().peak(read).level);
  }
}

TEST(KilledCapture, NeverCompletesARecordFromItsPadding) {
  const std::string bytes = unpacked("formats/memray_11.bin");
  for (std::size_t length = bytes.size() / 2; length < (bytes.size() / 2) + 200; ++length) {
    const auto cut = tryToRead(bytes.substr(0, length));
    const auto padded = tryToRead(bytes.substr(0, length) + std::string(4096, '\0'));
    ASSERT_TRUE(cut && padded) << length;
    ASSERT_LE(eventsIn(*padded), eventsIn(*cut)) << length;
    ASSERT_GE(eventsIn(*padded) + 1, eventsIn(*cut)) << length;
  }
}

}  // namespace
}  // namespace tidemark
