#pragma once

#include "app/gui/live/live_bar.h"

namespace tidemark {

/// Lets `bar` start recorders on this machine. Returns the Attach and Launch actions.
QList<QAction*> addRecorderControls(LiveBar& bar, Session& session);

}  // namespace tidemark
