#include "core/formats/pickle/reader.h"

#include "core/base/large_vector.h"
#include "core/formats/pickle/ranks_reader.h"
#include "core/formats/pickle/snapshot_reader.h"
#include "core/formats/pickle/statistics_reader.h"

namespace tidemark {

Trace readPickled(Input& input) {
  constexpr std::size_t kLeastBytesPerEvent = 64;
  Trace trace;
  Document document(trace.tables);
  reserveLarge(document.events,
               std::min(input.likelySize() / kLeastBytesPerEvent, std::uint64_t{16'000'000}));
  const Pickle pickle = readPickle(input, document);
  if (!readRanks(pickle, input, document, trace) && !readStatistics(pickle, input, document, trace))
    readSnapshot(pickle, input, document, trace);
  return trace;
}

}  // namespace tidemark
