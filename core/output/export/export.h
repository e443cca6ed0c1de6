#pragma once

#include <filesystem>

#include "core/base/progress.h"
#include "core/query/view.h"

namespace tidemark {

class OutputFile;

enum class ExportFormat : std::uint8_t { Csv, Perfetto, Pickle };

/// Devices of one recording.
using Views = std::vector<std::shared_ptr<const View>>;

/// Writes what the views show, atomically. Throws InputError or Cancelled.
void exportViews(const Views& views, ExportFormat format, const std::filesystem::path& path,
                 Progress& progress);

/// One row for each allocation.
void writeCsv(const Views& views, OutputFile& file, Progress& progress);
/// A Chrome trace with counters, steps, annotations and module calls.
void writePerfetto(const Views& views, OutputFile& file, Progress& progress);
/// As `torch.cuda.memory._dump_snapshot` writes it.
void writeSnapshot(const Views& views, OutputFile& file, Progress& progress);

}  // namespace tidemark
