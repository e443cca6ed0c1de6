#pragma once

#include <string_view>
#include <vector>

#include "core/agent/loader/hook.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

/// Points the slots through which loaded code reaches some functions at replacements, until it is destroyed.
class Redirections {
 public:
  explicit Redirections(std::vector<Hook> hooks) : hooks_(std::move(hooks)) {}
  Redirections(const Redirections&) = delete;
  ~Redirections();

  /// Those that are not covered yet. It does not call the loader.
  void cover(const Libraries& libraries);
  bool covers(std::string_view symbol) const;

 private:
  struct Slot {
    void** address;
    void* previous;
    bool readOnly;
    const Hook* hook;
  };

  void cover(const LoadedObject& object);
  void cover(const LoadedObject& object, const ElfW(Rela) & relocation, const ElfW(Sym) & symbol,
             std::string_view name);
  void redirect(const LoadedObject& object, void** address, const Hook& hook);

  std::vector<Hook> hooks_;
  std::vector<Slot> slots_;
  HashSet<const void*> covered_;
};

}  // namespace tidemark::agent
