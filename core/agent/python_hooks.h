#pragma once

namespace tidemark::agent {

/// Has hooks.py add or remove its hooks, as the recording requires, without waiting for the GIL.
/// `onMainThread` does it before the main thread's next line, so that a launched program misses no call.
void syncPythonHooks(bool onMainThread);

}  // namespace tidemark::agent
