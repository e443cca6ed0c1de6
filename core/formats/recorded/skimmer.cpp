#include "core/formats/recorded/skimmer.h"

#include "core/formats/recorded/require.h"

namespace tidemark::live {
namespace {

/// Some three million events.
constexpr Bytes kReadWhole = 24 * kMiB;
constexpr Bytes kNewestKept = 8 * kMiB;

}  // namespace

void Skimmer::add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
  if (header.flags & ChunkHeader::OnlyState) {
    if (sections_.size() > sizeWhenThinned_ + kReadWhole) thin();
    // Past a gap, they are about events that are gone.
    std::vector<Highlight> highlights;
    require(Decoder().decode(unpackChunk(chunk, buffer_), [&](const Record& record) {
      if (record.kind == Kind::Highlight && role != ChunkSplitter::Role::Start)
        highlights.push_back(record.as<Highlight>());
    }));
    sections_.addState(header, highlights, role == ChunkSplitter::Role::Start ? -1 : kNewestKept);
  } else {
    sections_.extend(std::ssize(chunk));
  }
  chunks_ += chunk;
}

void Skimmer::thin() {
  std::size_t kept = 0;
  for (const auto [offset, size] : sections_.thin(std::numeric_limits<Bytes>::max() / 4, kNewestKept)) {
    std::memmove(chunks_.data() + kept, chunks_.data() + offset, size);
    kept += size;
  }
  hasDropped_ |= kept < chunks_.size();
  chunks_.resize(kept);
  sizeWhenThinned_ = sections_.size();
}

std::string_view Skimmer::finish() {
  if (hasDropped_) thin();
  return chunks_;
}

}  // namespace tidemark::live
