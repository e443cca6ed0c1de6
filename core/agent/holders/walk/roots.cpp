#include "core/agent/holders/walk/roots.h"

#include "core/agent/holders/walk/unnamed.h"
#include "core/base/text.h"

namespace tidemark::agent {
namespace {

using Link = Walk::Link;

/// It only decides what is searched first.
bool isOwnFile(std::string_view path) {
  return !path.empty() && !path.starts_with("<frozen ") &&
         !containsAny(path, {"/site-packages/", "/dist-packages/", "/lib/python3", "/lib64/python3"});
}

std::vector<PythonFrame> framesOfLastException() {
  std::vector<PythonFrame> frames;
  for (Object traceback = Object::borrowed(python().sysAttribute("last_traceback"));
       traceback.isA(python().tracebackType); traceback = traceback.attribute("tb_next")) {
    forEachMember(traceback.get(), [&](std::string_view name, const PyObject* value) {
      if (name == "tb_frame" && value) frames.push_back(*PythonFrame::within(value));
    });
  }
  return frames;
}

}  // namespace

Roots::Roots(Walk& walk, OwnGlobals& known, bool atExit)
    : walk_(walk),
      lastTraceback_(atExit ? nullptr : python().sysAttribute("last_traceback")),
      frames_(atExit ? framesOfLastException() : PythonFrame::allRunning()) {
  // Nearly every object leads to some module, and from there to all the others.
  PyObject* name = nullptr;
  PyObject* module = nullptr;
  PyObject* const all = python().sysAttribute("modules");
  for (ssize_t at = 0; all && python().nextInDict(all, &at, &name, &module);) {
    if (!python().isSubtype(typeOf(module), python().moduleType) || typeOf(name) != python().textType)
      continue;
    PyObject* globals = python().moduleDict(module);
    if (!globals) continue;
    const std::string_view text = Object::borrowed(name).text();
    const auto [entry, added] = known.try_emplace(globals);
    if (added)
      entry->second = text == "__main__" || isOwnFile(Object::borrowed(globals).item("__file__").text());
    modules_.push_back({text, globals, entry->second});
    walk.fence(module);
    walk.fence(globals);
  }
}

void Roots::addGlobals(PyObject* globals, std::string_view module) {
  if (!addedGlobals_.insert(globals).second) return;
  const bool isScript = isOneOf(module, {"", "__main__", "__mp_main__"});
  walk_.addRoot(globals, Link::Globals, isScript ? "" : std::string(module) + ".");
}

void Roots::addLocals(const PythonFrame& frame) {
  const std::vector<Object> names = frame.localNames();
  const std::string scope = frame.scope();
  for (std::size_t slot = 0; slot < names.size(); ++slot) {
    if (PyObject* value = likelyObjectAt(walk_.reader.memory, frame.slot(slot)))
      walk_.addRoot(value, Link::Variable, scope + std::string(names[slot].text()));
  }
}

/// The list that a comprehension is filling has no name. It lies on the stack of values, beneath its
/// iterator.
void Roots::addComprehensions(const PythonFrame& frame, const std::string& scope) {
  ForeignMemory& memory = walk_.reader.memory;
  const std::size_t first = frame.localNames().size();
  for (std::size_t slot = first; slot + 1 < first + frame.stackSize(); ++slot) {
    PyObject* result = trackedObjectAt(memory, frame.slot(slot));
    if (!result || (typeOf(result) != python().listType && typeOf(result) != python().dictType)) continue;
    // Anything else that refers to it makes this a stale slot.
    if (fieldOf<std::uint32_t>(result, 0) != 1) continue;
    PyObject* iterator = likelyObjectAt(memory, frame.slot(slot + 1));
    if (iterator && python().isIterator(iterator))
      walk_.addRoot(result, Link::Variable, scope + "<comprehension>");
  }
}

void Roots::followNear() {
  // A frame at a time, since the names of outer functions last longer, and so say more.
  std::vector<PythonFrame> ofLibraries;
  for (const PythonFrame& frame : frames_) {
    if (!isOwnFile(frame.file())) {
      ofLibraries.push_back(frame);
      continue;
    }
    addLocals(frame);
    addGlobals(frame.globals(), Object::borrowed(frame.globals()).item("__name__").text());
    // Now, or the way to it would be through IPython's own objects.
    if (lastTraceback_)
      walk_.addRoot(std::exchange(lastTraceback_, nullptr), Link::Variable, "sys.last_traceback");
    walk_.followReferences();
  }
  for (const Module& module : modules_) {
    if (module.isOwn) addGlobals(module.globals, module.name);
  }
  walk_.followReferences();
  std::string scope;
  for (const PythonFrame& frame : frames_) {
    // Up to Python 3.11, a comprehension is a function of its own.
    if (!frame.scope().ends_with("comp>():")) scope = frame.scope();
    addComprehensions(frame, scope);
  }
  walk_.followGraphs();

  for (const PythonFrame& frame : ofLibraries) {
    addLocals(frame);
    walk_.followReferences();
  }
  walk_.followGraphs();
}

void Roots::followFar() {
  walk_.goFar();
  walk_.finish();
  for (const Module& module : modules_) addGlobals(module.globals, module.name);
  walk_.followClasses();
  followUnnamed(walk_);
}

}  // namespace tidemark::agent
