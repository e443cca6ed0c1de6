#include "core/output/export/export.h"

#include "core/base/errors.h"
#include "core/files/output_file.h"
#include "core/query/excerpt.h"

namespace tidemark {

void exportViews(const Views& views, ExportFormat format, const std::filesystem::path& path,
                 Progress& progress) {
  if (views.empty()) throw InputError("The recording holds no memory and no events.");
  for (const auto& view : views) requireAllocations(*view);
  constexpr std::array kKinds{Output::Kind::Other, Output::Kind::PerfettoExport,
                              Output::Kind::SnapshotExport};
  OutputFile file(
      {path, kKinds.at(static_cast<std::size_t>(format)), views.front()->source.recording->provenance});
  constexpr std::array kWriters{writeCsv, writePerfetto, writeSnapshot};
  kWriters.at(static_cast<std::size_t>(format))(views, file, progress);
  file.commit();
}

}  // namespace tidemark
