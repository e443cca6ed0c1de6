#include "widgets/common/theme.h"

namespace tidemark {
namespace {

QPalette paletteOf(const QColor& window, const QColor& base, const QColor& text) {
  QPalette palette(window, window);
  for (const auto role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText, QPalette::ToolTipText}) {
    palette.setColor(role, text);
    palette.setColor(QPalette::Disabled, role, Theme::mix(window, text, 0.4));
  }
  palette.setColor(QPalette::Base, base);
  palette.setColor(QPalette::ToolTipBase, base);
  palette.setColor(QPalette::AlternateBase, Theme::mix(base, text, 0.04));
  palette.setColor(QPalette::PlaceholderText, Theme::mix(base, text, 0.5));
  palette.setColor(QPalette::Highlight, QColor(0x2f6fbf));
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Link, Theme(palette).link);
  return palette;
}

}  // namespace

Theme::Theme(const QPalette& palette)
    : background(palette.color(QPalette::Active, QPalette::Base)),
      text(palette.color(QPalette::Active, QPalette::Text)),
      faintText(mix(background, text, 0.65)),
      grid(mix(background, text, 0.12)),
      accent(palette.color(QPalette::Active, QPalette::Highlight)),
      dark(background.lightness() < 128) {
  link = dark ? QColor(0x7ab4ff) : QColor(0x1a5fb4);
  warning = dark ? QColor(0xffb454) : QColor(0xb45309);
  danger = dark ? QColor(0xff6b6b) : QColor(0xc92a2a);
  forecast = dark ? QColor(0xd0b3ff) : QColor(0x4b0f9e);
}

QColor Theme::mix(const QColor& from, const QColor& to, double share) {
  const auto between = [&](int a, int b) { return qRound(a + ((b - a) * share)); };
  return {between(from.red(), to.red()), between(from.green(), to.green()), between(from.blue(), to.blue())};
}

QColor Theme::tint(int hue, int shade) const {
  return QColor::fromHsl(hue, dark ? 105 : 125, (dark ? 105 : 145) + (shade * (dark ? 17 : 21))).toRgb();
}

QColor Theme::site(const Source& source, SiteId site) const {
  if (site == BackwardPass) return dark ? QColor(0x66728a) : QColor(0x9aa7bd);
  if (StackTable::isPlaceholder(site)) return mix(background, text, 0.33);
  const std::vector<FrameId>& largest = source.mainLines().largest;
  if (const auto place = std::ranges::find(largest, site); place != largest.end())
    return distinct(place - largest.begin());
  // The rest are pale, so that none is taken for one of those.
  const QColor hue = tint(static_cast<int>((std::uint64_t{source.sites.fingerprint(site)} * 360) >> 32),
                          source.stacks.frame(site).line % 3);
  return mix(mix(background, text, 0.22), hue, 0.4);
}

/// Okabe and Ito's colours, which people with any common colour blindness can tell apart, with wine for their
/// black.
QColor Theme::distinct(std::size_t place) const {
  constexpr std::array<QRgb, MainLines::kMost> kColors{0x0072b2, 0xe69f00, 0xcc79a7, 0x009e73,
                                                       0xf0e442, 0x56b4e9, 0xd55e00, 0x882255};
  return mix(QColor(kColors.at(place)), background, 0.15);
}

QColor Theme::category(Category category) const {
  return category == Category::Other ? mix(background, text, 0.33) : distinct(std::to_underlying(category));
}

QColor Theme::module(const Source& source, ModuleId module) const {
  if (module == kNoModule) return mix(background, text, 0.33);
  const Module& named = source.recording->modules[module];
  std::uint32_t hash = 0;
  int number = 0;
  for (const StringId part : {named.name, named.className}) {
    for (const unsigned char letter : source.stacks.text(part)) {
      constexpr std::uint32_t kGoldenRatio = 0x9e3779b9;
      if (std::isdigit(letter)) {
        number = (number + letter - '0') % 3;
      } else {
        hash = (hash + letter) * kGoldenRatio;
      }
    }
  }
  return tint(static_cast<int>((std::uint64_t{hash} * 360) >> 32), number);
}

QColor Theme::phase(Phase phase) const {
  constexpr std::array kMakes{Category::Activations, Category::Gradients,  Category::OptimizerState,
                              Category::Temporaries, Category::Parameters, Category::Other};
  return mix(background, category(kMakes.at(static_cast<int>(phase))), 0.6);
}

QPalette lightPalette() {
  return paletteOf(QColor(0xf1f2f4), Qt::white, QColor(0x1c1f24));
}

QPalette darkPalette() {
  return paletteOf(QColor(0x2b2e33), QColor(0x1c1e22), QColor(0xe6e8eb));
}

}  // namespace tidemark
