#pragma once

#include <QDialog>

#include "widgets/common/latest_job.h"
#include "widgets/common/row_model.h"

class QComboBox;
class QDialogButtonBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace tidemark {

/// Asks for what `tidemark attach` or `tidemark run` needs.
class RecordingDialog : public QDialog {
 public:
  /// For the command line, after the output.
  virtual QStringList arguments() const;
  virtual QString folder() const { return {}; }
  QString output() const;

 protected:
  RecordingDialog(const QString& title, const QString& verb, QWidget* parent);
  void setReady(bool ready);

  /// Rows are inserted at its top.
  QFormLayout* form;

 private:
  QLineEdit* output_;
  QComboBox* stacks_;
  QDialogButtonBox* buttons_;
};

class AttachDialog : public RecordingDialog {
 public:
  explicit AttachDialog(QWidget* parent);
  QStringList arguments() const override;

 private:
  void listProcesses();
  void showProcesses(const QList<QStringList>& rows);
  QString chosenId() const { return table_->currentIndex().siblingAtColumn(0).data().toString(); }

  QLineEdit* host_;
  QLabel* caption_;
  /// The one whose processes are listed.
  QString listedHost_;
  RowModel* model_;
  QTableView* table_;
  LatestJob job_;
};

class LaunchDialog : public RecordingDialog {
 public:
  explicit LaunchDialog(QWidget* parent);
  QStringList arguments() const override;
  QString folder() const override;

 private:
  QLineEdit* command_;
  QLineEdit* folder_;
};

}  // namespace tidemark
