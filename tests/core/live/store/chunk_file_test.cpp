#include "core/live/store/chunk_file.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>

#include "core/base/errors.h"
#include "core/wire/chunks.h"

namespace tidemark::live {
namespace {

namespace fs = std::filesystem;
using Holds = ChunkFile::Holds;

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

TEST_F(ChunkFileTest, KeepsTheFirstTheHighestAndTheNewestWithinItsSize) {
  constexpr Bytes kLimit = 4000;
  const auto chunk = [](int number) { return fmt::format("{}{:>29}", number % 5 == 0 ? 'C' : 'e', number); };
  const auto section = [&](int first) {
    return chunk(first) + chunk(first + 1) + chunk(first + 2) + chunk(first + 3) + chunk(first + 4) +
           chunk(first + 5);
  };
  ChunkFile file(path, kLimit);
  EXPECT_FALSE(fs::exists(path));
  for (int number = 0; number <= 1000; ++number) {
    file.append(chunk(number), number % 5 == 0 ? Holds::CheckpointBetweenSteps : Holds::Events);
    if (number == 52 || number == 302) file.highlight({.newPeaks = {0}});
    if (number == 502) file.highlight({.hasOom = true});
    ASSERT_LE(static_cast<Bytes>(fs::file_size(path)), kLimit);
    ASSERT_TRUE(chunksIn(path).ends_with(chunk(number)));
  }
  const std::string kept = chunksIn(path);
  EXPECT_TRUE(kept.starts_with(section(0)));
  EXPECT_FALSE(kept.contains(chunk(52)));
  for (const int first : {300, 500, 995}) EXPECT_TRUE(kept.contains(section(first))) << first;
}

TEST_F(ChunkFileTest, AFileThatLosesItsPeakLosesItsStart) {
  ChunkFile file(path, 1000);
  file.append("first", Holds::CheckpointBetweenSteps);
  file.append("second", Holds::CheckpointBetweenSteps);
  file.append(std::string(900, 'p'), Holds::Events);
  file.highlight({.newPeaks = {0}});
  file.append("third", Holds::CheckpointBetweenSteps);
  file.append(std::string(100, 'e'), Holds::Events);
  EXPECT_FALSE(chunksIn(path).contains("first"));
}

TEST_F(ChunkFileTest, ADeletedFileIsWrittenAgainWhole) {
  ChunkFile file(path, kMiB);
  file.append("first", Holds::Checkpoint);
  EXPECT_FALSE(file.restore());
  fs::remove(path);
  file.append("second", Holds::Events);
  EXPECT_TRUE(file.restore());
  EXPECT_EQ(chunksIn(path), "firstsecond");
}

TEST_F(ChunkFileTest, WritingGoesOnUnderANewName) {
  ChunkFile file(path, kMiB);
  file.append("first", Holds::Checkpoint);
  file.moveTo(folder / "moved.tidemark");
  file.append("second", Holds::Events);
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(chunksIn(folder / "moved.tidemark"), "firstsecond");
}

TEST_F(ChunkFileTest, TwoCannotShareAName) {
  ChunkFile first(path, kMiB);
  first.append("first", Holds::Checkpoint);
  EXPECT_THROW(ChunkFile(path, kMiB).append("second", Holds::Checkpoint), InputError);
  EXPECT_EQ(chunksIn(path), "first");
}

}  // namespace
}  // namespace tidemark::live
