#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "core/agent/api/python_api.h"

/// Reads the trainer's objects, with the GIL held, and without running any Python code: no property, no
/// __getattr__ and no method of a tensor. So no tracer, mode or compiler sees it, and no signal's handler can
/// run, and raise, in the middle.
namespace tidemark::agent {

inline const PythonApi& python() {
  return *PythonApi::get();
}

inline PyObject* typeOf(const PyObject* object) {
  return fieldOf<PyObject*>(object, PythonLayout::kObjectType);
}

/// The next link in a list of the collector. Its low bits are flags.
inline char* nextLink(const char* links) {
  return pointerTo<char>(fieldOf<std::uintptr_t>(links, 0) & ~std::uintptr_t{3});
}

/// A counted reference, which may be empty. On an empty one, every question has an empty answer.
class Object {
 public:
  Object() = default;
  static Object borrowed(PyObject* object);
  /// Of what a function returned. If that failed, its error is dropped.
  static Object owned(PyObject* object);
  Object(const Object& other) : Object(borrowed(other.object_)) {}
  Object(Object&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Object& operator=(Object other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Object();

  PyObject* get() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

  bool isA(const PyObject* type) const;
  Object type() const;
  /// Of a class.
  std::string_view name() const;
  /// Of a string.
  std::string_view text() const;

  /// What the instance's or module's own dictionary has under this name.
  Object field(const char* name) const;
  /// Also one that is kept in a slot. It must not be a property.
  Object attribute(const char* name) const;
  /// Of a dict.
  Object item(const char* key) const;
  std::vector<std::pair<Object, Object>> items() const;
  /// Of a list or tuple, or the values of a dict.
  std::vector<Object> elements() const;

 private:
  PyObject* object_ = nullptr;
};

/// A Python function that runs `kFunction` on its one argument, and returns None.
template <void (*kFunction)(PyObject*)>
Object newFunction(const char* name) {
  /// A PyMethodDef.
  static const struct {
    const char* name;
    PyObject* (*function)(PyObject*, PyObject*) = [](PyObject*, PyObject* argument) {
      kFunction(argument);
      python().addReference(python().none);
      return python().none;
    };
    int takesOneObject = 0x8;
    const char* documentation = nullptr;
  } kMethod{name};
  return Object::owned(python().newFunction(&kMethod, nullptr, nullptr));
}

/// Empty if the program has not imported it.
Object importedModule(const char* name);

/// The number that is not 0 while the collector of reference cycles runs. Null if it is not found.
const int* findCollectorFlag();

/// Every instance of one of `types` or of a subclass, also after gc.freeze().
std::vector<Object> instancesOf(std::initializer_list<const PyObject*> types);

}  // namespace tidemark::agent
