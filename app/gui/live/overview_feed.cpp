#include "app/gui/live/overview_feed.h"

#include "core/files/output_file.h"

namespace tidemark {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kShortestRest(500);

bool mayChange(const Overview& overview) {
  return std::ranges::any_of(overview.members, [](const Member& member) {
    return member.incomplete && isBeingRecorded(member.path);
  });
}

}  // namespace

OverviewFeed::OverviewFeed() {
  timer_.setSingleShot(true);
  timer_.callOnTimeout(this, &OverviewFeed::read);
}

void OverviewFeed::follow(const Overview& overview, std::vector<std::filesystem::path> paths, Query query) {
  stop();
  paths_ = std::move(paths);
  query_ = std::move(query);
  couldChange_ = mayChange(overview);
  if (couldChange_) timer_.start(kShortestRest);
}

void OverviewFeed::stop() {
  timer_.stop();
  job_.cancel();
}

void OverviewFeed::read() {
  const auto progress = std::make_shared<Progress>();
  job_.start(
      [paths = paths_, query = query_, progress] {
        auto overview = std::make_shared<const Overview>(overviewOf(readCollection(paths, query, *progress)));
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
