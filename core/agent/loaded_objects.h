#pragma once

#include <link.h>

#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace tidemark::agent {

/// The program or one of its libraries.
struct LoadedObject {
  /// Empty for the program.
  std::string name;
  std::uintptr_t bias = 0;
  std::span<const ElfW(Phdr)> headers;

  /// The segment of this type that holds `address`, or null.
  const ElfW(Phdr) * segmentAt(const void* address, std::uint32_t type = PT_LOAD) const;
  bool isAgent() const;
};

/// Held while the loader's list is read. A fork takes it first, or the child could inherit a locked loader.
std::mutex& loaderMutex();

std::vector<LoadedObject> loadedObjects();
/// Changes whenever a library is loaded.
std::uint64_t loadCount();

/// Waits until the loader has finished with an object, and keeps it loaded for good. Null if it is gone.
void* pin(const LoadedObject& object);

/// Looks symbols up in every library, also in those that were loaded privately, but not in the agent.
class Libraries {
 public:
  Libraries();

  void* find(const char* symbol) const;
  template <class Function>
  bool find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(find(symbol));
    return function != nullptr;
  }
  /// A program may hold its own copy of a library's variable, and that is the one in use.
  void* findVariable(const char* symbol) const;

 private:
  std::vector<void*> handles_;
  LoadedObject agent_;
};

}  // namespace tidemark::agent
