#include "widgets/common/style.h"

#include <QAbstractItemView>
#include <QPainter>
#include <QStyleOption>

#include "widgets/common/theme.h"

namespace tidemark {

int Style::pixelMetric(PixelMetric metric, const QStyleOption* option, const QWidget* widget) const {
  constexpr int kCellMargin = 6;
  if (metric == PM_HeaderMargin) return kCellMargin;
  if (metric == PM_FocusFrameHMargin && qobject_cast<const QAbstractItemView*>(widget))
    return kCellMargin - 1;
  return QProxyStyle::pixelMetric(metric, option, widget);
}

QRect Style::subElementRect(SubElement element, const QStyleOption* option, const QWidget* widget) const {
  QRect rect = QProxyStyle::subElementRect(element, option, widget);
  // Fusion draws its arrow over a title that is aligned to the right.
  const auto* header = qstyleoption_cast<const QStyleOptionHeader*>(option);
  if (element == SE_HeaderLabel && header && header->sortIndicator != QStyleOptionHeader::None)
    rect.setRight(std::min(rect.right(), option->rect.right() - 18));
  return rect;
}

void Style::drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                          const QWidget* widget) const {
  QProxyStyle::drawPrimitive(element, option, painter, widget);
  if (element != PE_IndicatorCheckBox) return;
  const Theme theme(option->palette);
  if (!theme.dark) return;
  painter->save();
  painter->setPen(option->state.testFlag(State_HasFocus) ? theme.link
                                                         : Theme::mix(theme.background, theme.text, 0.5));
  painter->setBrush(Qt::NoBrush);
  painter->drawRect(option->rect.adjusted(0, 0, -1, -1));
  painter->restore();
}

}  // namespace tidemark
