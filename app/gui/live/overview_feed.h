#pragma once

#include <QTimer>

#include "core/findings/overview.h"
#include "widgets/common/latest_job.h"

namespace tidemark {

/// Reads the files of an overview again and again, for as long as any is being recorded.
class OverviewFeed : public QObject {
  Q_OBJECT

 public:
  OverviewFeed();

  /// Reads the files once, on any thread. Each later call takes in only what is new.
  using Reader = std::function<std::shared_ptr<const Overview>(Progress&)>;
  static Reader readerOf(std::vector<std::filesystem::path> paths, Query query);

  /// `reader` has given `overview`.
  void follow(const Overview& overview, Reader reader);
  void stop();

 Q_SIGNALS:
  void updated(const std::shared_ptr<const tidemark::Overview>& overview);

 private:
  void read();

  Reader reader_;
  /// At the last reading. One more follows, since a file may have ended while it was read.
  bool couldChange_ = false;
  QTimer timer_;
  LatestJob job_;
};

}  // namespace tidemark
