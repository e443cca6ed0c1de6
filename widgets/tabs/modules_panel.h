#pragma once

#include "widgets/session/panel.h"
#include "widgets/tabs/modules_model.h"

class QCheckBox;
class QComboBox;
class QLabel;
class QSortFilterProxyModel;

namespace tidemark {

/// What each module costs. Choosing a row lights its calls and allocations.
class ModulesPanel : public Panel {
  Q_OBJECT

 public:
  explicit ModulesPanel(Session& session);

 private:
  struct Table {
    std::shared_ptr<const Source> source;
    std::vector<ModuleRow> rows;
    QString caption;
  };

  void refresh() override;
  void clear() override;
  void showSelection() override;
  void showTable(Table table);
  void choose(ModuleId module);

  QLabel* caption_;
  QComboBox* layout_;
  QComboBox* span_;
  QCheckBox* own_;
  ModulesModel* model_;
  QSortFilterProxyModel* sorted_;
  QTreeView* tree_;
  std::shared_ptr<const Source> shown_;
  LatestJob lightJob_;
};

}  // namespace tidemark
