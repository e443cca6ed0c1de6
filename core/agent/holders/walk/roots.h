#pragma once

#include "core/agent/holders/walk/frames.h"
#include "core/agent/holders/walk/walk.h"

namespace tidemark::agent {

/// Whether each module's globals are the program's own and not a library's, by the address of their dict.
using OwnGlobals = HashMap<const PyObject*, bool>;

/// Gives a walk its starting points, so that the names which the user knows best come first.
class Roots {
 public:
  /// `atExit` counts the frames of an exception that ended the program as running.
  Roots(Walk& walk, OwnGlobals& known, bool atExit);

  /// The locals of the program's own functions, its own modules, and then the locals of libraries.
  void followNear();
  /// The rest of huge containers, the modules of libraries, and whatever no name leads to.
  void followFar();

  const std::vector<PythonFrame>& frames() const { return frames_; }

 private:
  struct Module {
    std::string_view name;
    PyObject* globals;
    bool isOwn;
  };

  void addGlobals(PyObject* globals, std::string_view module);
  void addLocals(const PythonFrame& frame);
  void addComprehensions(const PythonFrame& frame, const std::string& scope);

  Walk& walk_;
  /// Of an error after which the program has gone on, as a notebook does. It may be null.
  PyObject* lastTraceback_;
  std::vector<Module> modules_;
  std::vector<PythonFrame> frames_;
  HashSet<const PyObject*> addedGlobals_;
};

}  // namespace tidemark::agent
