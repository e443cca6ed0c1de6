#include "core/formats/io/read_ahead.h"

#include <algorithm>

namespace tidemark {
namespace {

/// Room in front of a block, for what the reader has left of the one before.
constexpr std::size_t kHeadroom = ReadAhead::kBlock / 16;
constexpr std::size_t kPiece = ReadAhead::kBlock / 8;

}  // namespace

void ReadAhead::start() {
  block_.resize(kHeadroom + kBlock);
  filled_ = std::async(std::launch::async | std::launch::deferred, [this] { return fill(); });
}

std::size_t ReadAhead::fill() {
  std::size_t filled = 0;
  for (std::size_t made = 1; made > 0 && filled + kPiece <= kBlock; filled += made)
    made = decoder_(std::span(block_).subspan(kHeadroom + filled, kPiece));
  return filled;
}

std::string_view ReadAhead::extend(std::string_view unread, std::vector<char>& buffer) {
  const std::size_t added = filled_.valid() ? filled_.get() : 0;
  if (added == 0) return unread;
  const std::size_t length = unread.size() + added;
  std::size_t first = 0;
  if (unread.size() <= kHeadroom) {
    first = kHeadroom - unread.size();
    unread.copy(&block_[first], unread.size());
    block_.swap(buffer);
  } else {
    buffer.erase(buffer.begin(), buffer.begin() + (unread.data() - buffer.data()));
    buffer.resize(unread.size());
    buffer.append_range(std::span(block_).subspan(kHeadroom, added));
  }
  start();
  return {&buffer[first], length};
}

}  // namespace tidemark
