#pragma once

#include <array>

#include "core/analysis/levels.h"

namespace tidemark {

/// One of the four figures of a Level.
struct Counter {
  std::string_view name;
  Bytes Level::* of;
  bool Coverage::* known;

  /// Empty if the recording cannot tell.
  std::optional<Bytes> in(const Level& level, const Coverage& has) const {
    return has.*known && has.allocations ? std::optional(level.*of) : std::nullopt;
  }
  std::optional<Bytes> peakIn(const Level& level, const Coverage& has) const {
    return has.history ? in(level, has) : std::nullopt;
  }
};

constexpr std::array<Counter, 4> kCounters{{{"requested", &Level::requested, &Coverage::requested},
                                            {"allocated", &Level::allocated, &Coverage::allocated},
                                            {"active", &Level::active, &Coverage::active},
                                            {"reserved", &Level::reserved, &Coverage::reserved}}};
constexpr Counter kAllocated = kCounters[1];

constexpr Counter kReserved = kCounters[3];

}  // namespace tidemark
