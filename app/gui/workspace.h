#pragma once

#include <QMainWindow>

#include "widgets/filter_edit.h"

class QComboBox;
class QDockWidget;
class QLabel;
class QTabWidget;

namespace tidemark {

/// Every view of an open recording, and the controls of the query that they share.
class Workspace : public QMainWindow {
  Q_OBJECT

 public:
  Workspace(Session& session, QAction* open);

  void setFilterText(const QString& text) { filter_->setText(text); }
  /// By its title, in any case.
  void showTab(const QString& name);
  /// For a menu: focus the filter, switch tabs, and the like.
  QList<QAction*> viewActions() const { return viewActions_; }

 private:
  void addQueryBar(QAction* open);
  void addTabs();
  void addViewActions(QWidget* timeline, QDockWidget* details);
  void showDevices();
  void showFilterEffect();

  Session& session_;
  QComboBox* devices_;
  FilterEdit* filter_;
  FilterEdit* search_;
  QLabel* filterEffect_;
  QString filterProblem_;
  QTabWidget* tabs_;
  QList<QAction*> viewActions_;
  LatestJob hiddenJob_;
};

}  // namespace tidemark
