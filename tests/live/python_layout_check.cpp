#define Py_BUILD_CORE
#include <Python.h>
#if PY_MINOR_VERSION == 10
#include <frameobject.h>
#elif PY_MINOR_VERSION < 14
#include <internal/pycore_frame.h>
#else
#include <internal/pycore_interpframe_structs.h>
#endif

#include "core/agent/api/layouts.h"

namespace tidemark::agent {

constexpr PythonLayout kRow = *pythonLayoutOf(PY_MAJOR_VERSION, PY_MINOR_VERSION);

static_assert(PythonLayout::kObjectType == offsetof(PyObject, ob_type));
static_assert(PythonLayout::kTypeName == offsetof(PyTypeObject, tp_name));
static_assert(PythonLayout::kTypeCallOffset == offsetof(PyTypeObject, tp_vectorcall_offset));
static_assert(kRow.codeFile == offsetof(PyCodeObject, co_filename));
static_assert(kRow.codeName == offsetof(PyCodeObject, co_name));
static_assert(kRow.codeLines == offsetof(PyCodeObject, co_linetable));

#if PY_MINOR_VERSION == 10
static_assert(kRow.threadFrame == offsetof(PyThreadState, frame));
static_assert(kRow.frameCaller == offsetof(PyFrameObject, f_back));
static_assert(kRow.frameCode == offsetof(PyFrameObject, f_code));
static_assert(kRow.frameInstruction == offsetof(PyFrameObject, f_lasti));
#else
static_assert(kRow.frameCaller == offsetof(_PyInterpreterFrame, previous));
static_assert(kRow.frameOwner == offsetof(_PyInterpreterFrame, owner));
static_assert(kRow.codeInstructions == offsetof(PyCodeObject, co_code_adaptive));
static_assert(FRAME_OWNED_BY_FRAME_OBJECT + 1 == kFirstShimOwner);
#if PY_MINOR_VERSION < 13
static_assert(kRow.threadFrame == offsetof(PyThreadState, cframe));
static_assert(kRow.cFrameFrame == offsetof(_PyCFrame, current_frame));
static_assert(kRow.frameCode == offsetof(_PyInterpreterFrame, f_code));
static_assert(kRow.frameInstruction == offsetof(_PyInterpreterFrame, prev_instr));
#else
static_assert(kRow.threadFrame == offsetof(PyThreadState, current_frame));
static_assert(kRow.frameCode == offsetof(_PyInterpreterFrame, f_executable));
static_assert(kRow.frameInstruction == offsetof(_PyInterpreterFrame, instr_ptr));
#endif
#endif

#if PY_MINOR_VERSION < 12
static_assert(kRow.codeVersion == offsetof(PyCodeObject, co_firstlineno));
#else
static_assert(kRow.codeVersion == offsetof(PyCodeObject, co_version));
#endif

}  // namespace tidemark::agent
