#include "core/live/store/step_reports.h"

#include <fmt/format.h>

#include "core/files/follower.h"

namespace tidemark::live {

void StepReports::write(const std::filesystem::path& recording, const std::string& occasion) try {
  // Enough for many steps, and little enough not to compete with the trainer for memory.
  constexpr Bytes kRead = 16 * kMiB;
  Feed feed(recording, kRead);
  feed.advance();
  const std::string name = fmt::format("{}_{}", options_.output.stem().string(), occasion);
  queue_.post([this, name, recording, backlog = feed.backlog()] {
    try {
      Progress progress;
      options_.writeReport(Follower(kRead).build(backlog, progress),
                           recording.parent_path() / (name + ".html"));
    } catch (const std::exception& error) {
      options_.tell(error.what());
    }
  });
} catch (const std::exception& error) {
  options_.tell(error.what());
}

}  // namespace tidemark::live
