#pragma once

#include <QStackedWidget>

#include "widgets/session/session.h"

namespace tidemark {

/// What a view cannot do without.
enum class Need : std::uint8_t { Nothing, Allocations, History, Segments, Modules, Holders };

/// Shows a view, or if the recording lacks what it needs, says so and how to record that.
class TabPage : public QStackedWidget {
 public:
  TabPage(Session& session, QWidget* view, Need need);
};

}  // namespace tidemark
