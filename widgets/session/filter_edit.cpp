#include "widgets/session/filter_edit.h"

#include <QAbstractItemView>
#include <QCompleter>
#include <QKeyEvent>
#include <QRegularExpression>
#include <QStringListModel>

#include "core/base/errors.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

FilterEdit::FilterEdit(Session& session)
    : session_(session), offers_(new QStringListModel(this)), completer_(new QCompleter(offers_, this)) {
  setClearButtonEnabled(true);
  completer_->setWidget(this);
  completer_->setCompletionMode(QCompleter::UnfilteredPopupCompletion);
  connect(completer_, qOverload<const QString&>(&QCompleter::activated), this, &FilterEdit::complete);
  connect(this, &QLineEdit::textChanged, this, &FilterEdit::parse);
  connect(this, &QLineEdit::textEdited, this, &FilterEdit::offerCompletions);
  connect(&session, &Session::sourceChanged, this, [this] {
    if (session_.isUpdating() && job_.progress()) return;
    job_.start(
        [view = session_.view()] {
          QStringList terms;
          for (const std::string& term : filterCompletions(view->source)) terms << qt(term);
          return terms;
        },
        [this](QStringList terms) { terms_ = std::move(terms); });
  });
}

bool FilterEdit::event(QEvent* event) {
  // On X11 a line takes these two as Emacs does, and the window would never hear of them.
  if (event->type() == QEvent::ShortcutOverride) {
    const QKeyCombination keys = static_cast<QKeyEvent*>(event)->keyCombination();
    if (keys == (Qt::CTRL | Qt::Key_E) || keys == (Qt::CTRL | Qt::Key_D)) return false;
  }
  return QLineEdit::event(event);
}

void FilterEdit::parse() {
  try {
    Q_EMIT filterChanged(Filter(text().toStdString()));
    Q_EMIT problemChanged({});
  } catch (const InputError& error) {
    Q_EMIT problemChanged(error.what());
  }
}

qsizetype FilterEdit::termStart() const {
  const qsizetype start = text().left(cursorPosition()).lastIndexOf(' ') + 1;
  return start + (start < cursorPosition() && text()[start] == '-');
}

void FilterEdit::offerCompletions() {
  constexpr int kMostOffers = 50;
  const QString typed = text().mid(termStart(), cursorPosition() - termStart());
  const QString key = typed.left(typed.indexOf(':') + 1);
  QStringList offers;
  for (const QString& term : std::as_const(terms_)) {
    if (typed.isEmpty() || offers.size() == kMostOffers) break;
    if (term != typed && term.startsWith(key) && term.contains(typed.mid(key.size()), Qt::CaseInsensitive))
      offers << term;
  }
  offers_->setStringList(offers);
  if (offers.isEmpty()) return completer_->popup()->hide();
  completer_->complete();
  // Enter keeps what was typed, until an arrow key picks an offer.
  completer_->popup()->setCurrentIndex({});
}

void FilterEdit::complete(const QString& term) {
  const qsizetype start = termStart();
  setSelection(static_cast<int>(start), cursorPosition() - static_cast<int>(start));
  insert(term + " ");
}

void FilterEdit::setTerm(const QString& term) {
  const QRegularExpression sameKind(R"((^|\s))" + QRegularExpression::escape(term.section(':', 0, 0)) +
                                    R"(:\S*)");
  setText((text().remove(sameKind) + " " + term).trimmed());
}

}  // namespace tidemark
