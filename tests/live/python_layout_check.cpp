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

static_assert(PythonLayout::kTypeSize == offsetof(PyTypeObject, tp_basicsize));
static_assert(PythonLayout::kTypeFlags == offsetof(PyTypeObject, tp_flags));
static_assert(PythonLayout::kTypeTraverse == offsetof(PyTypeObject, tp_traverse));
static_assert(PythonLayout::kTypeMembers == offsetof(PyTypeObject, tp_members));
static_assert(PythonLayout::kTypeBase == offsetof(PyTypeObject, tp_base));
static_assert(PythonLayout::kTypeDict == offsetof(PyTypeObject, tp_dict));
static_assert(PythonLayout::kTypeGet == offsetof(PyTypeObject, tp_descr_get));
static_assert(PythonLayout::kTypeDictOffset == offsetof(PyTypeObject, tp_dictoffset));
static_assert(PythonLayout::kTypeBases == offsetof(PyTypeObject, tp_mro));
static_assert(PythonLayout::kHeapType == Py_TPFLAGS_HEAPTYPE &&
              PythonLayout::kCollected == Py_TPFLAGS_HAVE_GC);
static_assert(PythonLayout::kIsException == Py_TPFLAGS_BASE_EXC_SUBCLASS &&
              PythonLayout::kIsType == Py_TPFLAGS_TYPE_SUBCLASS);
static_assert(PythonLayout::kFunctionCode == offsetof(PyFunctionObject, func_code));
static_assert(PythonLayout::kFunctionClosure == offsetof(PyFunctionObject, func_closure));

constexpr PythonLayout::Variables kVariables = kRow.variables;
static_assert(kVariables.codeConstants == offsetof(PyCodeObject, co_consts));
static_assert(kVariables.codeConstants + PythonLayout::kNamesAfterConstants ==
              offsetof(PyCodeObject, co_names));
static_assert(kVariables.codeStackSize == offsetof(PyCodeObject, co_stacksize));
#if PY_MINOR_VERSION == 10
static_assert(kVariables.frameGlobals == offsetof(PyFrameObject, f_globals));
static_assert(kVariables.frameLocals == offsetof(PyFrameObject, f_localsplus));
static_assert(kVariables.codeLocalNames[0] == offsetof(PyCodeObject, co_varnames));
static_assert(kVariables.codeLocalNames[1] == offsetof(PyCodeObject, co_cellvars));
static_assert(kVariables.codeLocalNames[2] == offsetof(PyCodeObject, co_freevars));
#else
static_assert(kVariables.frameGlobals == offsetof(_PyInterpreterFrame, f_globals));
#if PY_MINOR_VERSION >= 12
static_assert(PythonLayout::kFrameFunction == offsetof(_PyInterpreterFrame, f_funcobj));
#endif
static_assert(kVariables.frameLocals == offsetof(_PyInterpreterFrame, localsplus));
static_assert(kVariables.generatorFrame == offsetof(PyGenObject, gi_iframe));
static_assert(kVariables.codeLocalNames[0] == offsetof(PyCodeObject, co_localsplusnames));
#endif

}  // namespace tidemark::agent
