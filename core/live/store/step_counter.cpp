#include "core/live/store/step_counter.h"

namespace tidemark::live {

bool StepCounter::add(const Record& record) {
  bool works = false;
  bool callsModelAgain = false;
  const bool optimizer = record.text.starts_with(kOptimizerPhase);
  switch (record.kind) {
    case Kind::HasOptimizer: marker_ = std::max(marker_, Marker::Optimizer); break;
    case Kind::Step:
      marker_ = Marker::Program;
      step_ = step_.value_or(0);
      ended_ = true;
      break;
    case Kind::PhaseStart: openOptimizers_ += optimizer; break;
    case Kind::PhaseEnd:
      if (!optimizer) break;
      openOptimizers_ -= openOptimizers_ > 0;
      marker_ = std::max(marker_, Marker::Optimizer);
      ended_ |= marker_ == Marker::Optimizer && step_;
      break;
    case Kind::Enter:
      if (firstModule_ == 0) firstModule_ = record.as<Enter>().module;
      callsModelAgain =
          openCalls_++ == 0 && marker_ == Marker::ModuleCall && record.as<Enter>().module == firstModule_;
      [[fallthrough]];
    case Kind::Saved:
    case Kind::NodeStart: works = true; break;
    case Kind::Exit: openCalls_ -= openCalls_ > 0; break;
    // A second optimizer may follow the first, so the next step waits for other work.
    case Kind::Alloc: works = ended_ && openOptimizers_ == 0; break;
    default: break;
  }
  if (!works || (step_ && !ended_ && !callsModelAgain)) return false;
  step_ = step_ ? *step_ + 1 : 0;
  ended_ = false;
  return true;
}

}  // namespace tidemark::live
