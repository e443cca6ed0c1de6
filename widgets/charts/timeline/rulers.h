#pragma once

#include <QPainter>

#include "widgets/charts/timeline/viewport.h"
#include "widgets/common/theme.h"

namespace tidemark {

/// Left of `plot`, with `top` bytes at its upper edge.
void paintBytesRuler(QPainter& painter, const Theme& theme, const QRect& plot, double top);

/// Beneath the projection's area.
void paintAxisRuler(QPainter& painter, const Theme& theme, const Projection& projection);

}  // namespace tidemark
