#include "core/agent/api/python_api.h"

#include <atomic>
#include <charconv>

#include "core/base/text.h"

namespace tidemark::agent {
namespace {

std::atomic<const PythonApi*> loaded = nullptr;

}  // namespace

void PythonApi::load(const Libraries& libraries) {
  if (loaded) return;
  // The interpreter may be the program itself.
  const auto find = [&]<class Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(libraries.findVariable(name));
    return function != nullptr;
  };
  PythonApi api{};
  const char* (*version)() = nullptr;
  const bool complete =
      find("Py_GetVersion", version) && find("_Py_NoneStruct", api.none) && find("_Py_TrueStruct", api.yes) &&
      find("PyDict_Type", api.dictType) && find("PyList_Type", api.listType) &&
      find("PyTuple_Type", api.tupleType) && find("PyFunction_Type", api.functionType) &&
      find("PyEval_EvalCode", api.code) && find("Py_IsInitialized", api.isInitialized) &&
      (find("Py_IsFinalizing", api.isFinalizing) || find("_Py_IsFinalizing", api.isFinalizing)) &&
      find("PyGILState_GetThisThreadState", api.thisThreadState) &&
      find("PyCode_Addr2Line", api.addressToLine) && find("PyUnicode_GetLength", api.textLength) &&
      find("PyUnicode_ReadChar", api.readCharacter) && find("PyType_IsSubtype", api.isSubtype) &&
      find("Py_AddPendingCall", api.addPendingCall) && find("PyGILState_Ensure", api.takeGil) &&
      find("PyGILState_Release", api.releaseGil) && find("PyInterpreterState_Get", api.interpreterState) &&
      find("Py_IncRef", api.addReference) && find("Py_DecRef", api.dropReference) &&
      find("PyObject_GC_UnTrack", api.hideFromCollector) && find("PyErr_Clear", api.clearError) &&
      find("PySys_GetObject", api.sysAttribute) && find("PyUnicode_FromString", api.newText) &&
      find("PyObject_GenericGetAttr", api.storedAttribute) &&
      find("PyObject_GenericGetDict", api.instanceDict) && find("PyObject_CallMethod", api.callMethod) &&
      find("PyCFunction_NewEx", api.newFunction) && find("PyWeakref_NewRef", api.newWeakReference) &&
      find("PyDict_GetItemString", api.dictItem) && find("PyDict_Next", api.nextInDict) &&
      find("PyList_Size", api.listSize) && find("PyList_GetItem", api.listItem) &&
      find("PyTuple_Size", api.tupleSize) && find("PyTuple_GetItem", api.tupleItem) &&
      find("PyLong_AsSsize_t", api.toNumber) && find("PyUnicode_AsUTF8", api.toUtf8) &&
      find("PyType_Type", api.typeType) && find("PyModule_Type", api.moduleType) &&
      find("PyUnicode_Type", api.textType) && find("PyBytes_Type", api.bytesType) &&
      find("PyFloat_Type", api.floatType) && find("PyLong_Type", api.integerType) &&
      find("PyCode_Type", api.codeType) && find("PyCell_Type", api.cellType) &&
      find("PyFrame_Type", api.frameType) && find("PyTraceBack_Type", api.tracebackType) &&
      find("PyGen_Type", api.generatorType) && find("PyCoro_Type", api.coroutineType) &&
      find("PyAsyncGen_Type", api.asyncGeneratorType) && find("PyGetSetDescr_Type", api.getterType) &&
      (find("PyThreadState_GetUnchecked", api.runningThreadState) ||
       find("_PyThreadState_UncheckedGet", api.runningThreadState)) &&
      find("PyInterpreterState_ThreadHead", api.firstThread) && find("PyThreadState_Next", api.nextThread) &&
      find("PyObject_IS_GC", api.isCollected) && find("PyIter_Check", api.isIterator) &&
      find("_PyType_Lookup", api.classAttribute) && find("PyModule_GetDict", api.moduleDict) &&
      find("PyList_New", api.newList) && find("PyObject_Hash", api.hash);
  if (!complete || !api.isInitialized()) return;
  find("PyGC_Disable", api.disableCollector);
  find("PyGC_Enable", api.enableCollector);
  find("PyFunction_SetVectorcall", api.setVectorcall);
  const std::string_view text = version();
  api.version = text.substr(0, text.find(' '));
  api.hasGil = !contains(text, "free-threading");
  int minor = 0;
  std::from_chars(text.data() + 2, text.data() + text.size(), minor);
  // A layout is settled only from the first release candidate on.
  if (api.hasGil && !containsAny(api.version, {"a", "b"})) api.layout = pythonLayoutOf(text[0] - '0', minor);
  if (!api.hasGil) api.version += " (free-threaded)";
  loaded = new PythonApi(api);
}

const PythonApi* PythonApi::get() {
  return loaded.load(std::memory_order_acquire);
}

}  // namespace tidemark::agent
