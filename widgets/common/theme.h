#pragma once

#include <QColor>
#include <QPalette>

#include "core/query/source.h"

namespace tidemark {

/// The colours of what is painted by hand, derived from a widget's palette.
class Theme {
 public:
  explicit Theme(const QPalette& palette);

  /// Also for a library's line in Source::mainLines().
  QColor site(const Source& source, SiteId site) const;
  QColor category(Category category) const;
  /// The layers of a stack share a hue.
  QColor module(const Source& source, ModuleId module) const;
  QColor phase(Phase phase) const;
  /// Mostly background, for what a selection or a search leaves out.
  QColor dimmed(const QColor& color) const { return mix(background, mix(color, Qt::gray, 0.6), 0.28); }
  /// For what it picks, which may be a pixel high.
  QColor lit(const QColor& color) const {
    return QColor::fromHsl(color.hslHue(), std::min(color.hslSaturation() * 3 / 2, 255), dark ? 150 : 115);
  }

  static QColor textOn(const QColor& fill) { return qGray(fill.rgb()) < 125 ? Qt::white : Qt::black; }
  static QColor mix(const QColor& from, const QColor& to, double share);

  QColor background;
  QColor text;
  QColor faintText;
  QColor grid;
  QColor accent;
  QColor link;
  QColor warning;
  QColor danger;
  /// For what is predicted rather than recorded.
  QColor forecast;
  bool dark;

 private:
  QColor distinct(std::size_t place) const;
  QColor tint(int hue, int shade) const;
};

QPalette lightPalette();
QPalette darkPalette();

}  // namespace tidemark
