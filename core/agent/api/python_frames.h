#pragma once

#include "core/agent/api/layouts.h"

namespace tidemark::agent {

/// Of a PyThreadState; null outside any.
inline const void* innermostFrameOf(const void* thread, const PythonLayout& layout) {
  const auto* frame = fieldOf<const void*>(thread, layout.threadFrame);
  return frame && layout.cFrameFrame >= 0 ? fieldOf<const void*>(frame, layout.cFrameFrame) : frame;
}

/// A reference that a frame holds. From 3.14 on, its low bits are a tag.
inline std::uintptr_t referenceIn(const void* frame, std::size_t offset) {
  return fieldOf<std::uintptr_t>(frame, offset) & ~std::uintptr_t{3};
}

/// Whether the frame runs none of the program's code. Most fields of such a frame are never set.
inline bool isShim(const void* frame, const PythonLayout& layout, const void* none) {
  if (layout.frameOwner && fieldOf<char>(frame, layout.frameOwner) >= kFirstShimOwner) return true;
  // Once a class has been called a few times, its `__init__` gets a caller whose function is None.
  return layout.minor >= 13 && referenceIn(frame, PythonLayout::kFrameFunction) == numberOf(none);
}

}  // namespace tidemark::agent
