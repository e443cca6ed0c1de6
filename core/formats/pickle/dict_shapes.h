#pragma once

#include <array>
#include <cstring>
#include <string_view>
#include <variant>
#include <vector>

#include "core/formats/pickle/document.h"

namespace tidemark {

/// Up to its stack, a pickled event has the bytes of an earlier one with another address, size and time. So
/// has a block. Recognising that is several times faster than decoding its keys and values.
struct DictShape {
  static constexpr std::size_t kLongest = 160;
  /// How many bytes of input must be at hand: the shape, and the opcodes that lead to the stack.
  static constexpr std::size_t kReach = kLongest + 16;

  /// Where one of the three numbers is.
  struct Hole {
    std::size_t offset = 0;
    std::size_t width = 0;
    bool isSigned = false;

    std::int64_t read(const char* input, std::int64_t fallback) const {
      if (width == 0) return fallback;
      const std::size_t unused = 64 - (8 * width);
      const std::uint64_t high = wordAt(input + offset) << unused;
      return isSigned ? static_cast<std::int64_t>(high) >> unused : static_cast<std::int64_t>(high >> unused);
    }
  };

  /// A value that each dict may fetch from another place in the memo. Python writes equal strings that way
  /// if they were separate objects.
  struct Recalled {
    /// Of the opcode.
    std::size_t offset = 0;
    Value value;
  };

  static std::uint64_t wordAt(const char* at) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
  }

  bool matches(const char* input) const {
    for (std::size_t at = 0; at < length; at += 8) {
      if (((wordAt(input + at) ^ wordAt(&bytes[at])) & wordAt(&mask[at])) != 0) return false;
    }
    return true;
  }

  /// Gives a copy of `like` the numbers that `input` has.
  TraceEvent& fill(TraceEvent& event, const char* input) const {
    event.address = address.read(input, static_cast<std::int64_t>(event.address));
    event.size = Document::size({size.read(input, event.size), Value::Kind::Int});
    event.time = Document::time(timeOrRequest.read(input, event.time));
    return event;
  }

  ListedBlock& fill(ListedBlock& block, const char* input) const {
    block.address = address.read(input, static_cast<std::int64_t>(block.address));
    block.size = Document::size({size.read(input, block.size), Value::Kind::Int});
    if (block.state != ListedBlock::State::Free)
      block.requested = Document::size({timeOrRequest.read(input, block.requested), Value::Kind::Int});
    return block;
  }

  /// Once the length and the holes are known.
  void makeMask() {
    std::fill_n(mask.begin(), length, '\xff');
    for (const Hole& hole : {address, size, timeOrRequest})
      std::fill_n(mask.begin() + hole.offset, hole.width, 0);
    for (const Recalled& each : recalled)
      std::fill_n(mask.begin() + each.offset + 1, sizeof(std::uint32_t), 0);
  }

  std::size_t length = 0;
  std::array<char, kLongest> bytes{};
  std::array<char, kLongest> mask{};
  Hole address;
  Hole size;
  Hole timeOrRequest;
  std::vector<Recalled> recalled;
  /// The one that it was learnt from.
  std::variant<TraceEvent, ListedBlock> like;
  /// What those bytes add to the pickle's memo.
  std::vector<Value> memoized;
};

/// The shapes that were learnt last.
class DictShapes {
 public:
  /// `input` has DictShape::kReach bytes. `isSame` checks a recalled value. It first tries the shape that
  /// last came after the same shape and stack.
  const DictShape* find(const char* input, StackId previousStack, const auto& isSame) {
    const auto fits = [&](const DictShape& shape) {
      return shape.matches(input) && std::ranges::all_of(shape.recalled, isSame);
    };
    std::uint8_t& guess =
        guesses_[((std::size_t{previousStack} * (kMost + 1)) + previous_) % guesses_.size()];
    if (guess >= shapes_.size() || !fits(shapes_[guess])) {
      const auto found = std::ranges::find_if(shapes_, fits);
      if (found == shapes_.end()) return nullptr;
      guess = found - shapes_.begin();
    }
    previous_ = guess;
    return &shapes_[guess];
  }

  /// True now and then, so that a file whose dicts all differ loses little.
  bool wantsAnother() { return ++misses_ % kPatience == 0; }

  void add(DictShape shape) {
    if (shapes_.size() == kMost) shapes_.erase(shapes_.begin());
    shapes_.push_back(std::move(shape));
  }

  void clear() { shapes_.clear(); }

 private:
  static constexpr std::size_t kMost = 32;
  /// A prime, which does not fall in step with a pattern of events.
  static constexpr std::size_t kPatience = 13;

  std::vector<DictShape> shapes_;
  /// These are places in `shapes_`.
  std::array<std::uint8_t, 1 << 14> guesses_{};
  std::size_t previous_ = 0;
  std::size_t misses_ = 0;
};

}  // namespace tidemark
