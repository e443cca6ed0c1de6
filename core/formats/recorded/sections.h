#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/model/types.h"
#include "core/wire/chunks.h"
#include "core/wire/records.h"

namespace tidemark::live {

/// The layout of a file as sections: a checkpoint, and the events up to the next section. It chooses what
/// stays when the file is full.
class Sections {
 public:
  /// Bytes, counted from the first chunk.
  struct Part {
    Bytes offset = 0;
    Bytes size = 0;
  };

  /// Adds the chunk with a checkpoint's state. Its definitions count among the events.
  void addState(const ChunkHeader& header, std::span<const Highlight> highlights, Bytes longestSection);
  void extend(Bytes bytes);

  Bytes size() const { return size_; }

  /// Drops what does not fit in `budget`, and returns the parts that stay. The newest section always does.
  /// Then come those with a peak, the first, those with an OOM, checkpoints at even intervals, and newer
  /// sections, up to `newerBudget`. The peaks and the first may take half as much again.
  std::vector<Part> thin(Bytes budget, Bytes newerBudget);

 private:
  struct Section {
    /// The sequence number of its checkpoint, which rises about evenly with time.
    std::uint64_t ordinal = 0;
    Bytes checkpointBytes = 0;
    /// 0 once they are dropped.
    Bytes eventBytes = 0;
    bool hasOom = false;
  };
  class Choice;

  void chooseOutline(Choice& choice, Bytes budget);

  std::vector<Section> list_;
  Bytes size_ = 0;
  /// The ordinal of the section with each counter's peak.
  std::map<Highlight, std::uint64_t> peaks_;
  /// One old checkpoint is kept for this many ordinals. It only doubles, so those that are needed are still
  /// there.
  std::uint64_t stride_ = 1;
};

}  // namespace tidemark::live
