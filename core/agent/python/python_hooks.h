#pragma once

namespace tidemark::agent {

/// Adds or removes the hook on module calls, as the recording requires, without waiting for the GIL.
/// `onMainThread` does it before the main thread's next line, so that a launched program misses no call.
void syncPythonHooks(bool onMainThread);

}  // namespace tidemark::agent
