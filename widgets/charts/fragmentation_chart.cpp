#include "widgets/charts/fragmentation_chart.h"

#include <QMouseEvent>
#include <QPainter>

#include "core/analysis/timeline/axis.h"
#include "widgets/common/qt_text.h"
#include "widgets/common/theme.h"

namespace tidemark {

FragmentationChart::FragmentationChart(Session& session) : Panel(session, {}) {
  setObjectName("fragmentation");
  setFixedHeight(fontMetrics().height() + 32);
  setToolTip("Free bytes in segments that also hold live blocks, which empty_cache() cannot give back");
  connect(&session, &Session::scopeChanged, this, qOverload<>(&QWidget::update));
}

void FragmentationChart::refresh() {
  if (!samples_.empty() && !session.isUpdating()) return;  // no filter changes them
  job.start(
      [view = session.view()] {
        constexpr int kSamples = 500;
        const Axis axis(view->source.device, false);
        std::vector<Moment> moments;
        for (const Range& column : axis.columns(0, axis.length(), kSamples)) moments.push_back(column.last);
        return sampleFragmentation(view->source, moments);
      },
      [this](std::vector<FragmentationSample> samples) {
        samples_ = std::move(samples);
        update();
      });
}

void FragmentationChart::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const Theme theme(palette());
  painter.fillRect(rect(), theme.background);
  if (samples_.empty()) return;
  const Bytes most = std::ranges::max(samples_, {}, &FragmentationSample::stranded).stranded;
  const double columnWidth = width() / static_cast<double>(samples_.size());
  const double scale =
      (height() - fontMetrics().height() - 4) / static_cast<double>(std::max<Bytes>(most, 1));
  double x = 0;
  for (const FragmentationSample& sample : samples_) {
    const double bar = static_cast<double>(sample.stranded) * scale;
    painter.fillRect(QRectF(x, height() - bar, columnWidth, bar), theme.category(Category::Temporaries));
    x += columnWidth;
  }
  painter.fillRect(
      QRectF(((session.cursor() + 0.5) / (session.source().device.lastMoment() + 1) * width()) - 1, 0, 2,
             height()),
      theme.accent);
  painter.setPen(theme.faintText);
  painter.drawText(rect().adjusted(6, 1, 0, 0), Qt::AlignTop,
                   "Fragmentation over time: up to about " + bytesText(most) + " free but pinned");
}

void FragmentationChart::mouseMoveEvent(QMouseEvent* event) {
  if (samples_.empty()) return;
  const Axis axis(session.source().device, false);
  session.reveal(axis.momentAt(event->position().x() / width() * axis.length()));
}

}  // namespace tidemark
