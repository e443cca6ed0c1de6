#pragma once

#include <array>

#include "core/index/levels.h"

namespace tidemark {

/// One of the four figures of a Level.
struct Counter {
  std::string_view name;
  /// For those who know PyTorch.
  std::string_view meaning;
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

constexpr std::array<Counter, 4> kCounters{
    {{"requested", "what tensors asked for", &Level::requested, &Coverage::requested},
     {"allocated", "as in max_memory_allocated()", &Level::allocated, &Coverage::allocated},
     {"active", "with blocks that wait for a stream", &Level::active, &Coverage::active},
     {"reserved", "as in max_memory_reserved()", &Level::reserved, &Coverage::reserved}}};
constexpr Counter kAllocated = kCounters[1];

constexpr Counter kReserved = kCounters[3];

}  // namespace tidemark
