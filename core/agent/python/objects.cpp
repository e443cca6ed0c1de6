#include "core/agent/python/objects.h"

#include <algorithm>

namespace tidemark::agent {
namespace {

/// gc.freeze() moves every object to a list that Python does not give out. That list is a ring, so it can be
/// walked from any object in it, and `sys.modules` is older than any call of gc.freeze().
template <class Visit>
void forEachFrozen(const Object& collector, PyObject* start, Visit visit) {
  const Object counted = Object::owned(python().callMethod(collector.get(), "get_freeze_count", nullptr));
  const ssize_t frozen = counted && python().layout ? python().toNumber(counted.get()) : 0;
  // One link of the ring has no object behind it. It lies near the start of the interpreter's state.
  constexpr std::uintptr_t kNearStart = 1 << 16;
  const auto state = reinterpret_cast<std::uintptr_t>(python().interpreterState());
  const auto isHead = [&](const char* links) {
    return reinterpret_cast<std::uintptr_t>(links) - state < kNearStart;
  };
  char* const first = reinterpret_cast<char*>(start) - PythonLayout::kCollectorLinks;
  // It is the ring of frozen objects only if it has exactly as many.
  ssize_t length = 0;
  ssize_t heads = 0;
  for (char* links = first; links && length <= frozen && (length == 0 || links != first);
       links = nextLink(links)) {
    ++length;
    heads += isHead(links);
    if (length > frozen && nextLink(links) != first) return;
  }
  if (frozen <= 0 || length != frozen + 1 || heads != 1) return;
  for (char* links = first; length-- > 0; links = nextLink(links)) {
    if (!isHead(links)) visit(reinterpret_cast<PyObject*>(links + PythonLayout::kCollectorLinks));
  }
}

}  // namespace

Object Object::borrowed(PyObject* object) {
  python().addReference(object);
  Object counted;
  counted.object_ = object;
  return counted;
}

Object Object::owned(PyObject* object) {
  if (!object) python().clearError();
  Object counted;
  counted.object_ = object;
  return counted;
}

Object::~Object() {
  if (object_) python().dropReference(object_);
}

bool Object::isA(const PyObject* type) const {
  return object_ && type && python().isSubtype(typeOf(object_), type);
}

Object Object::type() const {
  return borrowed(object_ ? typeOf(object_) : nullptr);
}

std::string_view Object::name() const {
  return object_ ? fieldOf<const char*>(object_, PythonLayout::kTypeName) : "";
}

std::string_view Object::text() const {
  const char* characters = object_ ? python().toUtf8(object_) : "";
  if (!characters) python().clearError();
  return characters ? characters : "";
}

Object Object::field(const char* name) const {
  return object_ ? owned(python().instanceDict(object_, nullptr)).item(name) : Object();
}

Object Object::attribute(const char* name) const {
  const Object key = owned(object_ ? python().newText(name) : nullptr);
  return key ? owned(python().storedAttribute(object_, key.get())) : Object();
}

Object Object::item(const char* key) const {
  return isA(python().dictType) ? borrowed(python().dictItem(object_, key)) : Object();
}

std::vector<std::pair<Object, Object>> Object::items() const {
  std::vector<std::pair<Object, Object>> all;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (ssize_t at = 0; isA(python().dictType) && python().nextInDict(object_, &at, &key, &value);)
    all.emplace_back(borrowed(key), borrowed(value));
  return all;
}

std::vector<Object> Object::elements() const {
  std::vector<Object> all;
  for (ssize_t i = 0; isA(python().listType) && i < python().listSize(object_); ++i)
    all.push_back(borrowed(python().listItem(object_, i)));
  for (ssize_t i = 0; isA(python().tupleType) && i < python().tupleSize(object_); ++i)
    all.push_back(borrowed(python().tupleItem(object_, i)));
  for (auto& [key, value] : items()) all.push_back(std::move(value));
  return all;
}

Object importedModule(const char* name) {
  return Object::borrowed(python().sysAttribute("modules")).item(name);
}

const int* findCollectorFlag() {
  // Its offset in the interpreter's state differs by version, but it always comes just before these two
  // lists.
  constexpr std::size_t kWords = 2048;
  const Object collector = importedModule("gc");
  const std::array<const void*, 2> lists{collector.field("garbage").get(),
                                         collector.field("callbacks").get()};
  const auto* state = reinterpret_cast<const void* const*>(python().interpreterState());
  for (const void* const* word = state + 1;
       lists[0] && word < state + kWords && isReadable(static_cast<const void*>(word), sizeof(lists));
       ++word) {
    if (word[0] == lists[0] && word[1] == lists[1]) return reinterpret_cast<const int*>(word - 1);
  }
  return nullptr;
}

std::vector<Object> instancesOf(std::initializer_list<const PyObject*> types) {
  std::vector<Object> found;
  const auto consider = [&](PyObject* object) {
    const auto matches = [&](const PyObject* type) {
      return type && python().isSubtype(typeOf(object), type);
    };
    if (std::ranges::any_of(types, matches)) found.push_back(Object::borrowed(object));
  };
  const Object collector = importedModule("gc");  // PyTorch imports it
  if (!collector) return found;
  const Object listed = Object::owned(python().callMethod(collector.get(), "get_objects", nullptr));
  PyObject* const modules = python().sysAttribute("modules");
  bool listsModules = false;
  for (ssize_t i = 0, count = listed ? python().listSize(listed.get()) : 0; i < count; ++i) {
    PyObject* object = python().listItem(listed.get(), i);
    listsModules |= object == modules;
    consider(object);
  }
  if (!listsModules) forEachFrozen(collector, modules, consider);
  return found;
}

}  // namespace tidemark::agent
