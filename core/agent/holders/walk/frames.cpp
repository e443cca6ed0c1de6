#include "core/agent/holders/walk/frames.h"

#include "core/agent/api/python_frames.h"

namespace tidemark::agent {
namespace {

const PythonLayout& layout() {
  return *python().layout;
}

Object partOf(const void* code, std::size_t offset) {
  return Object::borrowed(fieldOf<PyObject*>(code, offset));
}

}  // namespace

std::optional<PythonFrame> PythonFrame::within(const PyObject* object) {
  const PythonApi& api = python();
  const std::size_t inGenerator = layout().variables.generatorFrame;
  const PyObject* type = typeOf(object);
  if (type == api.frameType)
    return PythonFrame(inGenerator == 0 ? object
                                        : fieldOf<const void*>(object, PythonLayout::kFrameOfObject));
  if (inGenerator != 0 &&
      (type == api.generatorType || type == api.coroutineType || type == api.asyncGeneratorType))
    return PythonFrame(pointerTo(numberOf(object) + inGenerator));
  return std::nullopt;
}

std::vector<PythonFrame> PythonFrame::allRunning() {
  std::vector<PythonFrame> frames;
  // The newest thread is listed first.
  for (const void* thread = python().firstThread(python().interpreterState()); thread;
       thread = python().nextThread(thread)) {
    for (const void* frame = innermostFrameOf(thread, layout()); frame;
         frame = fieldOf<const void*>(frame, layout().frameCaller)) {
      const PythonFrame each(frame);
      if (!isShim(frame, layout(), python().none) &&
          typeOf(pointerTo<PyObject>(numberOf(each.code()))) == python().codeType)
        frames.push_back(each);
    }
  }
  std::ranges::reverse(frames);
  return frames;
}

const void* PythonFrame::code() const {
  return pointerTo(referenceIn(frame_, layout().frameCode));
}

PyObject* PythonFrame::globals() const {
  return fieldOf<PyObject*>(frame_, layout().variables.frameGlobals);
}

std::string_view PythonFrame::file() const {
  return partOf(code(), layout().codeFile).text();
}

std::string PythonFrame::scope() const {
  return scopeOf(code());
}

std::vector<Object> PythonFrame::localNames() const {
  return localNamesOf(code());
}

std::uintptr_t PythonFrame::slot(std::size_t index) const {
  return referenceIn(frame_, layout().variables.frameLocals + (index * sizeof(void*)));
}

std::size_t PythonFrame::stackSize() const {
  return fieldOf<int>(code(), layout().variables.codeStackSize);
}

std::string scopeOf(const void* code) {
  const std::string function(partOf(code, layout().codeName).text());
  return function == "<module>" ? "" : function + "():";
}

std::vector<Object> localNamesOf(const void* code) {
  std::vector<Object> names;
  for (const std::size_t offset : layout().variables.codeLocalNames) {
    if (offset != 0) std::ranges::move(partOf(code, offset).elements(), std::back_inserter(names));
  }
  return names;
}

}  // namespace tidemark::agent
