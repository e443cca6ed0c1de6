#include "app/gui/live/overview_feed.h"

#include "core/files/growing_files.h"
#include "core/files/output_file.h"

namespace tidemark {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kShortestRest(500);

bool mayChange(const Overview& overview) {
  return std::ranges::any_of(overview.members,
                             [](const Member& member) { return isBeingRecorded(member.path); });
}

}  // namespace

OverviewFeed::OverviewFeed() {
  timer_.setSingleShot(true);
  timer_.callOnTimeout(this, &OverviewFeed::read);
}

OverviewFeed::Reader OverviewFeed::readerOf(std::vector<std::filesystem::path> paths, Query query) {
  const MemberOpener open =
      std::bind_front(&live::GrowingFiles::open, std::make_shared<live::GrowingFiles>());
  return [paths = std::move(paths), query = std::move(query), open](Progress& progress) {
    return std::make_shared<const Overview>(
        overviewOf(readCollection(paths, query, progress, nullptr, open)));
  };
}

void OverviewFeed::follow(const Overview& overview, Reader reader) {
  stop();
  reader_ = std::move(reader);
  couldChange_ = mayChange(overview);
  if (couldChange_) timer_.start(kShortestRest);
}

void OverviewFeed::stop() {
  timer_.stop();
  job_.cancel();
  reader_ = nullptr;
}

void OverviewFeed::read() {
  const auto progress = std::make_shared<Progress>();
  job_.start(
      [reader = reader_, progress] {
        const std::shared_ptr<const Overview> overview = reader(*progress);
        return std::pair(overview, mayChange(*overview));
      },
      [this, began = Clock::now()](const std::pair<std::shared_ptr<const Overview>, bool>& found) {
        // It rests for as long as it took, since the trainers may need this machine.
        const auto took = std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - began);
        if (found.second || couldChange_) timer_.start(std::max(took, kShortestRest));
        couldChange_ = found.second;
        Q_EMIT updated(found.first);
      },
      progress);
}

}  // namespace tidemark
