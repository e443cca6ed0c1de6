// Levels, trees, filters and pixel columns of random programs, against the plainest way to work them out.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "core/analysis/allocator/segment_map.h"
#include "core/analysis/stacks/block_order.h"
#include "core/analysis/stacks/call_tree.h"
#include "core/analysis/timeline/axis.h"
#include "core/analysis/timeline/timeline_raster.h"
#include "core/base/errors.h"
#include "tests/support/network.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

std::shared_ptr<const Recording> recordAtRandom(unsigned seed) {
  Script script({.nativeFrames = seed % 2 == 0,
                 .dropped = seed % 3 == 0 ? 0.3 : 0,
                 .conf = {.expandable = seed % 4 == 1}});
  std::mt19937 random(seed);
  Tensors live(10 + (40 * seed));
  for (int i = 0; i < 700; ++i) {
    std::vector<Script::Scope> calls;
    for (std::size_t depth = random() % 4; depth > 0; --depth) {
      const std::size_t place = random() % 6;
      const std::array<std::string, 3> files{"/job/model.py", "/job/data/load.py",
                                             inTorch("nn/functional.py")};
      calls.push_back(script.call(files.at(place % 3), fmt::format("f{}", place), 1 + (place % 2)));
    }
    const Bytes most = Bytes{64} << (random() % 21);
    const Tensor tensor = script.tensor(1 + static_cast<Bytes>(random() % most));
    if (i % 4 != 0) live[random() % live.size()] = tensor;
    if (i % 250 == 200) script.emptyCache();
  }
  return script.dump();
}

class Naive : public testing::TestWithParam<unsigned> {
 protected:
  Naive() {
    for (Moment moment = 0; moment <= device.lastMoment(); ++moment) {
      Level& level = levels.emplace_back();
      for (const BlockId id : liveAt(moment)) {
        const Block& block = device.blocks[id];
        level.requested += block.requested;
        level.active += block.size;
        level.allocated += moment < block.released ? block.size : 0;
      }
      for (const Segment& segment : device.segments)
        level.reserved += segment.liveAt(moment) ? segment.size : 0;
    }
  }

  std::vector<BlockId> liveAt(Moment moment) const {
    std::vector<BlockId> live;
    for (BlockId id{}; id < device.blocks.size(); ++id) {
      if (view->shows(id) && device.blocks[id].liveAt(moment)) live.push_back(id);
    }
    return live;
  }

  Bytes highest(Range range, Bytes Level::* counter) const {
    return std::ranges::max(std::span(levels).subspan(range.first, range.last - range.first + 1), {},
                            counter).*
           counter;
  }

  Moment anyMoment() { return random() % levels.size(); }

  std::mt19937 random{GetParam()};
  std::shared_ptr<const View> view =
      viewOf(recordAtRandom(GetParam()), GetParam() % 2 == 0 ? "" : "-path:data/ size>100");
  const Source& source = view->source;
  const Device& device = source.device;
  std::vector<Level> levels;
};

TEST_P(Naive, LevelsAndPeaks) {
  for (Moment moment = 0; moment < levels.size(); ++moment)
    ASSERT_EQ(view->levels().at(moment), levels[moment]) << moment;
  for (int i = 0; i < 200; ++i) {
    const auto [first, last] = std::minmax({anyMoment(), anyMoment()});
    const Peak peak = view->levels().peak({first, last});
    for (const auto counter : {&Level::requested, &Level::allocated, &Level::active, &Level::reserved})
      ASSERT_EQ(peak.level.*counter, highest({first, last}, counter));
    ASSERT_EQ(peak.moment,
              std::ranges::find(levels.begin() + first, levels.end(), peak.level.active, &Level::active) -
                  levels.begin());
    ASSERT_EQ(view->liveAt(last), liveAt(last));
    ASSERT_EQ(view->hiddenAt(last).bytes, source.levels.at(last).active - levels[last].active);
  }
}

TEST_P(Naive, Trees) {
  const std::vector<BlockId> blocks = liveAt(anyMoment());
  for (const TreeShape shape : {TreeShape::TopDown, TreeShape::BottomUp}) {
    for (const Fold fold : {Fold::OwnCode, Fold::NoPlumbing, Fold::Nothing}) {
      std::map<std::vector<FrameId>, std::pair<Bytes, std::int64_t>> expected{{{}, {}}};
      for (const BlockId id : blocks) {
        std::vector<FrameId> path = source.sites.fold(device.blocks[id].stack, fold);
        if (shape == TreeShape::TopDown) std::ranges::reverse(path);
        for (auto end = path.begin(); end <= path.end(); ++end) {
          expected[{path.begin(), end}].first += device.blocks[id].requested;
          ++expected[{path.begin(), end}].second;
          if (end == path.end()) break;
        }
      }
      const CallTree tree = buildCallTree(source, blocks, shape, fold);
      decltype(expected) found;
      std::vector<std::vector<FrameId>> paths;
      for (const CallTree::Node& node : tree.nodes) {
        std::vector<FrameId> path;
        if (!paths.empty()) (path = paths[node.parent]).push_back(node.frame);
        found[paths.emplace_back(path)] = {node.bytes, node.count};
        EXPECT_TRUE(std::ranges::is_sorted(node.children, std::greater(),
                                           [&](auto id) { return tree.nodes[id].bytes; }));
      }
      EXPECT_EQ(found, expected);
    }
  }
}

TEST_P(Naive, PixelColumnsLoseNoSpikeAndShowTheBlockAtEachRow) {
  for (int i = 0; i < 12; ++i) {
    const Axis axis(device, i % 2 == 0);
    const auto [first, last] =
        i < 2 ? std::pair<Moment, Moment>(0, device.lastMoment()) : std::minmax({anyMoment(), anyMoment()});
    const std::vector<Range> columns =
        axis.columns(axis.position(first), axis.position(last + 1), 1 + (random() % 300));
    ASSERT_LE(columns.front().first, first);
    ASSERT_GE(columns.back().last, last);
    const std::vector<Peak> peaks = columnPeaks(view->levels(), columns);
    const Bytes bytesPerRow = 2 * (1 + (view->levels().peak().level.active / 300));
    const Raster raster = rasterize(*view, peaks, static_cast<double>(bytesPerRow), {});
    for (int x = 0; x < std::ssize(columns); ++x) {
      ASSERT_LE(columns[x].first, x > 0 ? columns[x - 1].last + 1 : first);
      const Bytes total = highest(columns[x], &Level::active);
      ASSERT_EQ(levels[peaks[x].moment].active, total);
      int row = 0;
      Bytes top = 0;
      for (const BlockId id : liveAt(peaks[x].moment)) {
        top += device.blocks[id].size;
        for (;
             row * bytesPerRow < total && std::min((row * bytesPerRow) + (bytesPerRow / 2), total - 1) < top;
             ++row)
          ASSERT_EQ(raster.blockAt(x, row), id) << x << ", " << row;
      }
      ASSERT_EQ(raster.blockAt(x, row), kNoBlock);
    }
  }
}

TEST_P(Naive, ALitBlockGetsARowHoweverThin) {
  const Peak& peak = view->levels().peak();
  const BlockId thinnest =
      std::ranges::min(liveAt(peak.moment), {}, [&](BlockId id) { return device.blocks[id].size; });
  const Raster raster = rasterize(*view, std::span(&peak, 1), static_cast<double>(peak.level.active) / 50,
                                  maskOf(device, std::span(&thinnest, 1)));
  EXPECT_THAT(raster.bands, testing::Contains(testing::Field(&Raster::Band::block, thinnest)));
}

TEST_P(Naive, SegmentsAccountForEveryByte) {
  for (int i = 0; i < 20; ++i) {
    const Moment moment = anyMoment();
    Bytes reserved = 0;
    Bytes free = 0;
    for (const SegmentRow& row : mapSegments(source, moment)) {
      reserved += row.size;
      free += row.freeBytes;
    }
    EXPECT_EQ(reserved, levels[moment].reserved);
    EXPECT_EQ(reserved - free, source.levels.at(moment).active);
    EXPECT_LE(sampleFragmentation(source, std::span(&moment, 1)).at(0).stranded, free);
  }
}

TEST_P(Naive, FiltersAndSorting) {
  const auto passesThrough = [&](const Block& block, std::string_view file, std::string_view function = {}) {
    return std::ranges::any_of(source.stacks.frames(block.stack), [&](FrameId frame) {
      return source.stacks.file(frame).ends_with(file) && source.stacks.function(frame).starts_with(function);
    });
  };
  const std::map<std::string, std::function<bool(const Block&)>> filters{
      {"path:job/*/*.py", [&](auto& block) { return passesThrough(block, "load.py"); }},
      {"path:model path:load",
       [&](auto& block) { return passesThrough(block, "model.py") || passesThrough(block, "load.py"); }},
      {"model.py:2", [&](auto& block) { return passesThrough(block, "model.py", "f3"); }},
      {"path:model -fn:f2",
       [&](auto& block) { return passesThrough(block, "model.py") && !passesThrough(block, "", "f2"); }},
      {"size > 1 KiB size<=1MiB",
       [](auto& block) { return block.requested > kKiB && block.requested <= kMiB; }}};
  for (const auto& [text, passes] : filters) {
    const BlockMask mask = Filter(text).apply(source);
    for (BlockId id{}; id < mask.size(); ++id) ASSERT_EQ(mask[id] != 0, passes(device.blocks[id])) << text;
  }
  std::vector<BlockId> sorted = view->allocatedIn(device.wholeRange());
  std::vector<BlockId> expected = sorted;
  std::ranges::stable_sort(expected, std::greater(), [&](BlockId id) { return device.blocks[id].size; });
  sortBlocks(source, source.categories(), BlockKey::Size, true, sorted);
  EXPECT_EQ(sorted, expected);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Naive, testing::Range(0U, 8U));

TEST(Filter, RefusesWhatItCannotRead) {
  for (const char* text :
       {"path:", "colour:red", "size>lots", "size><1", "step:x", "category:cheese", "\"open", "-"})
    EXPECT_THROW(Filter{text}, InputError) << text;
}

}  // namespace
}  // namespace tidemark::test
