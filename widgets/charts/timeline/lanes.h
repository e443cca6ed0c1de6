#pragma once

#include <QPainter>

#include "widgets/charts/timeline/viewport.h"
#include "widgets/common/theme.h"

namespace tidemark {

/// The rows of bands above the timeline: steps, phases, module calls and the user's `record_function` scopes.
class Lanes {
 public:
  struct Band {
    Range range;
    /// A step's index, a Phase, a module or a scope's name, by lane.
    std::uint32_t subject = 0;
  };

  /// Before the analyses end, the lanes of steps and phases are there but empty.
  void update(const Source& source, bool analysed, ModuleId module);
  /// The lane of modules shows this one's calls, or with kNoModule, those of the model's main parts.
  void showModule(ModuleId module);

  void setFolded(bool folded) { folded_ = folded; }
  /// Those that are shown.
  int count() const {
    return static_cast<int>(folded_ ? std::min<std::size_t>(lanes_.size(), 1) : lanes_.size());
  }
  /// The projection's area is that of all lanes.
  void paint(QPainter& painter, const Theme& theme, const Projection& projection) const;
  const Band* bandAt(int lane, Moment moment) const;
  QString label(int lane, const Band& band) const;

 private:
  enum class Kind : std::uint8_t { Steps, Phases, Modules, Scopes };
  struct Lane {
    Kind kind;
    /// Disjoint and in order.
    std::vector<Band> bands;
  };

  void addScopes();
  QColor colorOf(const Lane& lane, const Band& band, const Theme& theme) const;
  void paintLabel(QPainter& painter, int lane, const Band& band, const QRectF& box) const;

  const Source* source_ = nullptr;
  std::vector<Lane> lanes_;
  std::optional<ModuleId> module_;
  bool folded_ = false;
};

}  // namespace tidemark
