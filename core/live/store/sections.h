#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/model/types.h"
#include "core/wire/records.h"

namespace tidemark::live {

/// What makes some events worth keeping.
struct Highlights {
  /// The counters that were higher in them than ever before. Each has a number of its own.
  std::set<Field> newPeaks;
  bool hasOom = false;
};

/// The layout of a file as sections: a checkpoint, and the events up to the next section. It chooses what
/// stays when the file is full.
class Sections {
 public:
  /// Bytes, counted from the first chunk.
  struct Part {
    Bytes offset = 0;
    Bytes size = 0;
  };

  void start(Bytes checkpointBytes);
  /// These two are about the newest section.
  void extend(Bytes bytes);
  void highlight(const Highlights& highlights);

  Bytes size() const { return size_; }
  Bytes newestSize() const {
    return list_.empty() ? 0 : list_.back().checkpointBytes + list_.back().eventBytes;
  }

  /// Drops what does not fit in `budget`, and returns the parts that stay. The newest section always does.
  /// Then come those with a peak, the first, those with an OOM, checkpoints at even intervals, and newer
  /// sections.
  std::vector<Part> thin(Bytes budget);

 private:
  struct Section {
    /// Counts all that there have been.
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
  std::uint64_t started_ = 0;
  /// The ordinal of the section with each counter's peak.
  std::map<Field, std::uint64_t> peaks_;
  /// One in this many old checkpoints is kept. It only doubles, so those that are needed are still there.
  std::uint64_t stride_ = 1;
};

}  // namespace tidemark::live
