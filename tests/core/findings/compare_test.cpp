#include <gmock/gmock.h>

#include <numeric>

#include "core/analysis/compare/file_names.h"
#include "core/analysis/timeline/stacked_history.h"
#include "core/findings/comparison.h"
#include "core/output/text/comparison_text.h"
#include "tests/support/samples.h"

namespace tidemark {
namespace {

TEST(FileTags, ReadsTheNamesThatTrainersUse) {
  constexpr int kNone = -1;
  for (const auto& [name, rank, step] : std::vector<std::tuple<const char*, int, int>>{
           {"snapshot_2027-01-02-15-30_12.pickle.gz", 12, kNone},
           {"snapshot_1767000000_3.pickle", 3, kNone},
           {"snapshot_20270102_153000_3.pickle", 3, kNone},
           {"snapshot_2027-01-02-15-30.pickle", kNone, kNone},
           {"oom_time1767000000.25_rank3_snapshot.pickle", 3, kNone},
           {"step100_rank0.pickle", 0, 100},
           {"crash_rank7.pickle", 7, kNone},
           {"memory_rank_04_iter_20.html", 4, 20},
           {"cuda_alloc_2.train.1.40.end.pickle", 2, 40},
           {"iteration_30_exit/rank5_memory_snapshot.pickle", 5, 30},
           {"train.rank3.tidemark", 3, kNone},
           {"train.pid123.tidemark", kNone, kNone},
           {"global_rank=9_tp_rank=1.pickle", 9, kNone},
           {"Rank2/Step-8.pickle", 2, 8},
           {"frank2_footstep3.pickle", kNone, kNone},
           {"rank99999999999999999999999.pickle", kNone, kNone}}) {
    const FileTags tags = tagsOf(name);
    EXPECT_EQ(tags.rank.value_or(kNone), rank) << name;
    EXPECT_EQ(tags.step.value_or(kNone), step) << name;
  }
}

TEST(FileTags, ProcessesWithoutARankArePeersAndNoSeries) {
  EXPECT_EQ(tagsOf("a.pid123.tidemark").family, tagsOf("a.pid4567.tidemark").family);
  EXPECT_NE(tagsOf("a.pid123.tidemark").writer, tagsOf("a.pid4567.tidemark").writer);
}

TEST(Comparison, TellsLargerBlocksFromMore) {
  EXPECT_EQ(describeChange({{100, 10}, {400, 11}}), "larger blocks");
  EXPECT_EQ(describeChange({{100, 10}, {400, 39}}), "more blocks");
  EXPECT_EQ(describeChange({{400, 40}, {100, 10}}), "fewer blocks");
  EXPECT_EQ(describeChange({{400, 10}, {100, 12}}), "smaller blocks");
  EXPECT_EQ(describeChange({{}, {1, 1}}), "new");
}

TEST(Comparison, TheFlameGraphGrowsOnlyAboveTheLeak) {
  const auto open = [](const std::string& name) {
    return excerptOf(test::viewOf(test::openData("snapshots/series/" + name + "_rank0.pickle.gz")));
  };
  const Comparison comparison = compare(open("step4"), open("step12"), Fold::OwnCode);
  for (const auto& [tree, excerpt] : {std::pair(&comparison.trees.before, &comparison.excerpts.before),
                                      {&comparison.trees.after, &comparison.excerpts.after}}) {
    std::vector<std::string> grown;
    for (std::size_t id = 0; id < tree->growth.size(); ++id) {
      if (tree->growth[id] == 0) continue;
      EXPECT_EQ(tree->growth[id], 32 * kMiB);
      grown.push_back(excerpt->source().sites.label(tree->tree.nodes[id].frame));
    }
    EXPECT_THAT(grown, testing::Contains("metrics.py:14 (update)"));
  }
}

TEST(StackedHistory, IsExactAtEveryMomentThatItKeepsAndKeepsThePeak) {
  const auto recording = test::openData("snapshots/wrapped.pickle.gz");
  for (const auto& [filter, budget] : {std::pair("", 1'000'000), {"", 2000}, {"path:model.py", 2000}}) {
    const auto view = test::viewOf(recording, filter);
    std::vector<std::uint32_t> groups(view->source.device.blocks.size());
    std::iota(groups.begin(), groups.end(), 0);
    for (std::uint32_t& group : groups) group %= 7;
    const StackedHistory history = stackHistory(*view, view->source.device.wholeRange(), groups, budget);
    EXPECT_LE(history.changedBytes.size(), budget);
    EXPECT_THAT(history.moments, testing::Contains(view->levels().peak().moment));
    std::array<Bytes, 7> replayed{};
    for (std::size_t sample = 0, change = 0; sample < history.moments.size(); ++sample) {
      for (std::size_t i = 0; i < history.changeCounts[sample]; ++i, ++change)
        replayed.at(history.changedGroups[change]) += history.changedBytes[change];
      std::array<Bytes, 7> live{};
      for (const BlockId id : view->liveAt(history.moments[sample]))
        live.at(groups[id]) += view->source.device.blocks[id].size;
      ASSERT_EQ(replayed, live);
    }
  }
}

}  // namespace
}  // namespace tidemark
