#pragma once

#include "core/findings/collection.h"

namespace tidemark {

/// How one member differs from another, which are given by index.
struct Contrast {
  struct Site {
    std::uint32_t id = 0;
    Both<Amount> amounts;
  };

  Both<std::size_t> members;
  Bytes growth = 0;
  /// Those that grew, the most first.
  std::vector<Site> sites;
};

/// The files that one process wrote in turn, and what the last holds at its end more than the first.
struct Series : Contrast {
  std::vector<std::size_t> files;
  std::optional<Bytes> growthPerStep;
};

/// What several files say together. docs/reports.md gives the rules.
struct Overview : Collection {
  struct Finding {
    /// `Growth` is that of the first series, and may be nil.
    enum class Kind : std::uint8_t { Oom, Failure, Leak, Outlier, Growth, Highest };

    Kind kind = Kind::Highest;
    /// The member that it is about.
    std::size_t member = 0;
  };

  /// Peers within this share of their median count as alike.
  static constexpr double kAlike = 0.05;

  /// Whether some files were written by different processes at the same point of a run.
  bool hasPeers = false;
  /// From the median of its peers to the member that is furthest above it.
  std::optional<Contrast> outlier;
  /// Empty if none ran out of memory, or if the files cannot tell which was first.
  std::optional<std::size_t> firstOom;
  /// The fastest growing first.
  std::vector<Series> series;
  /// Most important first, and never empty.
  std::vector<Finding> findings;

  /// Where each member's levels start on one axis of time. They share the time of day if they all ran at
  /// once, and else each starts at 0.
  std::vector<Microseconds> startsOnOneAxis() const;
  /// It failed, leaks or is the outlier.
  bool isOdd(std::size_t member) const;
  /// The member to look at first.
  std::size_t focus() const { return findings.front().member; }
  /// The member to compare `member` with, if there is an obvious one.
  std::optional<std::size_t> baselineOf(std::size_t member) const;
};

/// Its peak; a snapshot without history tells only what it holds.
Bytes sizeOf(const Member& member);

Overview overviewOf(Collection collection);

}  // namespace tidemark
