#pragma once

#include <QMainWindow>

#include "widgets/session/filter_edit.h"
#include "widgets/session/tab_page.h"
#include "widgets/tabs/advice/batch_panel.h"
#include "widgets/tabs/compare/compare_panel.h"
#include "widgets/tabs/compare/files_panel.h"

class QComboBox;
class QDockWidget;
class QLabel;
class QTabWidget;

namespace tidemark {

/// Every view of an open recording, and the controls of the query that they share.
class Workspace : public QMainWindow {
  Q_OBJECT

 public:
  Workspace(Session& session, const QList<QAction*>& open, QAction* exportReport);

  void setFilterText(const QString& text) { filter_->setText(text); }
  /// For the preferences. With 0, they leave most of the height to the timeline.
  int tabsHeight() const;
  void setTabsHeight(int height) { tabsHeight_ = height; }
  bool isTyping() const;
  /// By its title, in any case.
  void showTab(const QString& name);
  /// Shows the Files tab, or with null, hides it.
  void setOverview(std::shared_ptr<const Overview> overview);
  /// Details is put away while there are no allocations, and comes back only if it was there.
  void offerDetails(bool offered);
  ComparePanel& comparePanel() { return *compare_; }
  BatchPanel& batchPanel() { return *batch_; }
  FilesPanel& filesPanel() { return *files_; }
  /// For a menu: focus the filter, switch tabs, and the like.
  QList<QAction*> viewActions() const { return viewActions_; }

 Q_SIGNALS:
  void fileRequested(const QString& path);

 private:
  void addQueryBar(const QList<QAction*>& open, QAction* exportReport);
  void showEvent(QShowEvent* event) override;
  void resizeTabs();
  void addTabs();
  int addTab(QWidget* view, const QString& title, Need need);
  void addViewActions(QWidget* timeline);
  void focusTab(int index);
  void showDevices();
  void offerTabs();
  void showFilterEffect();

  Session& session_;
  QComboBox* devices_;
  FilterEdit* filter_;
  FilterEdit* search_;
  QLabel* filterEffect_;
  QString filterProblem_;
  QTabWidget* tabs_;
  ComparePanel* compare_;
  BatchPanel* batch_;
  FilesPanel* files_;
  QDockWidget* details_;
  bool detailsPutAway_ = false;
  /// The height that they are to have whenever the timeline appears.
  int tabsHeight_ = 0;
  int statisticsTab_ = 0;
  QList<QAction*> viewActions_;
  LatestJob hiddenJob_;
};

}  // namespace tidemark
