#pragma once

#include "core/agent/holders/walk/walk.h"

namespace tidemark::agent {

/// For a walk that has followed every name: goes on with the objects that are left. Those are held by native
/// code, or by a cycle of references that Python's collector has not found yet.
void followUnnamed(Walk& walk);

}  // namespace tidemark::agent
