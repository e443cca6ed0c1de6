#include "core/base/cancellation.h"

#include <gmock/gmock.h>

#include "core/analysis/stacks/call_tree.h"
#include "core/findings/summary.h"
#include "tests/support/samples.h"

namespace tidemark::test {
namespace {

TEST(Cancellation, StopsEachAnalysisAndLeavesItToBeAskedAgain) {
  const auto recording = openData("snapshots/leak.pickle.gz");
  const auto view = viewOf(recording);
  const Source& source = view->source;
  const std::vector<BlockId> blocks = view->allocatedIn(source.device.wholeRange());
  Progress job;
  job.cancel();
  {
    const CancellationScope scope(&job);
    EXPECT_THROW(source.steps(), Cancelled);
    EXPECT_THROW(summarize(view), Cancelled);
    EXPECT_THROW(viewOf(recording), Cancelled);
    EXPECT_THROW(Filter("size>1MiB").apply(source), Cancelled);
    EXPECT_THROW(buildCallTree(source, blocks, TreeShape::TopDown), Cancelled);
  }
  const Steps& steps = source.steps();
  {
    const CancellationScope scope(&job);
    EXPECT_THROW(findGrowth(source, steps), Cancelled);
    EXPECT_THROW(inferCategories(source, steps), Cancelled);
    EXPECT_THROW(predict(source), Cancelled);
  }
  EXPECT_EQ(source.categories(), viewOf(recording)->source.categories());
}

}  // namespace
}  // namespace tidemark::test
