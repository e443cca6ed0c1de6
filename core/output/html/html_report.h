#pragma once

#include "core/findings/overview.h"

namespace tidemark {

struct ReportOptions {
  std::string title;

  /// Source text is taken from beneath this folder, and from nowhere without one.
  std::filesystem::path sourceRoot;
  /// Otherwise paths lose what tells whose they are; see shortPaths().
  bool fullPaths = false;
  /// Of the files that the recording is one of. Some of the others are read again, for the page to show.
  std::shared_ptr<const Overview> overview;
  /// Which of them it is.
  std::size_t member = 0;
};

/// Writes one page that needs nothing else, atomically. Throws InputError or Cancelled.
/// The excerpts are of one recording, and the page opens on the first.
void writeReport(const std::vector<Excerpt>& excerpts, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress);

/// The same for the whole of every device, or of the one that `query` names.
void writeReport(const std::shared_ptr<const Recording>& recording, const std::filesystem::path& path,
                 const ReportOptions& options, Progress& progress, const Query& query = {});

}  // namespace tidemark
