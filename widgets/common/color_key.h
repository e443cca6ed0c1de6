#pragma once

#include <QColor>

#include "widgets/common/qt_text.h"

namespace tidemark {

/// Rich text: a square of `color`, and `name`, which is never broken across lines.
inline QString colorKey(const QColor& color, std::string_view name) {
  return QString("<span style='color:%1'>■</span>&nbsp;%2")
      .arg(color.name(), qt(name).toHtmlEscaped().replace(' ', "&nbsp;"));
}

}  // namespace tidemark
