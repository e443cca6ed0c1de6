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

  void follow(const Overview& overview, std::vector<std::filesystem::path> paths, Query query);
  void stop();

 Q_SIGNALS:
  void updated(const std::shared_ptr<const tidemark::Overview>& overview);

 private:
  void read();

  std::vector<std::filesystem::path> paths_;
  Query query_;
  /// At the last reading. One more follows, since a file may have ended while it was read.
  bool couldChange_ = false;
  QTimer timer_;
  LatestJob job_;
};

}  // namespace tidemark
