#pragma once

#include <future>
#include <utility>

#include "core/base/progress.h"

namespace tidemark {

/// While this lives, the analyses that run on its thread stop once `job` is cancelled. They run on demand,
/// from many callers, so they find their job here and do not take it as an argument.
class CancellationScope {
 public:
  explicit CancellationScope(const Progress* job) : outer_(std::exchange(innermost, job)) {}
  CancellationScope(const CancellationScope&) = delete;
  ~CancellationScope() { innermost = outer_; }

  /// Null outside any scope.
  static const Progress* job() { return innermost; }

 private:
  static constinit inline thread_local const Progress* innermost = nullptr;
  const Progress* outer_;
};

/// Throws Cancelled if this thread's job is no longer wanted.
inline void stopIfCancelled() {
  if (const Progress* job = CancellationScope::job(); job && job->cancelled()) throw Cancelled();
}

/// The same for a tight loop: it looks only once in many turns.
inline void stopIfCancelled(std::size_t turn) {
  if (turn % 4096 == 0) [[unlikely]]
    stopIfCancelled();
}

/// Runs `work` on another thread, as a part of this thread's job.
template <class Work>
auto runBeside(Work work) {
  return std::async(std::launch::async, [job = CancellationScope::job(), work] {
    const CancellationScope scope(job);
    return work();
  });
}

}  // namespace tidemark
