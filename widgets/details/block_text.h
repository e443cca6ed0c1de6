#pragma once

#include <QList>
#include <QString>

#include "core/query/source.h"

namespace tidemark {

/// With "≥" if the block reaches past either end of the trace.
QString lifetimeText(const Device& device, const Block& block);

/// Names and values. Step and category are there only once the source is `analysed`.
QList<std::pair<QString, QString>> blockFacts(const Source& source, BlockId id, bool analysed);

}  // namespace tidemark
