#pragma once

#include <compare>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace tidemark {

/// A position in one of a recording's tables. It can be used as an index, but the id of one table cannot be
/// passed as that of another, or compared with it. `Table::Named`, if there is one, lists fixed positions.
template <class Table>
class Id {
 public:
  constexpr Id() = default;
  template <std::integral Number>
  constexpr explicit Id(Number position) : position_(static_cast<std::uint32_t>(position)) {}
  template <class Named, class Self = Table>
    requires std::same_as<Named, typename Self::Named>
  constexpr Id(Named position) : position_(position) {}

  /// An id that no table reaches.
  static constexpr Id none() { return Id(std::numeric_limits<std::uint32_t>::max()); }

  constexpr operator std::uint32_t() const { return position_; }
  constexpr Id& operator++() { return *this = *this + 1; }
  constexpr Id& operator--() { return *this = *this - 1; }
  friend constexpr Id operator+(Id id, std::integral auto count) { return Id(id.position_ + count); }
  friend constexpr Id operator-(Id id, std::integral auto count) { return Id(id.position_ - count); }
  // NOLINTNEXTLINE(readability-identifier-naming): Boost looks for this name
  friend constexpr std::size_t hash_value(Id id) { return id.position_; }

 private:
  std::uint32_t position_ = 0;
};

template <class Left, class Right>
  requires(!std::same_as<Left, Right>)
bool operator==(Id<Left>, Id<Right>) = delete;

template <class Left, class Right>
  requires(!std::same_as<Left, Right>)
std::strong_ordering operator<=>(Id<Left>, Id<Right>) = delete;

}  // namespace tidemark
