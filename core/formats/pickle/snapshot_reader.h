#pragma once

#include "core/formats/pickle/pickle_reader.h"

namespace tidemark {

/// Only Tidemark's own exports have this key.
constexpr std::string_view kSnapshotExportKey = "device_lacks";

/// What a snapshot always seems to tell, but one that was exported from another format may not.
constexpr std::array<std::pair<std::string_view, bool Coverage::*>, 6> kOptionalParts{
    {{"requested", &Coverage::requested},
     {"allocated", &Coverage::allocated},
     {"active", &Coverage::active},
     {"addresses", &Coverage::addresses},
     {"segments", &Coverage::segments},
     {"shared_clock", &Coverage::sharedClock}}};

/// Reads what `torch.cuda.memory._dump_snapshot` and its relatives write, from PyTorch 1.13 on.
/// `document` holds the values of `pickle`, and fills the tables of `trace`.
void readSnapshot(const Pickle& pickle, Input& input, Document& document, Trace& trace);

}  // namespace tidemark
