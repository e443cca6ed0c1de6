#pragma once

#include <QAction>

#include "app/arguments.h"
#include "core/findings/overview.h"
#include "core/output/export/export.h"
#include "widgets/session/session.h"

class QMenu;

namespace tidemark {

/// Writes what the session shows to files, in the background. Failures are the session's.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(Session& session, QWidget* window);

  QAction* reportAction() const { return actions_.front(); }
  void addActionsTo(QMenu& menu);
  /// What is open, and the overview of which it is a member, if any.
  void setOrigin(Location origin, std::shared_ptr<const Overview> overview = nullptr, std::size_t member = 0);

  /// With the filter and the range.
  void saveReport(const QString& path, const QString& sourceRoot = {});
  /// With the filter.
  void saveData(const QString& path, ExportFormat format);
  void saveTimeline(const QString& path);

  const Progress* progress() const { return job_.progress(); }
  void cancel() { job_.cancel(); }

 Q_SIGNALS:
  void started(const QString& description);

 private:
  using Write = std::function<void(const std::filesystem::path&, Progress&)>;

  void addAction(const QString& title, const QString& suffix,
                 const std::function<void(const QString&)>& save);
  void write(const QString& path, Write write);

  Session& session_;
  QWidget* window_;
  QList<QAction*> actions_;
  Location origin_;
  std::shared_ptr<const Overview> overview_;
  std::size_t member_ = 0;
  LatestJob job_;
};

}  // namespace tidemark
