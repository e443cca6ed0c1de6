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

TEST_F(ChunkFileTest, KeepsTheNewestChunksFromACheckpointOn) {
  constexpr Bytes kLimit = 1000;
  ChunkFile file(path, kLimit);
  EXPECT_FALSE(fs::exists(path));
  std::string written;
  for (int number = 0; number < 200; ++number) {
    const bool isCheckpoint = number % 5 == 0;
    const std::string chunk = fmt::format("{}{:>29}", isCheckpoint ? 'C' : 'e', number);
    file.append(chunk, isCheckpoint);
    written += chunk;
    const std::string kept = chunksIn(path);
    ASSERT_LE(static_cast<Bytes>(fs::file_size(path)), kLimit);
    ASSERT_TRUE(kept.starts_with('C') && written.ends_with(kept)) << number;
    ASSERT_GE(std::ssize(kept), std::min(std::ssize(written), kLimit / 3)) << number;
  }
}

TEST_F(ChunkFileTest, ADeletedFileIsWrittenAgainWhole) {
  ChunkFile file(path, kMiB);
  file.append("first", true);
  EXPECT_FALSE(file.restore());
  fs::remove(path);
  file.append("second", false);
  EXPECT_TRUE(file.restore());
  EXPECT_EQ(chunksIn(path), "firstsecond");
}

TEST_F(ChunkFileTest, WritingGoesOnUnderANewName) {
  ChunkFile file(path, kMiB);
  file.append("first", true);
  file.moveTo(folder / "moved.tidemark");
  file.append("second", false);
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(chunksIn(folder / "moved.tidemark"), "firstsecond");
}

TEST_F(ChunkFileTest, TwoCannotShareAName) {
  ChunkFile first(path, kMiB);
  first.append("first", true);
  EXPECT_THROW(ChunkFile(path, kMiB).append("second", true), InputError);
  EXPECT_EQ(chunksIn(path), "first");
}

}  // namespace
}  // namespace tidemark::live
