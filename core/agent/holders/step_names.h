#pragma once

#include "core/agent/holders/code_names.h"
#include "core/agent/holders/walk/walk.h"

namespace tidemark::agent {

/// Says in Python's own notation how one object leads to another: ".values", "[*]" or ".hook():saved".
class StepNames {
 public:
  /// What an object is to the one before it, where that decides how its own steps read.
  enum class Role : std::uint8_t { Plain, Attributes, Globals, Closure, Packed, ThreadDicts };
  struct Step {
    /// Empty for one that the user does not see, such as to an instance's dict.
    std::string text;
    Role role = Role::Plain;
  };

  StepNames(const Walk& walk, CodeNames& names) : walk_(walk), names_(names) {}

  /// From what the walk reached at `from`, which has that role.
  Step between(Walk::Index from, Role role, const Walk::Reached& to);

 private:
  /// What is known of a class's instances.
  struct Attributes {
    std::vector<Object> names;
    int misses = 0;
  };

  Step ofReference(PyObject* from, PyObject* to);
  std::optional<Step> ofAttribute(PyObject* from, PyObject* to);
  Object keyOf(PyObject* dict, const PyObject* value);
  std::string attributeText(const Object& name, PyObject* owner);

  const Walk& walk_;
  CodeNames& names_;
  HashMap<const PyObject*, Attributes> attributes_;
  /// The keys of the last dict that was asked about, by value.
  const PyObject* invertedDict_ = nullptr;
  HashMap<const PyObject*, PyObject*> keys_;
};

}  // namespace tidemark::agent
