#pragma once

#include "core/agent/api/layouts.h"

namespace tidemark::agent {

/// Of a PyThreadState; null outside any.
inline const void* innermostFrameOf(const void* thread, const PythonLayout& layout) {
  const auto* frame = fieldOf<const void*>(thread, layout.threadFrame);
  return frame && layout.cFrameFrame >= 0 ? fieldOf<const void*>(frame, layout.cFrameFrame) : frame;
}

/// Whether the frame runs no Python code.
inline bool isShim(const void* frame, const PythonLayout& layout) {
  return layout.frameOwner && fieldOf<char>(frame, layout.frameOwner) >= kFirstShimOwner;
}

/// A reference that a frame holds. From 3.14 on, its low bits are a tag.
inline std::uintptr_t referenceIn(const void* frame, std::size_t offset) {
  return fieldOf<std::uintptr_t>(frame, offset) & ~std::uintptr_t{3};
}

}  // namespace tidemark::agent
