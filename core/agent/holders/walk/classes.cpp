#include "core/agent/holders/walk/classes.h"

#include "core/base/text.h"

namespace tidemark::agent {
namespace {

using Kind = ClassFacts::Kind;

std::string_view nameOf(const void* type) {
  return fieldOf<const char*>(type, PythonLayout::kTypeName);
}

unsigned long flagsOf(const void* type) {
  return fieldOf<unsigned long>(type, PythonLayout::kTypeFlags);
}

}  // namespace

const void* findBase(const void* type, std::string_view name) {
  while (type && nameOf(type) != name) type = fieldOf<const void*>(type, PythonLayout::kTypeBase);
  return type;
}

Kind Classes::kindOf(const PyObject* type) const {
  const PythonApi& api = python();
  for (const PyObject* leaf : {api.floatType, api.integerType, api.textType, api.bytesType, api.codeType,
                               typeOf(api.none), typeOf(api.yes)}) {
    if (type == leaf) return Kind::Leaf;
  }
  if (type == api.functionType) return Kind::Function;
  const auto derivesFrom = [&](const PyObject* base) { return base && api.isSubtype(type, base); };
  if (derivesFrom(api.typeType)) return Kind::Type;
  if (derivesFrom(torch_.module)) return Kind::Module;
  if (derivesFrom(torch_.optimizer)) return Kind::Optimizer;
  if (findBase(type, "numpy.ndarray")) return Kind::Array;
  if (!torch_.readsTensors) return Kind::Plain;
  if (derivesFrom(torch_.tensor)) return Kind::Tensor;
  if (findBase(type, "torch._C.StorageBase")) return Kind::Storage;
  if (nameOf(type) == "torch._C._autograd.SavedTensor") return Kind::Saved;
  if (findBase(type, TorchLayout::kContextBase)) return Kind::Context;
  return !(flagsOf(type) & PythonLayout::kHeapType) && contains(nameOf(type), "Backward") ? Kind::Node
                                                                                          : Kind::Plain;
}

ClassFacts& Classes::lookUp(const PyObject* type) {
  const auto [entry, added] = known_.try_emplace(type);
  ClassFacts& facts = entry->second;
  if (added) {
    facts.kind = kindOf(type);
    facts.isUnexplored = flagsOf(type) & PythonLayout::kHeapType;
    facts.bytes =
        fieldOf<std::size_t>(facts.kind == Kind::Context ? findBase(type, TorchLayout::kContextBase) : type,
                             PythonLayout::kTypeSize);
    if (flagsOf(type) & PythonLayout::kCollected)
      facts.traverse = fieldOf<decltype(facts.traverse)>(type, PythonLayout::kTypeTraverse);
  }
  return facts;
}

PyObject* likelyObjectAt(ForeignMemory& memory, std::uintptr_t address) {
  const auto typeAt = [&](std::uintptr_t object) { return memory.word(object + PythonLayout::kObjectType); };
  const auto isClass = [&](std::uintptr_t object) {
    return ForeignMemory::mayBeAddress(object) &&
           (memory.word(typeAt(object) + PythonLayout::kTypeFlags) & PythonLayout::kIsType) != 0;
  };
  // Where a freed block had its count, the allocator keeps an address or 0.
  const std::uintptr_t count = memory.word(address);
  const bool alive = count > 0 && count <= std::numeric_limits<std::uint32_t>::max();
  return alive && isClass(typeAt(address)) && isClass(typeAt(typeAt(address))) ? pointerTo<PyObject>(address)
                                                                               : nullptr;
}

PyObject* trackedObjectAt(ForeignMemory& memory, std::uintptr_t address) {
  constexpr std::uintptr_t kFlags = 3;
  const std::uintptr_t links = address - PythonLayout::kCollectorLinks;
  const std::uintptr_t next = memory.word(links) & ~kFlags;
  const bool linked = next != 0 && (memory.word(next + sizeof(void*)) & ~kFlags) == links;
  return linked ? likelyObjectAt(memory, address) : nullptr;
}

}  // namespace tidemark::agent
