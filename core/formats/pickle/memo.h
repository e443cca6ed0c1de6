#pragma once

#include "core/base/large_vector.h"
#include "core/formats/pickle/document.h"

namespace tidemark {

/// Values by memo index, in four bytes each: there are about three for every event.
class Memo {
 public:
  std::size_t size() const { return entries_.size(); }
  void reserve(std::size_t count) { reserveLarge(entries_, count); }
  bool has(std::size_t index) const { return index < entries_.size() && entries_[index] != kUnset; }
  void push(const Value& value) { entries_.push_back(pack(value)); }

  void set(std::size_t index, const Value& value) {
    if (index >= entries_.size()) entries_.resize(index + 1, kUnset);
    entries_[index] = pack(value);
  }

  Value get(std::size_t index) const {
    const auto kind = static_cast<Kind>(entries_[index] >> kIdBits);
    const std::uint32_t id = entries_[index] & kIdMask;
    return {kind < Kind::String ? scalars_[id] : id, kind};
  }

 private:
  using Kind = Value::Kind;

  static constexpr int kIdBits = 28;
  static constexpr std::uint32_t kIdMask = (1U << kIdBits) - 1;
  static constexpr std::uint32_t kUnset = ~0U;
  static_assert(limits::kObjects < kIdMask && limits::kEvents < kIdMask);

  std::uint32_t pack(const Value& value) {
    std::uint32_t id = value.id();
    if (value.kind < Kind::String) [[unlikely]] {
      limits::check(id = scalars_.size(), limits::kObjects, "shared numbers");
      scalars_.push_back(value.payload);
    }
    return (static_cast<std::uint32_t>(value.kind) << kIdBits) | id;
  }

  std::vector<std::uint32_t> entries_;
  std::vector<std::int64_t> scalars_;
};

}  // namespace tidemark
