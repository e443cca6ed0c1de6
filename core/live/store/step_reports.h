#pragma once

#include "core/live/store/options.h"
#include "core/live/store/work_queue.h"

namespace tidemark::live {

/// Writes HTML reports of a recording while it grows, beside it.
class StepReports {
 public:
  explicit StepReports(const RecordingOptions& options) : options_(options) {}

  /// Of the file as it is now. `occasion` ends the report's name: "step100_rank0", "crash_pid123".
  void write(const std::filesystem::path& recording, const std::string& occasion);

 private:
  const RecordingOptions& options_;
  WorkQueue queue_{4};
};

}  // namespace tidemark::live
