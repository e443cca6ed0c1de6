#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

/// The frame of a .tidemark file: a header, then checksummed chunks of LZ4-packed records.
/// docs/recording.md describes it.
namespace tidemark::live {

constexpr std::uint32_t kFormatVersion = 2;

std::string fileHeader();
/// Needs the first 9 bytes.
bool isTidemarkFile(std::string_view start);

struct ChunkHeader {
  enum Flags : std::uint8_t {
    /// It holds what a reader needs to start at the events with the same sequence number.
    Checkpoint = 1,
    Last = 2,
    /// From format 2 on, a checkpoint comes in these two parts. A file that drops events may keep the state
    /// alone,
    /// since any later definitions serve it too.
    OnlyState = 4,
    OnlyDefinitions = 8,
    /// Of a state.
    BetweenSteps = 16,
  };

  /// CRC-32 of the rest of the chunk.
  std::uint32_t checksum = 0;
  std::uint32_t storedBytes = 0;
  std::uint32_t rawBytes = 0;
  std::uint32_t records = 0;
  std::uint32_t sequence = 0;
  std::uint32_t flags = 0;
};

std::string packChunk(ChunkHeader header, std::string_view records);
ChunkHeader headerOf(std::string_view chunk);
/// The records of a whole chunk, in `buffer`. Throws InputError.
std::string_view unpackChunk(std::string_view chunk, std::string& buffer);

/// Cuts a file into chunks as it arrives. A header may recur and chunks may repeat, as when `tail -F`
/// follows a file whose oldest part is dropped.
class ChunkSplitter {
 public:
  enum class Role : std::uint8_t {
    /// A checkpoint that does not follow from the chunks before, if there were any.
    Start,
    Checkpoint,
    /// The second part of either.
    Definitions,
    Events,
  };
  using Visit = std::function<void(Role, const ChunkHeader&, std::string_view chunk)>;

  /// Visits the new chunks that `bytes` holds whole, and returns how many bytes it is done with.
  /// Throws InputError for a file header that it cannot read, and for a second recording.
  std::size_t split(std::string_view bytes, const Visit& visit);

  /// How many bytes the next call needs to get further.
  std::size_t needed() const { return needed_; }
  bool damaged() const { return damaged_; }
  bool ended() const { return ended_; }

 private:
  std::size_t needed_ = sizeof(ChunkHeader);
  std::optional<std::uint32_t> next_;
  std::optional<std::uint32_t> firstChecksum_;
  bool damaged_ = false;
  bool ended_ = false;
};

}  // namespace tidemark::live
