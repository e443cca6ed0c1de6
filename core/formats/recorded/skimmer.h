#pragma once

#include "core/formats/recorded/sections.h"

namespace tidemark::live {

/// Takes the chunks of a file, and if that is long, keeps what the recorder would have kept in a smaller one.
/// It never drops a peak or an OOM.
class Skimmer {
 public:
  /// Throws InputError.
  void add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk);
  /// The chunks that are left.
  std::string_view finish();
  bool hasDropped() const { return hasDropped_; }

 private:
  void thin();

  Sections sections_;
  std::string chunks_;
  std::string buffer_;
  Bytes sizeWhenThinned_ = 0;
  bool hasDropped_ = false;
};

}  // namespace tidemark::live
