#pragma once

#include <string_view>
#include <vector>

#include "core/agent/loaded_objects.h"
#include "core/base/hash_map.h"

namespace tidemark::agent {

struct Hook {
  std::string symbol;
  void* original = nullptr;
  void* replacement = nullptr;
};

/// Points the slots through which loaded code reaches some functions at replacements, until it is destroyed.
class Redirections {
 public:
  explicit Redirections(std::vector<Hook> hooks) : hooks_(std::move(hooks)) { coverNewObjects(); }
  Redirections(const Redirections&) = delete;
  ~Redirections();

  void coverNewObjects();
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
  std::uint64_t loadCount_ = 0;
};

}  // namespace tidemark::agent
