#pragma once

#include "core/findings/findings.h"
#include "widgets/common/theme.h"

namespace tidemark {

/// A finding as rich text, with its figure large. Its headline links to `link`, and a replay to "replay".
QString findingCard(const Summary& summary, const Finding& finding, const QString& link, const Theme& theme);

}  // namespace tidemark
