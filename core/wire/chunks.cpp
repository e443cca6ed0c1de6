#include "core/wire/chunks.h"

#include <fmt/format.h>
#include <lz4.h>
#include <zlib.h>

#include <bit>
#include <cstring>

#include "core/base/errors.h"

namespace tidemark::live {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kName = "\x89TIDEMARK";
/// Shows whether the file went through a conversion of line ends.
constexpr std::string_view kLineEnds = "\r\n\n";
constexpr std::size_t kHeaderBytes = 16;
constexpr std::uint32_t kLargestChunk = 1U << 30;
constexpr std::uint64_t kBestPacking = 256;

template <class T>
T load(std::string_view bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
  return value;
}

std::uint32_t checksumOf(std::string_view chunk) {
  chunk.remove_prefix(sizeof(ChunkHeader::checksum));
  return crc32_z(0, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
}

void checkFileHeader(std::string_view bytes) {
  if (!bytes.substr(kName.size()).starts_with(kLineEnds)) {
    throw InputError(
        "its line ends were converted, which destroys a recording; copy it again as a binary file");
  }
  if (const auto version = load<std::uint32_t>(bytes.substr(kName.size() + kLineEnds.size()));
      version < 1 || version > kFormatVersion) {
    throw InputError(fmt::format(
        "it is a recording of format {}, and this Tidemark reads up to format {}; update Tidemark", version,
        kFormatVersion));
  }
}

}  // namespace

std::string fileHeader() {
  const auto version = std::bit_cast<std::array<char, 4>>(kFormatVersion);
  return std::string(kName).append(kLineEnds).append(version.data(), version.size());
}

bool isTidemarkFile(std::string_view start) {
  return start.starts_with(kName);
}

std::string packChunk(ChunkHeader header, std::string_view records) {
  const int size = static_cast<int>(records.size());
  std::string chunk(sizeof header + LZ4_compressBound(size), '\0');
  header.rawBytes = size;
  // NOLINTBEGIN(bugprone-suspicious-stringview-data-usage): `size` is its size
  header.storedBytes =
      LZ4_compress_default(records.data(), chunk.data() + sizeof header, size, LZ4_compressBound(size));
  // NOLINTEND(bugprone-suspicious-stringview-data-usage)
  chunk.resize(sizeof header + header.storedBytes);
  std::memcpy(chunk.data(), &header, sizeof header);
  header.checksum = checksumOf(chunk);
  std::memcpy(chunk.data(), &header, sizeof header);
  return chunk;
}

ChunkHeader headerOf(std::string_view chunk) {
  return load<ChunkHeader>(chunk);
}

std::string_view unpackChunk(std::string_view chunk, std::string& buffer) {
  const auto header = load<ChunkHeader>(chunk);
  buffer.resize(header.rawBytes);
  const int size = LZ4_decompress_safe(chunk.data() + sizeof header, buffer.data(),
                                       static_cast<int>(header.storedBytes), static_cast<int>(buffer.size()));
  if (size != std::ssize(buffer)) throw InputError("a chunk of it cannot be unpacked");
  return buffer;
}

std::size_t ChunkSplitter::split(std::string_view bytes, const Visit& visit) {
  const std::size_t given = bytes.size();
  for (needed_ = sizeof(ChunkHeader); bytes.size() >= needed_ && !damaged_; needed_ = sizeof(ChunkHeader)) {
    if (isTidemarkFile(bytes)) {
      checkFileHeader(bytes);
      bytes.remove_prefix(kHeaderBytes);
      continue;
    }
    const auto header = load<ChunkHeader>(bytes);
    damaged_ = header.storedBytes > kLargestChunk ||
               header.rawBytes > std::min<std::uint64_t>(kLargestChunk, kBestPacking * header.storedBytes);
    needed_ = sizeof header + header.storedBytes;
    if (damaged_ || bytes.size() < needed_) break;
    const std::string_view chunk = bytes.substr(0, needed_);
    const bool checkpoint = header.flags & ChunkHeader::Checkpoint;
    const bool isSecondPart = header.flags & ChunkHeader::OnlyDefinitions;
    const bool jumps = !next_ || header.sequence > *next_;
    damaged_ = checksumOf(chunk) != header.checksum || (jumps && (!checkpoint || isSecondPart));
    if (damaged_) break;
    bytes.remove_prefix(chunk.size());
    // A file that is followed may be read again from its start, but then with the same first chunk.
    const bool isFirst = checkpoint && !isSecondPart && header.sequence == 0;
    if (ended_ || (isFirst && next_ && header.checksum != firstChecksum_)) refuseSeveralRecordings();
    if (isFirst) firstChecksum_ = header.checksum;
    if (!jumps && header.sequence < *next_) continue;
    next_ = header.sequence + !checkpoint;
    ended_ = header.flags & ChunkHeader::Last;
    const Role role = isSecondPart ? Role::Definitions : checkpoint ? Role::Checkpoint : Role::Events;
    visit(jumps ? Role::Start : role, header, chunk);
  }
  return given - bytes.size();
}

}  // namespace tidemark::live
