#pragma once

#include <optional>

#include "core/agent/python/objects.h"

namespace tidemark::agent {

/// The frame of a running function, of a generator or of a traceback. It needs PythonApi::layout.
class PythonFrame {
 public:
  explicit PythonFrame(const void* frame) : frame_(frame) {}
  /// Of a frame object or a generator; empty for any other object.
  static std::optional<PythonFrame> within(const PyObject* object);

  /// Those of each thread, outermost first, and the main thread's before the others'.
  static std::vector<PythonFrame> allRunning();

  const void* code() const;
  PyObject* globals() const;
  std::string_view file() const;
  /// "main():", which goes before the name of a local. It is empty for a module's own code.
  std::string scope() const;
  /// The names of its locals, by slot. The closure's come last.
  std::vector<Object> localNames() const;
  /// The locals, and after them the stack of values, whose unused part has stale addresses.
  std::uintptr_t slot(std::size_t index) const;
  std::size_t stackSize() const;

 private:
  const void* frame_;
};

/// The same two, of a code object.
std::string scopeOf(const void* code);
std::vector<Object> localNamesOf(const void* code);

}  // namespace tidemark::agent
