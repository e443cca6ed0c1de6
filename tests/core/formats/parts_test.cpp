#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/files/open.h"
#include "core/formats/io/decoders.h"
#include "core/formats/json/json_repair.h"
#include "core/formats/memray/python_lines.h"
#include "tests/support/samples.h"

namespace tidemark {
namespace {

using namespace std::string_view_literals;
using Outcome = JsonRepair::Outcome;

std::string repaired(std::string_view text) {
  std::string result;
  EXPECT_EQ(repairJson(text, JsonParent::Array, result).outcome, Outcome::Whole) << text;
  return result;
}

TEST(JsonRepair, LeavesValidJsonAlone) {
  for (const char* text : {R"({"a\"":"b\\","c":["\"],",-1.5e+20,true,{}],"d":"\u00e9\ud83d\ude00\n"})",
                           R"([[],"","}",18446744073709551615,null])"}) {
    EXPECT_EQ(repaired(text), text);
  }
}

TEST(JsonRepair, MendsWhatTheProfilerWrites) {
  EXPECT_EQ(repaired(R"({"a": N/A, "b": , "c": nan, "d": [1, 2,],})"),
            R"({"a":null,"b":null,"c":null,"d":[1,2]})");
  EXPECT_EQ(repaired(R"j({"a": "x("y")", "b": "c:\temp\x"})j"), R"j({"a":"x(\"y\")","b":"c:\\temp\\x"})j");
  EXPECT_EQ(repaired("[\"a\tb\xff\"]"), R"(["a\u0009b"])");
}

TEST(JsonRepair, TellsAValueThatIsCutFromOneThatIsBroken) {
  const std::string_view whole = R"({"a": ["b", 12], "c": "d"})";
  std::string result;
  for (std::size_t length = 0; length < whole.size(); ++length)
    EXPECT_EQ(repairJson(whole.substr(0, length), JsonParent::Array, result).outcome, Outcome::Unfinished);
  EXPECT_EQ(repairJson(R"({"a": [1}, {})", JsonParent::Array, result).outcome, Outcome::Broken);
}

// Those of 3.11 and later are checked against memray itself.
TEST(PythonLine, ReadsTheTablesOfOlderPythons) {
  // 4 bytes on the second line, 2 on none, 6 three lines on, and 2 one line back. Offsets count instructions.
  const auto table310 = "\x04\x01\x02\x80\x06\x03\x02\xff"sv;
  for (const auto& [offset, line] : {std::pair{0, 11}, {1, 11}, {3, 14}, {5, 14}, {6, 13}})
    EXPECT_EQ(pythonLine(0x030a0000, table310, 10, offset), line) << offset;
  // Lines start at bytes 0, 4 and 10.
  const auto table39 = "\x00\x01\x04\x03\x06\xff"sv;
  for (const auto& [offset, line] : {std::pair{0, 11}, {2, 11}, {4, 14}, {8, 14}, {10, 13}})
    EXPECT_EQ(pythonLine(0x03090000, table39, 10, offset), line) << offset;
}

TEST(Decoders, KeepSurrogatePairsWholeAcrossWindows) {
  std::string packed = "\xff\xfe";
  std::string expected;
  for (int i = 0; i < 200'000; ++i) {
    packed += "a\0\x3d\xd8\x00\xde"sv;
    expected += "a\xf0\x9f\x98\x80";
  }
  Progress progress;
  Input file(std::string_view(packed), progress);
  Input text = decodeUtf16(file);
  EXPECT_TRUE(text.peek(expected.size() + 1) == expected);
}

TEST(Input, FindsAMarkerThatStraddlesTwoWindows) {
  for (std::size_t before = (256 * kKiB) - 8; before < (256 * kKiB) + 8; ++before) {
    const std::string bytes = std::string(before, 'm') + "marker!";
    Progress progress;
    Input input(std::string_view(bytes), progress);
    ASSERT_TRUE(input.skipPast("marker"));
    EXPECT_EQ(input.peek(1), "!");
    EXPECT_FALSE(input.skipPast("marker"));
  }
}

TEST(Input, CanBeCancelled) {
  Progress progress;
  progress.cancel();
  EXPECT_THROW(openRecording(test::dataPath("formats/profiler_stacks.pt.trace.json.gz"), progress),
               Cancelled);
}

TEST(ProfilerTrace, BlocksKnowTheirOperatorsInputsAndModule) {
  const auto recording = test::openData("formats/profiler_stacks.pt.trace.json.gz");
  const StackTable& stacks = recording->stacks;
  std::vector<std::string> found;
  for (const Block& block : recording->devices[0].blocks) {
    const Context& context = recording->contexts[block.context];
    if (stacks.text(recording->modules[context.module].name) != "Gpt_0.Block_0.Attention_0.Linear_0")
      continue;
    const bool backward = stacks.frames(block.stack).back() == BackwardPass;
    found.push_back(fmt::format("{} {} {}", backward ? "backward" : "forward",
                                stacks.function(stacks.innermost(block.stack)), stacks.text(context.shapes)));
  }
  EXPECT_THAT(found, testing::Contains(testing::StartsWith("forward aten::addmm float[1536], float[")));
  EXPECT_THAT(found, testing::Contains(testing::StartsWith("backward aten::mm float[")));
}

}  // namespace
}  // namespace tidemark
