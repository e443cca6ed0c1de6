#include "app/gui/key_list.h"

#include <QMessageBox>

namespace tidemark {
namespace {

constexpr const char* kKeys = R"(<table cellpadding=3 style='white-space:pre'>
<tr><th align=left>In the timeline</th></tr>
<tr><td>Wheel, W / S</td><td>Zoom</td></tr>
<tr><td>Shift+drag, A / D</td><td>Pan</td></tr>
<tr><td>Click, drag</td><td>Set the cursor and select; select a range</td></tr>
<tr><td>F, 0</td><td>Fit the selection; show everything</td></tr>
<tr><td>P, Home, End</td><td>Go to the peak, the start, the end</td></tr>
<tr><td>, and .</td><td>Previous and next event</td></tr>
<tr><td>[ and ]</td><td>Previous and next step</td></tr>
<tr><td>Up, Down</td><td>Select the block above or below</td></tr>
<tr><th align=left>Anywhere</th></tr>
<tr><td>Alt+Left, Alt+Right</td><td>Previous and next zoom</td></tr>
<tr><td>Ctrl+K, Ctrl+D</td><td>Fold the lanes; hide Details</td></tr>
<tr><td>Ctrl+T, Ctrl+L, Ctrl+F</td><td>Go to the timeline, the filter, the search</td></tr>
<tr><td>Ctrl+1, Ctrl+2, …</td><td>Switch tabs</td></tr>
<tr><td>Esc</td><td>Clear the selection</td></tr>
<tr><td>Ctrl+O, Ctrl+E</td><td>Open a recording; export a report</td></tr></table>)";

}  // namespace

void showKeys(QWidget* parent) {
  auto* box = new QMessageBox(QMessageBox::NoIcon, "Keys", kKeys, QMessageBox::Close, parent);
  box->setObjectName("keys");
  box->setAttribute(Qt::WA_DeleteOnClose);
  box->setWindowModality(Qt::NonModal);
  box->show();
}

}  // namespace tidemark
