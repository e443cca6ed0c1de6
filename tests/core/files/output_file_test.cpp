#include "core/files/output_file.h"

#include <gmock/gmock.h>

#include <fstream>

#include "core/base/errors.h"
#include "core/wire/chunks.h"

namespace tidemark {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Kind = Output::Kind;
constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
constexpr Provenance kPublic{.groupMayRead = true, .othersMayRead = true};

class OutputFileTest : public testing::Test {
 protected:
  OutputFileTest() {
    fs::create_directory(folder);
    std::ofstream(path) << "old";
  }
  void TearDown() override { fs::remove_all(folder); }

  std::string contents() const {
    std::ifstream file(path);
    return {std::istreambuf_iterator(file), {}};
  }

  static void write(const Output& output) {
    OutputFile file(output);
    file.write("new");
    file.commit();
  }

  fs::path folder = fs::path(testing::TempDir()) / ("tidemark-output-" + std::to_string(getpid()));
  fs::path path = folder / "file";
};

TEST_F(OutputFileTest, ChangesNothingUntilItIsCommitted) {
  OutputFile({path}).write("abandoned");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  OutputFile file({path});
  file.write("new");
  EXPECT_EQ(contents(), "old");
  file.commit();
  EXPECT_EQ(contents(), "new");
}

TEST_F(OutputFileTest, KeepsLinksAndPermissions) {
  fs::permissions(path, kPrivate);
  fs::create_symlink(path, folder / "link");
  write({.path = folder / "link", .source = kPublic});
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fs::status(path).permissions(), kPrivate);
}

TEST_F(OutputFileTest, IsAsPrivateAsItsSource) {
  fs::permissions(path, kPrivate | fs::perms::group_read | fs::perms::others_read);
  write({.path = path, .source = {.groupMayRead = true}});
  EXPECT_EQ(fs::status(path).permissions(), kPrivate | fs::perms::group_read);
}

TEST_F(OutputFileTest, RefusesAFolder) {
  EXPECT_THROW(OutputFile({folder}), InputError);
}

TEST_F(OutputFileTest, ARecordingReplacesOnlyAnother) {
  EXPECT_THROW(write({path, Kind::Recording}), InputError);
  EXPECT_EQ(contents(), "old");
  std::ofstream(path) << live::fileHeader();
  EXPECT_THROW(write({path}), InputError);
  write({path, Kind::Recording});
  EXPECT_EQ(contents(), "new");
}

TEST_F(OutputFileTest, OfTwoWritersTheFirstKeepsTheName) {
  fs::remove(path);
  OutputFile first({path, Kind::Recording});
  OutputFile second({path, Kind::Recording});
  first.write(live::fileHeader());
  first.commit();
  EXPECT_THAT([&] { second.commit(); }, ThrowsMessage<InputError>(HasSubstr("another recorder")));
  EXPECT_TRUE(first.isInPlace());
  EXPECT_TRUE(isBeingRecorded(path));
}

}  // namespace
}  // namespace tidemark
