#pragma once

#include <set>

#include "core/agent/python/torch_objects.h"

namespace tidemark::agent {

/// Gives a Python trainer's modules the names of named_modules(), for one recording. Guarded by the GIL.
class ModuleNames {
 public:
  /// `onDeath` is a Python function, which must pass its argument on to forget().
  ModuleNames(const TorchClasses& classes, Object onDeath)
      : classes_(classes), onDeath_(std::move(onDeath)) {}

  /// For a module that the recorder does not know: names it, with the whole model that it is part of. Returns
  /// the module as which its call counts, if any.
  const PyObject* describe(const Object& module);
  /// Takes the weak reference to a module that has died, since another may get its address.
  void forget(const PyObject* reference);

 private:
  struct Watched {
    Object reference;
    const PyObject* module = nullptr;
    const void* lineage = nullptr;
  };
  /// The first model has no name of its own, as in named_modules(). Others go by class and number.
  struct RootName {
    std::string className;
    std::size_t number = 1;

    std::string text() const { return number > 1 ? className + "#" + std::to_string(number) : className; }
  };
  struct Numbers {
    std::size_t highest = 0;
    std::set<std::size_t> free;
  };
  using Seen = HashSet<const PyObject*>;

  Object findRoot(Object module);
  std::string nameRoot(const Object& root);
  void defineTree(const Object& module, const PyObject* parent, const std::string& name, std::size_t depth,
                  Seen& seen);
  std::optional<live::Field> adoptParameters(const std::vector<Object>& layers, Seen& seen) const;
  /// An empty class hides it.
  void define(const Object& module, const PyObject* parent = nullptr, std::string_view name = {},
              std::string_view className = {}, std::optional<live::Field> parameterBytes = {});

  TorchClasses classes_;
  Object onDeath_;
  /// By the weak reference.
  HashMap<const PyObject*, Watched> watched_;
  HashSet<const PyObject*> defined_;
  HashMap<const void*, const PyObject*> originals_;
  HashMap<const PyObject*, RootName> roots_;
  bool plainNameTaken_ = false;
  HashMap<std::string, Numbers> numbers_;
  std::size_t searches_ = 0;
  std::chrono::steady_clock::time_point nextSearch_;
};

}  // namespace tidemark::agent
