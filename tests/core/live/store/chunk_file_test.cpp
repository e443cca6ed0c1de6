#include "core/live/store/chunk_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "core/base/errors.h"
#include "core/wire/chunks.h"

namespace tidemark::live {
namespace {

namespace fs = std::filesystem;

class ChunkFileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  /// All that follows the header.
  static std::string chunksIn(const fs::path& file) {
    std::ifstream stream(file);
    const std::string bytes(std::istreambuf_iterator<char>(stream), {});
    EXPECT_TRUE(bytes.starts_with(fileHeader()));
    return bytes.substr(fileHeader().size());
  }

  fs::path folder = fs::path(testing::TempDir()) / fmt::format("chunk_file_{}", getpid());
  fs::path path = folder / "run.tidemark";
};

std::string stateAt(std::uint32_t sequence) {
  return packChunk({.sequence = sequence, .flags = ChunkHeader::BetweenSteps}, "state");
}

TEST_F(ChunkFileTest, KeepsTheFirstTheHighestAndTheNewestWithinItsSize) {
  constexpr Bytes kLimit = 4000;
  const auto events = [](std::uint32_t number) { return fmt::format("e{:>120}", number); };
  const auto section = [&](std::uint32_t number) {
    return stateAt(number) + events(number) + stateAt(number + 1);
  };
  ChunkFile file(path, kLimit);
  EXPECT_FALSE(fs::exists(path));
  for (std::uint32_t number = 0; number <= 200; ++number) {
    std::vector<Highlight> ofTheLast;
    if (number == 11 || number == 61) ofTheLast.push_back({Highlight::Peak});
    if (number == 101) ofTheLast.push_back({Highlight::Oom});
    file.appendCheckpoint(stateAt(number), "", ofTheLast);
    file.append(events(number));
    ASSERT_LE(static_cast<Bytes>(fs::file_size(path)), kLimit);
    ASSERT_TRUE(chunksIn(path).ends_with(events(number)));
  }
  const std::string kept = chunksIn(path);
  EXPECT_TRUE(kept.starts_with(section(0)));
  EXPECT_FALSE(kept.contains(events(10)));
  for (const std::uint32_t number : {60, 100, 199}) EXPECT_TRUE(kept.contains(section(number))) << number;
}

TEST_F(ChunkFileTest, AFileThatLosesItsPeakLosesItsStart) {
  ChunkFile file(path, 1000);
  file.appendCheckpoint(stateAt(0), "first", {});
  file.appendCheckpoint(stateAt(1), std::string(800, 'p'), {});
  file.appendCheckpoint(stateAt(2), "third", std::array{Highlight{Highlight::Peak}});
  file.append(std::string(100, 'e'));
  EXPECT_FALSE(chunksIn(path).contains("first"));
}

TEST_F(ChunkFileTest, ADeletedFileIsWrittenAgainWhole) {
  ChunkFile file(path, kMiB);
  file.appendCheckpoint(stateAt(0), "first", {});
  EXPECT_FALSE(file.restore());
  fs::remove(path);
  file.append("second");
  EXPECT_TRUE(file.restore());
  EXPECT_EQ(chunksIn(path), stateAt(0) + "firstsecond");
}

TEST_F(ChunkFileTest, WritingGoesOnUnderANewName) {
  ChunkFile file(path, kMiB);
  file.appendCheckpoint(stateAt(0), "first", {});
  file.moveTo(folder / "moved.tidemark");
  file.append("second");
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(chunksIn(folder / "moved.tidemark"), stateAt(0) + "firstsecond");
}

TEST_F(ChunkFileTest, TwoCannotShareAName) {
  ChunkFile first(path, kMiB);
  first.appendCheckpoint(stateAt(0), "first", {});
  EXPECT_THROW(ChunkFile(path, kMiB).appendCheckpoint(stateAt(0), "second", {}), InputError);
  EXPECT_EQ(chunksIn(path), stateAt(0) + "first");
}

}  // namespace
}  // namespace tidemark::live
