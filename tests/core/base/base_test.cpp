#include <gmock/gmock.h>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark {
namespace {

TEST(Text, SizesAreBinaryAndNeverRoundUpTo1024) {
  EXPECT_EQ(formatBytes(0), "0 B");
  EXPECT_EQ(formatBytes(1023), "1023 B");
  EXPECT_EQ(formatBytes(1024), "1.0 KiB");
  EXPECT_EQ(formatBytes((1 << 20) - 1), "1.0 MiB");
  EXPECT_EQ(formatBytes(3LL << 29), "1.50 GiB");
  EXPECT_EQ(formatBytes(INT64_MIN), "-8.00 EiB");
  EXPECT_EQ(formatChange(4 << 20), "+4.0 MiB");
  EXPECT_EQ(formatChange(-512), "-512 B");
  EXPECT_EQ(formatChange(0), "0 B");
}

TEST(Text, CountsDurationsAndShares) {
  EXPECT_EQ(formatCount(-1234567), "-1,234,567");
  EXPECT_EQ(countOf(1, "block"), "1 block");
  EXPECT_EQ(countOf(1200, "block"), "1,200 blocks");
  EXPECT_EQ(formatDuration(999), "999 µs");
  EXPECT_EQ(formatDuration(1500), "1.5 ms");
  EXPECT_EQ(formatDuration(2'500'000), "2.50 s");
  EXPECT_EQ(formatDuration(900'000'000), "15.0 min");
  EXPECT_EQ(formatShare(1, 8), "12.5%");
  EXPECT_EQ(formatShare(0, 0), "0.0%");
}

TEST(Text, ReadsSizesAsPeopleWriteThem) {
  EXPECT_EQ(parseBytes("512"), 512);
  for (const char* text : {"1.5GiB", "1.5 gb", "1.5G", "1536MiB"})
    EXPECT_EQ(parseBytes(text), 3LL << 29) << text;
  for (const char* text : {"", "GiB", "-1", "1.2.3", "1,5G", "5 apples", "1e3", "99999999T"})
    EXPECT_THROW(parseBytes(text), InputError) << text;
}

TEST(Text, PrintableEscapesOnlyWhatATerminalWouldObey) {
  EXPECT_EQ(printable(R"(C:\lab\"模型".py)"), R"(C:\lab\"模型".py)");
  EXPECT_EQ(printable("\x1b[2J\n\xff"), R"(\x1b[2J\n\xff)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\x9b)");
}

TEST(Text, SpreadsheetTextIsNoFormula) {
  EXPECT_EQ(spreadsheetText("model.py:18"), "model.py:18");
  EXPECT_EQ(spreadsheetText(" =A1"), "' =A1");
  EXPECT_EQ(spreadsheetText("a\t=A1"), R"(a\t=A1)");
  EXPECT_EQ(spreadsheetText(""), "");
}

TEST(Text, PathsMayComeFromWindows) {
  EXPECT_EQ(withForwardSlashes(R"(C:\lab\a.py)"), "C:/lab/a.py");
  EXPECT_EQ(baseName(R"(C:\lab\a.py)"), "a.py");
  EXPECT_EQ(baseName("a.py"), "a.py");
}

}  // namespace
}  // namespace tidemark
