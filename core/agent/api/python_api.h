#pragma once

#include <sys/types.h>

#include <string>

#include "core/agent/api/layouts.h"
#include "core/agent/loader/loaded_objects.h"

namespace tidemark::agent {

struct PyObject;
using Vectorcall = PyObject* (*)(PyObject * function, PyObject* const* arguments, std::size_t count,
                                 PyObject* keywords);

/// The functions of whichever interpreter the process runs.
struct PythonApi {
  /// Looks them up, once. See Libraries about locks.
  static void load(const Libraries& libraries);
  /// Null in a program without Python.
  static const PythonApi* get();

  std::string version;
  /// Null if unknown.
  const PythonLayout* layout = nullptr;
  bool hasGil = true;
  PyObject *none, *yes;
  PyObject *dictType, *listType, *tupleType, *functionType;
  PyObject *typeType, *moduleType, *textType, *bytesType, *floatType, *integerType, *codeType, *cellType,
      *frameType, *tracebackType, *generatorType, *coroutineType, *asyncGeneratorType, *getterType;
  /// Any address in the interpreter's code.
  const void* code;

  // These only read, and so work without the GIL.
  int (*isInitialized)();
  int (*isFinalizing)();
  void* (*thisThreadState)();
  int (*addressToLine)(const void*, int);
  ssize_t (*textLength)(const void*);
  char32_t (*readCharacter)(const void*, ssize_t);
  int (*isSubtype)(const void*, const void*);
  int (*addPendingCall)(int (*)(void*), void*);

  /// That of the thread which has the GIL; from 3.12 on, null unless the caller has it.
  void* (*runningThreadState)();
  int (*takeGil)();
  void (*releaseGil)(int);
  const char* (*interpreterState)();
  void (*addReference)(PyObject*);
  void (*dropReference)(PyObject*);
  void (*hideFromCollector)(PyObject*);
  void (*clearError)();
  PyObject* (*sysAttribute)(const char*);
  PyObject* (*newText)(const char*);
  /// Passes over a class's __getattribute__ and __getattr__.
  PyObject* (*storedAttribute)(PyObject*, PyObject*);
  PyObject* (*instanceDict)(PyObject*, void*);
  PyObject* (*callMethod)(PyObject*, const char*, const char*, ...);
  PyObject* (*newFunction)(const void*, PyObject*, PyObject*);
  PyObject* (*newWeakReference)(PyObject*, PyObject*);
  PyObject* (*dictItem)(PyObject*, const char*);
  int (*nextInDict)(PyObject*, ssize_t*, PyObject**, PyObject**);
  ssize_t (*listSize)(PyObject*);
  PyObject* (*listItem)(PyObject*, ssize_t);
  ssize_t (*tupleSize)(PyObject*);
  PyObject* (*tupleItem)(PyObject*, ssize_t);
  ssize_t (*toNumber)(PyObject*);
  const char* (*toUtf8)(PyObject*);
  const void* (*firstThread)(const void* interpreter);
  const void* (*nextThread)(const void*);
  int (*isCollected)(PyObject*);
  int (*isIterator)(PyObject*);
  /// These two are null before 3.10, where there is no layout either.
  int (*disableCollector)();
  int (*enableCollector)();
  /// What a class or one of its bases defines under a name. It is borrowed, and not called.
  PyObject* (*classAttribute)(PyObject*, PyObject*);
  PyObject* (*moduleDict)(PyObject*);
  PyObject* (*newList)(ssize_t);
  ssize_t (*hash)(PyObject*);
  /// Null before 3.12.
  void (*setVectorcall)(PyObject*, Vectorcall);

  bool holdsGil() const { return runningThreadState() && runningThreadState() == thisThreadState(); }
  bool running() const { return isInitialized() && !isFinalizing(); }
};

}  // namespace tidemark::agent
