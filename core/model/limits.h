#pragma once

#include <cstddef>
#include <string_view>

#include "core/model/types.h"

/// Input past these is refused. docs/formats.md states them for users.
namespace tidemark::limits {

constexpr std::size_t kNesting = 100;
/// Modules within modules, and calls within calls. Python runs out of frames sooner.
constexpr std::size_t kModuleDepth = 1000;
constexpr std::size_t kStringBytes = 16 * kMiB;
constexpr std::size_t kStackDepth = 20'000;
constexpr std::size_t kEvents = 200'000'000;
/// Strings, stack nodes and every other kind of object, each counted apart.
constexpr std::size_t kObjects = 200'000'000;
constexpr std::size_t kDevices = 4096;
constexpr std::size_t kRanks = 1 << 20;
constexpr std::size_t kCounters = 1000;
/// One event of a trace, or any other part of a JSON file that is read at one go.
constexpr std::size_t kJsonValueBytes = 256 * kMiB;
constexpr Bytes kUnpackedBytes = 128 * kGiB;
/// How many times its own size gzip may unpack to, past the first `kAnyRatioBytes`. Recordings stay near 30.
constexpr std::size_t kPackingRatio = 500;
constexpr std::size_t kAnyRatioBytes = 64 * kMiB;
constexpr Bytes kBlockBytes = Bytes{1} << 50;
constexpr Bytes kTotalBytes = Bytes{1} << 61;
constexpr Microseconds kTime = Microseconds{1} << 61;

[[noreturn]] void refuse(std::string_view what, std::uint64_t limit);

inline void check(std::uint64_t value, std::uint64_t limit, std::string_view what) {
  if (value > limit) [[unlikely]]
    refuse(what, limit);
}

}  // namespace tidemark::limits
