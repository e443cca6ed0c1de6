#pragma once

#include "core/analysis/allocator/segment_map.h"
#include "widgets/session/panel.h"

namespace tidemark {

/// Over the whole recording, the free bytes that live blocks keep from being given back.
class FragmentationChart : public Panel {
 public:
  explicit FragmentationChart(Session& session);

 private:
  void refresh() override;
  void clear() override { samples_.clear(); }
  void paintEvent(QPaintEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override;

  std::vector<FragmentationSample> samples_;
};

}  // namespace tidemark
