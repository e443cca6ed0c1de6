#include "core/agent/python_api.h"

#include <charconv>

#include "core/agent/loaded_objects.h"

namespace tidemark::agent {
namespace {

const PythonApi* findPython() {
  const Libraries libraries;
  // The interpreter may be the program itself.
  const auto find = [&]<class Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(libraries.findVariable(name));
    return function != nullptr;
  };
  PythonApi api{};
  const char* (*version)() = nullptr;
  const bool complete =
      find("Py_GetVersion", version) && find("_Py_NoneStruct", api.none) &&
      find("Py_IsInitialized", api.isInitialized) &&
      (find("Py_IsFinalizing", api.isFinalizing) || find("_Py_IsFinalizing", api.isFinalizing)) &&
      find("PyGILState_GetThisThreadState", api.thisThreadState) &&
      find("PyCode_Addr2Line", api.addressToLine) && find("PyUnicode_GetLength", api.textLength) &&
      find("PyUnicode_ReadChar", api.readCharacter) && find("PyType_IsSubtype", api.isSubtype) &&
      find("Py_AddPendingCall", api.addPendingCall) && find("PyGILState_Ensure", api.takeGil) &&
      find("PyGILState_Release", api.releaseGil) && find("Py_IncRef", api.addReference) &&
      find("Py_DecRef", api.dropReference) && find("Py_BuildValue", api.buildValue) &&
      find("PyArg_ParseTuple", api.parseTuple) && find("PyObject_CallFunction", api.callFunction) &&
      find("PyObject_CallMethod", api.callMethod) && find("PyCFunction_NewEx", api.newFunction) &&
      find("Py_CompileString", api.compile) && find("PyEval_EvalCode", api.evaluate) &&
      find("PyErr_Fetch", api.fetchError) && find("PyErr_Restore", api.restoreError) &&
      find("PyEval_GetBuiltins", api.builtins) && find("PyDict_GetItemString", api.dictItem) &&
      find("PyDict_SetItemString", api.setDictItem) && find("PyList_Size", api.listSize) &&
      find("PyList_GetItem", api.listItem) && find("PyList_Append", api.listAppend) &&
      find("PyObject_Type", api.typeOf) && find("PyEval_GetFrame", api.currentFrame) &&
      find("PyErr_Clear", api.clearError);
  if (!complete || !api.isInitialized()) return nullptr;
  find("PyFrame_GetVar", api.frameVariable);
  const std::string_view text = version();
  api.version = text.substr(0, text.find(' '));
  int minor = 0;
  std::from_chars(text.data() + 2, text.data() + text.size(), minor);
  if (text.find("free-threading") == std::string_view::npos) {
    api.layout = pythonLayoutOf(text[0] - '0', minor);
  } else {
    api.version += " (free-threaded)";
  }
  return new PythonApi(api);
}

}  // namespace

const PythonApi* PythonApi::get() {
  static const PythonApi* const api = findPython();
  return api;
}

}  // namespace tidemark::agent
