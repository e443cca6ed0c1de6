#include "core/live/store/step_reports.h"

#include <fmt/format.h>

#include "core/files/feed.h"

namespace tidemark::live {

void StepReports::write(const std::filesystem::path& recording, const std::string& occasion) try {
  // Enough for many steps, and little enough not to compete with the trainer for memory.
  constexpr std::size_t kRecords = 4'000'000;
  Feed feed(recording, kRecords);
  feed.advance();
  const std::string name = fmt::format("{}_{}", options_.output.stem().string(), occasion);
  queue_.post([this, name, recording, backlog = feed.backlog()] {
    try {
      Progress progress;
      options_.writeReport(backlog.build(progress, kRecords), recording.parent_path() / (name + ".html"));
    } catch (const std::exception& error) {
      options_.tell(error.what());
    }
  });
} catch (const std::exception& error) {
  options_.tell(error.what());
}

}  // namespace tidemark::live
