#include "core/agent/loader/loaded_objects.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "core/agent/loader/threads.h"

namespace tidemark::agent {

const ElfW(Phdr) * LoadedObject::segmentAt(const void* address, std::uint32_t type) const {
  for (const ElfW(Phdr) & header : headers) {
    const std::uintptr_t within = reinterpret_cast<std::uintptr_t>(address) - bias - header.p_vaddr;
    if (header.p_type == type && within < header.p_memsz) return &header;
  }
  return nullptr;
}

bool LoadedObject::isAgent() const {
  return segmentAt(reinterpret_cast<void*>(&loadedObjects)) != nullptr;
}

std::mutex& loaderMutex() {
  static std::mutex mutex;
  return mutex;
}

std::vector<LoadedObject> loadedObjects() {
  const HeapHooksPause pause;
  const std::scoped_lock lock(loaderMutex());
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<LoadedObject>*>(list)->push_back(
            {info->dlpi_name, info->dlpi_addr, {info->dlpi_phdr, info->dlpi_phnum}});
        return 0;
      },
      &objects);
  return objects;
}

std::uint64_t loadCount() {
  const std::scoped_lock lock(loaderMutex());
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

bool isReadable(const void* address, std::size_t bytes) {
  // The kernel copies the new signal mask before it finds that the operation is invalid.
  constexpr std::size_t kMaskBytes = 8;
  constexpr std::size_t kPage = 4096;
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  const int error = errno;
  bool readable = first >= kPage && first + bytes >= first;
  for (std::uintptr_t page = first & ~(kPage - 1); readable && page < first + bytes; page += kPage)
    readable = syscall(SYS_rt_sigprocmask, -1, page, nullptr, kMaskBytes) != 0 && errno == EINVAL;
  errno = error;
  return readable;
}

[[gnu::noinline]] Libraries::Libraries() {
  for (LoadedObject& object : loadedObjects()) {
    // This waits until the loader has finished with the object, which may have gone by then.
    object.handle = dlopen(object.name.empty() ? nullptr : object.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    link_map* map = nullptr;
    if (!object.handle || dlinfo(object.handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0 ||
        map->l_addr != object.bias)
      continue;
    (object.isAgent() ? agent_ : objects_.emplace_back()) = object;
  }
  dlerror();  // the trainer must not find our failures there
}

const LoadedObject* Libraries::objectAt(const void* address) const {
  const auto found =
      std::ranges::find_if(objects_, [&](const LoadedObject& object) { return object.segmentAt(address); });
  return found == objects_.end() ? nullptr : &*found;
}

[[gnu::cold, gnu::noinline]] void* Libraries::find(const char* symbol) const {
  for (const LoadedObject& object : objects_) {
    void* address = object.name.empty() ? nullptr : dlsym(object.handle, symbol);
    if (address && !agent_.segmentAt(address)) return address;
  }
  dlerror();
  return nullptr;
}

void* Libraries::findAsUsedBy(const LoadedObject& user, const char* symbol) const {
  void* linked = dlsym(user.handle, symbol);
  void* global = dlsym(RTLD_DEFAULT, symbol);
  dlerror();
  const auto libraryOf = [&](const void* address) {
    const std::string name =
        std::filesystem::path(objectAt(address) ? objectAt(address)->name : "").filename();
    return name.substr(0, name.find_first_of(".-"));
  };
  // A library that was preloaded to stand in for the function wins. Another version of its own does not.
  return objectAt(global) && libraryOf(global) != libraryOf(linked) ? global : linked;
}

void* Libraries::findFirstDefinition(const char* symbol) const {
  for (const LoadedObject& object : objects_) {
    void* address = dlsym(object.handle, symbol);
    Dl_info info{};
    ElfW(Sym)* entry = nullptr;
    // A program that takes a function's address has a stub under its name, which defines nothing.
    if (address && object.segmentAt(address) &&
        dladdr1(address, &info, reinterpret_cast<void**>(&entry), RTLD_DL_SYMENT) != 0 && entry &&
        entry->st_shndx != SHN_UNDEF)
      return address;
  }
  dlerror();
  return nullptr;
}

void* Libraries::findVariable(const char* symbol) const {
  void* address = dlsym(RTLD_DEFAULT, symbol);
  return address ? address : find(symbol);
}

}  // namespace tidemark::agent
