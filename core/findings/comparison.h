#pragma once

#include "core/analysis/stacks/call_tree.h"
#include "core/query/excerpt.h"

namespace tidemark {

/// Something in the first of two excerpts, and in the second.
template <class T>
struct Both {
  T before{};
  T after{};
};

/// Requested bytes, and the number of blocks that hold them.
struct Amount {
  Bytes bytes = 0;
  std::int64_t count = 0;
};

inline Bytes growthOf(const Both<Amount>& amounts) {
  return amounts.after.bytes - amounts.before.bytes;
}

/// What accounts for most of a change.
enum class ChangeKind : std::uint8_t {
  None,
  New,
  Gone,
  MoreBlocks,
  FewerBlocks,
  LargerBlocks,
  SmallerBlocks
};

ChangeKind kindOf(const Both<Amount>& amounts);

struct Change {
  /// Of a category or a module, or a site's label.
  std::string name;
  Both<Amount> atPeak;
  Both<Amount> atEnd;
  /// For a site, its frame in each recording that has it.
  Both<std::optional<SiteId>> site;
};

/// The stacks at one peak, and by how much each grew from the first peak to the second.
struct ChangeTree {
  CallTree tree;
  std::vector<Bytes> growth;
};

/// Counters describe the whole device; the rest obeys the filters. Lists have the largest change first.
struct Comparison {
  Both<Excerpt> excerpts;
  Both<Peak> peak;
  Both<Level> end;
  std::vector<Change> categories;
  /// Without what their children allocated. Empty unless both recordings have modules.
  std::vector<Change> modules;
  std::vector<Change> sites;
  Both<ChangeTree> trees;
};

/// It has trees only if it is told how to fold them. Throws InputError.
Comparison compare(const Excerpt& before, const Excerpt& after, std::optional<Fold> fold = {});

/// The peak of each counter, then its value at the end, with names such as "peak_allocated".
std::vector<std::pair<std::string, Both<std::optional<Bytes>>>> counterPairs(const Comparison& comparison);

/// Empty unless both are known.
std::optional<Bytes> differenceOf(const Both<std::optional<Bytes>>& pair);

}  // namespace tidemark
