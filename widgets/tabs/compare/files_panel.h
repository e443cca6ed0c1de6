#pragma once

#include <QWidget>

#include "core/findings/overview.h"
#include "widgets/common/row_model.h"

class QLabel;

namespace tidemark {

class RanksPlot;

/// The overview of several files: what they say together, each one's peak, and those that were skipped.
class FilesPanel : public QWidget {
  Q_OBJECT

 public:
  FilesPanel();

  void setOverview(std::shared_ptr<const Overview> overview);
  /// The one that the other tabs show.
  /// A later one of the same files. The list stays where the user has put it.
  void updateOverview(std::shared_ptr<const Overview> overview, std::optional<std::size_t> open);
  void setOpenMember(std::optional<std::size_t> member);

 Q_SIGNALS:
  void openRequested(std::size_t member);
  void compareRequested(std::size_t member);

 private:
  Cell cellAt(std::size_t row, int column) const;
  std::optional<std::size_t> currentMember() const;

  std::shared_ptr<const Overview> overview_;
  std::optional<std::size_t> open_;
  Bytes most_ = 1;
  QLabel* findings_;
  RanksPlot* plot_;
  RowModel* model_;
  QTableView* table_;
};

}  // namespace tidemark
