#pragma once

namespace tidemark::agent {

/// Adds or removes the hook on module calls, as the recording requires, without waiting for the GIL.
/// `onMainThread` does it before the main thread's next line, so that a launched program misses no call.
void syncPythonHooks(bool onMainThread);
/// The same at once, for a caller that holds the GIL.
void syncPythonHooksNow();

}  // namespace tidemark::agent
