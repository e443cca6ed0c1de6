#pragma once

#include <cstdint>
#include <string_view>

#include "core/base/errors.h"
#include "core/formats/io/input.h"
#include "core/model/builder/builder.h"
#include "core/output/export/export.h"
#include "core/output/html/html_report.h"
#include "core/output/json/comparison_json.h"
#include "core/output/json/summary_json.h"
#include "core/output/text/comparison_text.h"
#include "core/output/text/summary_text.h"

/// Each fuzzer is one file that includes this and defines tidemark::fuzz::feed().
namespace tidemark::fuzz {

/// May throw InputError: a refusal is as good as a result.
void feed(std::string_view bytes, Progress& progress);

/// Does what the commands do with a recording, since a reader's fault often shows only in an analysis.
inline void use(Trace trace, Progress& progress) {
  const auto recording = std::make_shared<const Recording>(buildRecording(std::move(trace), progress));
  const Views views = chosenViews(recording, {});
  std::vector<Summary> summaries;
  for (const auto& view : views) summaries.push_back(summarize(view));
  summaryJson(*recording, summaries);
  summaryText(*recording, summaries);
  writeReport(recording, "/dev/null", {}, progress);
  for (const ExportFormat format : {ExportFormat::Csv, ExportFormat::Perfetto, ExportFormat::Pickle})
    exportViews(views, format, "/dev/null", progress);
  comparisonJson(compare(excerptOf(views.front()), excerptOf(views.back(), "end"), Fold::OwnCode), {});
}

}  // namespace tidemark::fuzz

// NOLINTNEXTLINE(readability-identifier-naming,misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tidemark::Progress progress;
  try {
    tidemark::fuzz::feed({reinterpret_cast<const char*>(data), size}, progress);
  } catch (const tidemark::InputError&) {
    return 0;
  }
  return 0;
}
