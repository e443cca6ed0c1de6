#pragma once

#include "core/agent/api/foreign_memory.h"
#include "core/agent/python/torch_objects.h"

namespace tidemark::agent {

using Visit = int (*)(PyObject* referent, void* context);

/// How the search treats the instances of a class.
struct ClassFacts {
  enum class Kind : std::uint8_t {
    /// Numbers, texts and code, which lead nowhere.
    Leaf,
    Plain,
    Function,
    Tensor,
    Storage,
    Array,
    Module,
    Optimizer,
    /// The `ctx` of a custom autograd function.
    Context,
    /// The `grad_fn` of a built-in operator.
    Node,
    /// A saved tensor outside any node, as a checkpoint keeps its inputs.
    Saved,
    /// A class.
    Type,
  };

  Kind kind = Kind::Plain;
  /// It may have attributes of its own, and no search has gone on to them yet.
  bool isUnexplored = false;
  /// Of the part that its C code lays out.
  std::uint32_t bytes = 0;
  /// What Python's collector uses to list an instance's references. Null if they have none.
  int (*traverse)(PyObject*, Visit, void*) = nullptr;
};

/// Looks at each class once, and compares classes directly, since isinstance() may run the program's code.
class Classes {
 public:
  explicit Classes(const TorchClasses& torch) : torch_(torch) {}

  ClassFacts& of(const PyObject* object) {
    const PyObject* type = typeOf(object);
    Recent& recent = recent_[(numberOf(type) * 0x9e3779b97f4a7c15) >> (64 - kRecentBits)];
    if (recent.type != type) recent = {type, &lookUp(type)};
    return *recent.facts;
  }

 private:
  struct Recent {
    const PyObject* type = nullptr;
    ClassFacts* facts = nullptr;
  };

  ClassFacts& lookUp(const PyObject* type);
  ClassFacts::Kind kindOf(const PyObject* type) const;

  const TorchClasses& torch_;
  /// Unlike a flat map, it never moves its facts.
  std::unordered_map<const PyObject*, ClassFacts> known_;
  /// A few classes have nearly all instances.
  static constexpr int kRecentBits = 9;
  std::array<Recent, 1 << kRecentBits> recent_{};
};

/// Calls `visit(name, value)` for each slot of an object, and each member that its C code declares.
template <class VisitMember>
void forEachMember(const PyObject* object, VisitMember visit) {
  /// A PyMemberDef.
  struct Member {
    const char* name;
    int type;
    std::size_t offset;
    int flags;
    const char* documentation;
  };
  constexpr int kObject = 6, kObjectOrUnset = 16;
  for (const void* type = typeOf(object); type; type = fieldOf<const void*>(type, PythonLayout::kTypeBase)) {
    for (const auto* member = fieldOf<const Member*>(type, PythonLayout::kTypeMembers);
         member && member->name; ++member) {
      if (member->type == kObject || member->type == kObjectOrUnset)
        visit(member->name, fieldOf<PyObject*>(object, member->offset));
    }
  }
}

/// The class of this name, among those that give `type` its layout. Null if there is none.
const void* findBase(const void* type, std::string_view name);

/// For an address that may be stale or no object's at all. Null unless it has a count of references and a
/// class.
PyObject* likelyObjectAt(ForeignMemory& memory, std::uintptr_t address);
/// The same, but sure: null unless the collector's list of live objects has it.
PyObject* trackedObjectAt(ForeignMemory& memory, std::uintptr_t address);

}  // namespace tidemark::agent
