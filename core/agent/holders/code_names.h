#pragma once

#include <span>

#include "core/agent/python/objects.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

/// Tells the names that stand in the program's code from those that it made out of data, as with setattr().
/// Only the first kind may go into a recording.
class CodeNames {
 public:
  /// Takes the names of a code object, and of the functions and classes that it defines.
  void learn(const void* code);
  /// Code to learn only if a name is not known otherwise. It must stay alive until the next call.
  void offer(std::span<const void* const> codes) { offered_ = codes; }
  /// `owner` has an attribute or a key of this name, so the methods of its class are likely to name it.
  bool has(const Object& name, const Object& owner);

 private:
  void learnConstants(PyObject* tuple);
  void learnMethods(const Object& owner);

  HashSet<ssize_t> hashes_;
  /// Code and classes. If one dies and another gets its address, that one's names only stay hidden.
  HashSet<const void*> learnt_;
  std::span<const void* const> offered_;
};

/// Whether it is a string that could be a variable's name.
bool isIdentifier(const Object& name);

}  // namespace tidemark::agent
