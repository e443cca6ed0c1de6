#include "core/formats/symbols/symbolizer.h"

#include <gmock/gmock.h>

#ifdef TIDEMARK_HAS_LIBDW
#include <dlfcn.h>
#include <link.h>

#include "tests/support/samples.h"

namespace tidemark {
namespace {

using testing::HasSubstr;

// Frames with files and lines are tested on memray captures, in tests/cli/test_memray.py.
TEST(Symbolizer, NamesAFunctionOfThisProgram) {
  Dl_info info;
  link_map* image = nullptr;
  auto* function = reinterpret_cast<void*>(&test::dataPath);
  ASSERT_NE(dladdr1(function, &info, reinterpret_cast<void**>(&image), RTLD_DL_LINKMAP), 0);
  Symbolizer symbolizer;
  const auto frames =
      symbolizer.resolve("/proc/self/exe", reinterpret_cast<Address>(function) - image->l_addr);
  ASSERT_FALSE(frames.empty());
  EXPECT_THAT(frames.back().function, HasSubstr("tidemark::test::dataPath"));
  EXPECT_FALSE(symbolizer.loadSegments("/proc/self/exe").empty());
  EXPECT_TRUE(symbolizer.resolve("/proc/self/exe", Address{1} << 40).empty());
}

TEST(Symbolizer, KnowsNothingOfOtherFiles) {
  Symbolizer symbolizer;
  for (const char* name : {"missing.so", "snapshots", "snapshots/no_history.pickle"}) {
    EXPECT_TRUE(symbolizer.resolve(test::dataPath(name), 4096).empty());
    EXPECT_TRUE(symbolizer.loadSegments(test::dataPath(name)).empty());
  }
}

}  // namespace
}  // namespace tidemark
#endif
