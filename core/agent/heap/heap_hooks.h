#pragma once

#include "core/agent/loader/hook.h"

namespace tidemark::agent {

/// Follows the memory that is no tensor: malloc() and its kin in every library, and Python's arenas. Only a
/// sample is recorded, in which each byte has the same chance, so that most calls cost a subtraction.
void addHeapHooks(HookList& list);

/// For the hooks of other allocators of host memory. Forget a block before it is given back.
void noticeHeapBlock(void* address, std::size_t size);
void forgetHeapBlock(const void* address);

}  // namespace tidemark::agent
