#include "widgets/tabs/advice/batch_panel.h"

#include <QBoxLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>

#include "core/output/fit/fit_output.h"
#include "core/query/query.h"
#include "widgets/charts/batch_plot.h"
#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

/// 0 stands for a size that is not given yet.
QSpinBox* makeSizeBox(const QString& name, const QString& prefix) {
  auto* box = new QSpinBox;
  box->setObjectName(name);
  box->setRange(0, 9'999'999);
  box->setPrefix(prefix);
  box->setSpecialValueText(prefix + "?");
  box->setKeyboardTracking(false);
  return box;
}

}  // namespace

BatchPanel::BatchPanel(Session& session)
    : Panel(session, {}),
      size_(makeSizeBox("batchSize", "This batch: ")),
      choose_(new QPushButton("Other recording…")),
      otherSize_(makeSizeBox("otherBatchSize", "Its batch: ")),
      limit_(new QLineEdit),
      verdict_(captionLabel("batchVerdict")),
      plot_(new BatchPlot) {
  limit_->setObjectName("batchLimit");
  limit_->setPlaceholderText("Limit: 80GiB");
  limit_->setToolTip("The most that the allocator may reserve");
  limit_->setMaximumWidth(fontMetrics().horizontalAdvance("Limit: 80GiB") + 24);
  arrange({new QWidget, size_, choose_, otherSize_, limit_}, plot_);
  layout()->addWidget(verdict_);

  // Recordings that do not go together are no fault of the session's.
  disconnect(&job, &LatestJob::failed, &session, nullptr);
  for (const LatestJob* each : {&job, &loading_})
    connect(each, &LatestJob::failed, this, &BatchPanel::showProblem);
  for (const QSpinBox* box : {size_, otherSize_})
    connect(box, &QSpinBox::valueChanged, this, &BatchPanel::invalidate);
  connect(limit_, &QLineEdit::editingFinished, this, &BatchPanel::invalidate);
  connect(choose_, &QPushButton::clicked, this, &BatchPanel::otherRequested);
}

void BatchPanel::setOther(const QString& title, Session::Loader loader) {
  const auto progress = std::make_shared<Progress>();
  verdict_->setText("Opening " + title + "…");
  loading_.start([loader = std::move(loader), progress] { return loader(*progress); },
                 [this, title](std::shared_ptr<const Recording> recording) {
                   other_ = std::move(recording);
                   otherTitle_ = title;
                   choose_->setText(fontMetrics().elidedText(title, Qt::ElideMiddle, 220).replace('&', "&&"));
                   invalidate();
                 },
                 progress);
}

void BatchPanel::refresh() {
  if (!other_ || size_->value() == 0 || otherSize_->value() == 0) {
    job.cancel();
    return showProblem("Choose a recording of the same job at another batch size, and give both sizes.");
  }
  job.start(
      [view = session.view(), other = other_, title = otherTitle_.toStdString(), size = size_->value(),
       otherSize = otherSize_->value(), limit = limit_->text().trimmed().toStdString()] {
        std::shared_ptr<const View> second = counterpartOf(*view, other);
        if (!second) second = chosenView(other, {});
        const BatchModel model(
            {{view->sharedSource, {size}, "this recording"}, {second->sharedSource, {otherSize}, title}});
        return BatchPlot::curveOf(model, limit.empty() ? std::nullopt : std::optional(parseBytes(limit)));
      },
      [this](BatchPlot::Curve curve) {
        verdict_->setText(qt(describeFit(curve.fit)));
        plot_->setCurve(std::move(curve));
      });
}

void BatchPanel::showProblem(const QString& message) {
  plot_->setCurve({});
  verdict_->setText(message);
}

void BatchPanel::clear() {
  plot_->setCurve({});
}

}  // namespace tidemark
