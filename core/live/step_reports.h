#pragma once

#include "core/live/options.h"
#include "core/live/work_queue.h"

namespace tidemark::live {

/// Writes HTML reports of a recording while it grows, beside it.
class StepReports {
 public:
  StepReports(const RecordingOptions& options, std::filesystem::path recording, std::string who)
      : options_(options), recording_(std::move(recording)), who_(std::move(who)) {}

  /// Of the file as it is now. `occasion` is part of the report's name: "step100", "crash".
  void write(const std::string& occasion);

 private:
  const RecordingOptions& options_;
  std::filesystem::path recording_;
  std::string who_;
  WorkQueue queue_{4};
};

}  // namespace tidemark::live
