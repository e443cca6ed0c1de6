#pragma once

#include <QLineEdit>

#include "widgets/session/session.h"

class QCompleter;
class QStringListModel;

namespace tidemark {

/// A line for filter terms, which completes the one being typed from the recording's paths and functions.
class FilterEdit : public QLineEdit {
  Q_OBJECT

 public:
  explicit FilterEdit(Session& session);

  /// Replaces any term of the same kind.
  void setTerm(const QString& term);

 Q_SIGNALS:
  void filterChanged(const tidemark::Filter& filter);
  /// Empty once the text is valid again. Until then the last valid filter stays.
  void problemChanged(const QString& problem);

 private:
  bool event(QEvent* event) override;
  void parse();
  void offerCompletions();
  void complete(const QString& term);
  /// Where the term at the cursor starts, after any "-".
  qsizetype termStart() const;

  Session& session_;
  QStringListModel* offers_;
  QCompleter* completer_;
  LatestJob job_;

  QStringList terms_;
};

}  // namespace tidemark
