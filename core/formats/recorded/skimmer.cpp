#include "core/formats/recorded/skimmer.h"

#include "core/formats/recorded/require.h"
#include "core/wire/record_codec.h"

namespace tidemark::live {
namespace {

std::vector<Highlight> highlightsIn(std::string_view state) {
  std::vector<Highlight> highlights;
  std::string buffer;
  require(Decoder().decode(unpackChunk(state, buffer), [&](const Record& record) {
    if (record.kind == Kind::Highlight) highlights.push_back(record.as<Highlight>());
  }));
  return highlights;
}

}  // namespace

void Skimmer::add(ChunkSplitter::Role role, const ChunkHeader& header, std::string_view chunk) {
  constexpr Bytes kLongestSection = 8 * kMiB;
  const bool startsAnew = role == ChunkSplitter::Role::Start &&
                          (chunks_.empty() || !(chunks_.back().header.flags & ChunkHeader::OnlyState));
  if (startsAnew) *this = Skimmer(slack_, newest_);
  // Format 1 does not say where its peaks are, so it has no states, and all of it is one section.
  if (header.flags & ChunkHeader::OnlyState) {
    if (size() > sizeWhenThinned_ + slack_) thin(kNoLimit, newest_);
    sections_.addState(header, highlightsIn(chunk),
                       role == ChunkSplitter::Role::Start ? -1 : kLongestSection);
  } else if (chunks_.empty()) {
    sections_.addState(header, {}, 0);
  } else {
    sections_.extend(std::ssize(chunk));
  }
  chunks_.push_back({role, header, std::make_shared<std::string>(chunk)});
}

void Skimmer::thin(Bytes budget, Bytes newest) {
  const std::vector<Sections::Part> parts = sections_.thin(budget, newest);
  auto part = parts.begin();
  Bytes offset = 0;
  for (Chunk& chunk : std::exchange(chunks_, {})) {
    const Bytes start = std::exchange(offset, offset + std::ssize(*chunk.bytes));
    while (part != parts.end() && part->offset + part->size <= start) ++part;
    if (part != parts.end() && part->offset <= start) chunks_.push_back(std::move(chunk));
  }
  hasDropped_ |= size() < offset;
  sizeWhenThinned_ = size();
}

}  // namespace tidemark::live
