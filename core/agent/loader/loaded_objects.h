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
  /// For dlsym(). Only those of Libraries have one.
  void* handle = nullptr;

  /// The segment of this type that holds `address`, or null.
  const ElfW(Phdr) * segmentAt(const void* address, std::uint32_t type = PT_LOAD) const;
  bool isAgent() const;
};

/// Held while the loader's list is read. A fork takes it first, or the child could inherit a locked loader.
std::mutex& loaderMutex();

std::vector<LoadedObject> loadedObjects();
/// Changes whenever a library is loaded.
std::uint64_t loadCount();

/// Whether these bytes can be read without a crash.
bool isReadable(const void* address, std::size_t bytes);

/// The libraries that are loaded now, which it keeps loaded for good. It looks symbols up in all of them,
/// also in those that were loaded privately, but not in the agent.
///
/// Making one and looking up both take the loader's lock. A trainer's thread may hold that lock and then want
/// one of the agent's, so neither may be done while one of the agent's is held.
class Libraries {
 public:
  Libraries();

  /// With the program.
  const std::vector<LoadedObject>& objects() const { return objects_; }
  const LoadedObject* objectAt(const void* address) const;

  void* find(const char* symbol) const;
  template <class Function>
  bool find(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(find(symbol));
    return function != nullptr;
  }
  /// That of the program or of the first library that has its own, as the loader binds the functions of libc.
  void* findFirstDefinition(const char* symbol) const;
  /// A program may hold its own copy of a library's variable, and that is the one in use.
  void* findVariable(const char* symbol) const;
  /// The function that `user` calls by this name, even if two versions of its library are loaded.
  void* findAsUsedBy(const LoadedObject& user, const char* symbol) const;

 private:
  std::vector<LoadedObject> objects_;
  LoadedObject agent_;
};

}  // namespace tidemark::agent
