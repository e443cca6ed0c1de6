#pragma once

class QWidget;

namespace tidemark {

/// Opens the list of keys beside the window, which stays usable.
void showKeys(QWidget* parent);

}  // namespace tidemark
