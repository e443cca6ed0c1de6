#pragma once

#include <vector>

#include "core/agent/api/python_api.h"
#include "core/agent/loader/loaded_objects.h"
#include "core/agent/recorder/ring_writer.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

/// Fills a buffer with the return addresses of the calling thread, as backtrace() does.
using Unwinder = int (*)(void**, int);

/// A Python frame that waits for a call to return, so that it and all outside it stand still.
struct WaitingFrame {
  const void* frame = nullptr;
  /// Stands for all of those, so they need not be walked again.
  std::uint64_t hash = 0;
};

/// Numbers the calling thread's stack, and tells the collector about each frame and stack once.
class StackRecorder {
 public:
  /// With no `unwinder`, Python frames only.
  StackRecorder(RingWriter& ring, Unwinder unwinder);

  /// By path: what to call a file instead, such as "In[2]" for a notebook's cell. It needs the recorder's
  /// lock.
  static HashMap<std::string, std::string>& otherNames();

  /// The stack, as if `caller` had called it.
  live::Field capture(const WaitingFrame& outer, live::Field caller = 0);
  /// The innermost frame, for the time of the call that it is making.
  WaitingFrame innermostWaiting(const WaitingFrame& outer) const;
  live::Field push(live::Field caller, live::Field frame);
  /// Adds the backward pass, and a frame for the class of autograd nodes that has this virtual table.
  live::Field pushNode(live::Field cause, const void* table);
  /// Tells whether Python code was entered or left; null outside any.
  const void* innermostPythonFrame() const;

 private:
  struct PythonFrame {
    const void* code;
    int offset;
    std::uint64_t key;
  };

  template <class Visit>
  bool walkPython(const void* frame, const void* end, const Visit& visit) const;
  live::Field define(live::Field stack, std::span<void* const> native);
  live::Field remember(std::uint64_t hash, live::Field stack);
  live::Field nodeFrame(const void* table);
  live::Field intern(const PythonFrame& frame);
  live::Field pushNative(live::Field stack, std::span<void* const> addresses);
  const LoadedObject* objectAt(const void* address);
  std::string utf8(const void* text) const;

  RingWriter& ring_;
  const PythonApi* python_ = PythonApi::get();
  Unwinder unwinder_;
  /// These two only save work. They go by code objects, of which eval() makes ever new ones.
  HashMap<std::uint64_t, std::uint32_t> wholeStacks_;
  HashMap<std::uint64_t, std::uint32_t> framesOfCode_;
  HashMap<std::uint64_t, std::uint32_t> stacks_;
  /// By a hash of what they say; native ones by their address.
  HashMap<std::uint64_t, std::uint32_t> frames_;
  std::vector<LoadedObject> objects_;
  std::array<void*, 256> addresses_{};
};

}  // namespace tidemark::agent
