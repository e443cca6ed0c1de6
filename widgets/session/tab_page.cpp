#include "widgets/session/tab_page.h"

#include "widgets/common/qt_text.h"

namespace tidemark {
namespace {

/// Empty if nothing is lacking.
QString describeLack(const Source& source, Need need) {
  const Coverage& has = source.device.has;
  if (need == Need::Modules && source.device.moduleCalls.empty() && !has.stacks) {
    return "This recording has neither module calls nor stacks.\n\nRecord the trainer with \"tidemark run\" "
           "or \"tidemark attach\", or "
           "with torch.profiler and profile_memory=True, with_stack=True.";
  }
  if (need != Need::Nothing && !has.allocations) {
    return "This file has counters, but no allocations.\n\nRecord a snapshot (Help > How to record), or run "
           "the "
           "trainer under \"tidemark run\".";
  }
  if (need == Need::Holders && source.device.searches.empty()) {
    return "This recording does not say which variables hold its memory.\n\nRecord a Python trainer with "
           "\"tidemark run\" or \"tidemark attach\".";
  }
  if (need == Need::History && !has.history) {
    return "This recording has one moment, but no events.\n\nCall torch.cuda.memory._record_memory_history() "
           "before the training loop.";
  }
  if (need == Need::Segments && !has.segments) {
    return source.device.kind >= DeviceKind::Cpu
               ? "CPU memory has no segments: PyTorch does not cache it."
               : "This recording does not say where the allocator's segments lie.\n\nA snapshot from "
                 "torch.cuda.memory._dump_snapshot() does.";
  }
  return {};
}

}  // namespace

TabPage::TabPage(Session& session, QWidget* view, Need need) {
  QLabel* lack = plainLabel();
  lack->setObjectName("lack");
  lack->setWordWrap(true);
  lack->setAlignment(Qt::AlignCenter);
  lack->setMargin(24);
  lack->setTextInteractionFlags(Qt::TextSelectableByMouse);
  addWidget(view);
  addWidget(lack);
  // Before the view hears of the change, so that it does no work on what it cannot show.
  connect(&session, &Session::sourceChanged, this, [this, &session, lack, need] {
    lack->setText(describeLack(session.source(), need));
    setCurrentIndex(lack->text().isEmpty() ? 0 : 1);
  });
}

}  // namespace tidemark
