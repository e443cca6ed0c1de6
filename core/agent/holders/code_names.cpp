#include "core/agent/holders/code_names.h"

#include <algorithm>

namespace tidemark::agent {
namespace {

constexpr ssize_t kLongestName = 80;

}  // namespace

void CodeNames::learn(const void* code) {
  constexpr std::size_t kMostKept = 1 << 20;
  if (hashes_.size() + learnt_.size() > kMostKept) {
    hashes_.clear();
    learnt_.clear();
  }
  if (!learnt_.insert(code).second) return;
  const std::size_t constants = python().layout->variables.codeConstants;
  for (const std::size_t offset : {constants, constants + PythonLayout::kNamesAfterConstants})
    learnConstants(fieldOf<PyObject*>(code, offset));
}

void CodeNames::learnConstants(PyObject* tuple) {
  const PythonApi& api = python();
  const ssize_t count = api.tupleSize(tuple);
  // Most code has not run for long, so the time goes in waiting for memory.
  for (ssize_t i = 0; i < count; ++i) __builtin_prefetch(api.tupleItem(tuple, i));
  for (ssize_t i = 0; i < count; ++i) {
    PyObject* constant = api.tupleItem(tuple, i);
    const PyObject* type = typeOf(constant);
    if (type == api.textType && api.textLength(constant) <= kLongestName) hashes_.insert(api.hash(constant));
    if (type == api.codeType) learn(constant);
    if (type == api.tupleType) learnConstants(constant);  // such as the keywords of a call
  }
}

void CodeNames::learnMethods(const Object& owner) {
  if (!owner || !learnt_.insert(typeOf(owner.get())).second) return;
  for (const Object& base :
       Object::borrowed(fieldOf<PyObject*>(typeOf(owner.get()), PythonLayout::kTypeBases)).elements()) {
    for (Object member :
         Object::borrowed(fieldOf<PyObject*>(base.get(), PythonLayout::kTypeDict)).elements()) {
      // Decorators, such as no_grad(), keep the function that they wrap.
      for (int depth = 0; depth < 4 && member.isA(python().functionType); ++depth) {
        learn(fieldOf<const void*>(member.get(), PythonLayout::kFunctionCode));
        member = Object::borrowed(
                     fieldOf<PyObject*>(member.get(), fieldOf<std::size_t>(python().functionType,
                                                                           PythonLayout::kTypeDictOffset)))
                     .item("__wrapped__");
      }
    }
  }
}

bool CodeNames::has(const Object& name, const Object& owner) {
  if (!isIdentifier(name)) return false;
  const ssize_t hash = python().hash(name.get());
  if (!hashes_.contains(hash)) learnMethods(owner);
  for (; !hashes_.contains(hash) && !offered_.empty(); offered_ = offered_.subspan(1))
    learn(offered_.front());
  return hashes_.contains(hash);
}

bool isIdentifier(const Object& name) {
  if (!name || typeOf(name.get()) != python().textType || python().textLength(name.get()) > kLongestName)
    return false;
  const std::string_view text = name.text();
  const auto isDigit = [](unsigned char letter) { return letter >= '0' && letter <= '9'; };
  return !text.empty() && !isDigit(text[0]) && std::ranges::all_of(text, [&](unsigned char letter) {
    return letter >= 0x80 || letter == '_' || isDigit(letter) ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  });
}

}  // namespace tidemark::agent
