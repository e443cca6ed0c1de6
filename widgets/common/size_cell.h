#pragma once

#include "widgets/common/qt_text.h"
#include "widgets/common/row_model.h"

namespace tidemark {

/// A size on a bar that is full at `most`, with the exact figure as its tooltip.
inline Cell sizeCell(Bytes bytes, Bytes most) {
  return {.text = bytesText(bytes),
          .tip = countText(bytes) + " bytes",
          .share = static_cast<double>(bytes) / static_cast<double>(std::max<Bytes>(most, 1))};
}

}  // namespace tidemark
