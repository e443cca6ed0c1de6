#include "core/agent/holders/step_names.h"

#include "core/agent/holders/walk/frames.h"

namespace tidemark::agent {
namespace {

constexpr const char* kElement = "[*]";

std::string ofLocal(const PythonFrame& frame, const PyObject* value) {
  const std::vector<Object> names = frame.localNames();
  std::size_t slot = 0;
  while (slot < names.size() && frame.slot(slot) != numberOf(value)) ++slot;
  return "." + frame.scope() + std::string(slot < names.size() ? names[slot].text() : "<temporary>");
}

std::string ofClosure(const PyObject* function, PyObject* closure, const PyObject* cell) {
  const auto* code = fieldOf<const void*>(function, PythonLayout::kFunctionCode);
  const std::vector<Object> names = localNamesOf(code);
  const std::vector<Object> cells = Object::borrowed(closure).elements();
  const auto fromEnd = cells.end() - std::ranges::find(cells, cell, &Object::get);
  const bool named = fromEnd > 0 && fromEnd <= std::ssize(names);
  return named ? "." + scopeOf(code) + std::string(names.end()[-fromEnd].text()) : kElement;
}

/// Of exceptions and functions. Empty if it is none of those.
std::string ofBuiltInProperty(PyObject* from, const PyObject* to) {
  const bool isException =
      fieldOf<unsigned long>(typeOf(from), PythonLayout::kTypeFlags) & PythonLayout::kIsException;
  if (!isException && typeOf(from) != python().functionType) return {};
  for (const char* name :
       {"__traceback__", "__cause__", "__context__", "args", "__defaults__", "__kwdefaults__"}) {
    const Object key = Object::owned(python().newText(name));
    const PyObject* getter = key ? python().classAttribute(typeOf(from), key.get()) : nullptr;
    if (getter && typeOf(getter) == python().getterType && Object::borrowed(from).attribute(name).get() == to)
      return std::string(".") + name;
  }
  return {};
}

}  // namespace

StepNames::Step StepNames::between(Walk::Index from, Role role, const Walk::Reached& to) {
  using Link = Walk::Link;
  if (role == Role::Packed || to.link == Link::Packed) return {"", Role::Packed};
  switch (to.link) {
    case Link::Table: return {"", Role::Attributes};
    case Link::Class: return {".__class__"};
    case Link::Gradient: return {".grad"};
    case Link::Graph: return {".grad_fn"};
    case Link::Part: return {};
    default: break;
  }
  const Walk::Reached& before = walk_.reached[from];
  PyObject* const owner = before.isRoot() ? nullptr : walk_.reached[before.from].object();
  switch (role) {
    case Role::Attributes: return {attributeText(keyOf(before.object(), to.object()), owner)};
    case Role::Globals: {
      const Object name = keyOf(before.object(), to.object());
      // IPython keeps a cell's result in Out, and under `_`, `__` and `_7` as well.
      if (name.text().starts_with('_') && Object::borrowed(before.object()).item("_oh")) {
        if (name.text() == "_oh") return {"Out"};
        if (name.text().find_first_not_of("_0123456789") == std::string_view::npos) return {"Out[*]"};
      }
      return {walk_.roots[before.from].name + std::string(isIdentifier(name) ? name.text() : "globals()[*]")};
    }
    case Role::ThreadDicts:
      return {"", typeOf(to.object()) == python().dictType ? Role::Attributes : Role::Plain};
    case Role::Closure: return {ofClosure(owner, before.object(), to.object())};
    default: return ofReference(before.object(), to.object());
  }
}

StepNames::Step StepNames::ofReference(PyObject* from, PyObject* to) {
  const PythonApi& api = python();
  const PyObject* type = typeOf(from);
  if (type == api.listType || type == api.dictType || type == api.tupleType) return {kElement};
  if (type == api.cellType || type == api.tracebackType || typeOf(to) == api.frameType) return {};
  if (type == api.functionType && to == fieldOf<PyObject*>(from, PythonLayout::kFunctionClosure))
    return {"", Role::Closure};
  if (const std::optional<PythonFrame> frame = PythonFrame::within(from)) return {ofLocal(*frame, to)};

  const auto dictOffset = fieldOf<std::ptrdiff_t>(type, PythonLayout::kTypeDictOffset);
  if (dictOffset > 0 && to == fieldOf<PyObject*>(from, dictOffset)) return {"", Role::Attributes};
  std::string member;
  forEachMember(from, [&](const char* name, const PyObject* value) {
    if (value == to && member.empty()) member = std::string(".") + name;
  });
  if (member.empty()) member = ofBuiltInProperty(from, to);
  if (!member.empty()) return {member};
  if (typeOf(to) == api.dictType && findBase(type, "functools._lru_cache_wrapper")) return {};
  if (typeOf(to) == api.dictType && findBase(type, "_thread._local")) return {"", Role::ThreadDicts};
  const bool mayHaveDict =
      dictOffset < 0 || (fieldOf<unsigned long>(type, PythonLayout::kTypeFlags) & PythonLayout::kManagedDict);
  return (mayHaveDict ? ofAttribute(from, to) : std::nullopt).value_or(Step{kElement});
}

/// From 3.11 on, an instance has no dict until one is asked for, and then it costs the program memory. So
/// that is asked of a few instances, and the names that it shows are tried on all the others.
std::optional<StepNames::Step> StepNames::ofAttribute(PyObject* from, PyObject* to) {
  constexpr std::size_t kMostNames = 32;
  constexpr int kMostMisses = 16;
  Attributes& known = attributes_[typeOf(from)];
  for (const Object& name : known.names) {
    if (Object::owned(python().storedAttribute(from, name.get())).get() == to)
      return Step{attributeText(name, from)};
  }
  if (known.misses > kMostMisses && typeOf(to) != python().dictType) return std::nullopt;
  const Object dict = Object::owned(python().instanceDict(from, nullptr));
  if (dict.get() == to) return Step{"", Role::Attributes};
  const Object name = dict ? keyOf(dict.get(), to) : Object();
  if (!isIdentifier(name)) {
    ++known.misses;
    return std::nullopt;
  }
  // Asking for an attribute would run a property of the same name.
  const PyObject* inClass = python().classAttribute(typeOf(from), name.get());
  if (known.names.size() < kMostNames &&
      (!inClass || !fieldOf<const void*>(typeOf(inClass), PythonLayout::kTypeGet)))
    known.names.push_back(name);
  return Step{attributeText(name, from)};
}

Object StepNames::keyOf(PyObject* dict, const PyObject* value) {
  if (std::exchange(invertedDict_, dict) != dict) {
    keys_ = {};
    PyObject* key = nullptr;
    PyObject* each = nullptr;
    for (ssize_t at = 0; python().nextInDict(dict, &at, &key, &each);) keys_.try_emplace(each, key);
  }
  const auto found = keys_.find(value);
  return found == keys_.end() ? Object() : Object::borrowed(found->second);
}

std::string StepNames::attributeText(const Object& name, PyObject* owner) {
  // The code of a class's body, which names its attributes, is gone once it has run.
  const bool ofClass = Object::borrowed(owner).isA(python().typeType);
  const bool isCode = ofClass ? isIdentifier(name) : names_.has(name, Object::borrowed(owner));
  return isCode ? "." + std::string(name.text()) : kElement;
}

}  // namespace tidemark::agent
