#pragma once

#include <sys/types.h>

#include <string>

#include "core/agent/layouts.h"

namespace tidemark::agent {

struct PyObject;

/// The functions of whichever interpreter the process runs, named as in its API.
struct PythonApi {
  /// Null in a program without Python.
  static const PythonApi* get();

  std::string version;
  /// Null if unknown.
  const PythonLayout* layout = nullptr;
  PyObject* none = nullptr;

  // These only read, and so work without the GIL.
  int (*isInitialized)();
  int (*isFinalizing)();
  void* (*thisThreadState)();
  int (*addressToLine)(const void*, int);
  ssize_t (*textLength)(const void*);
  char32_t (*readCharacter)(const void*, ssize_t);
  int (*isSubtype)(const void*, const void*);
  int (*addPendingCall)(int (*)(void*), void*);

  int (*takeGil)();
  void (*releaseGil)(int);
  void (*addReference)(PyObject*);
  void (*dropReference)(PyObject*);
  PyObject* (*buildValue)(const char*, ...);
  int (*parseTuple)(PyObject*, const char*, ...);
  PyObject* (*callFunction)(PyObject*, const char*, ...);
  PyObject* (*callMethod)(PyObject*, const char*, const char*, ...);
  PyObject* (*newFunction)(const void*, PyObject*, PyObject*);
  PyObject* (*compile)(const char*, const char*, int);
  PyObject* (*evaluate)(PyObject*, PyObject*, PyObject*);

  PyObject* (*builtins)();
  PyObject* (*dictItem)(PyObject*, const char*);
  int (*setDictItem)(PyObject*, const char*, PyObject*);
  ssize_t (*listSize)(PyObject*);
  PyObject* (*listItem)(PyObject*, ssize_t);
  int (*listAppend)(PyObject*, PyObject*);
  PyObject* (*typeOf)(PyObject*);
  PyObject* (*currentFrame)();
  void (*clearError)();
  void (*fetchError)(PyObject**, PyObject**, PyObject**);
  void (*restoreError)(PyObject*, PyObject*, PyObject*);
  /// Null before 3.12.
  PyObject* (*frameVariable)(PyObject*, PyObject*);

  bool running() const { return isInitialized() && !isFinalizing(); }
};

}  // namespace tidemark::agent
