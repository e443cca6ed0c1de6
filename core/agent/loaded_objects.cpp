#include "core/agent/loaded_objects.h"

#include <dlfcn.h>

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

void* pin(const LoadedObject& object) {
  void* handle = dlopen(object.name.empty() ? nullptr : object.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* map = nullptr;
  const bool same =
      handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 && map->l_addr == object.bias;
  return same ? handle : nullptr;
}

Libraries::Libraries() {
  for (const LoadedObject& object : loadedObjects()) {
    void* handle = object.name.empty() ? nullptr : pin(object);
    if (handle && object.isAgent()) {
      agent_ = object;
    } else if (handle) {
      handles_.push_back(handle);
    }
  }
}

void* Libraries::find(const char* symbol) const {
  for (void* handle : handles_) {
    void* address = dlsym(handle, symbol);
    if (address && !agent_.segmentAt(address)) return address;
  }
  dlerror();  // the trainer must not find our failures there
  return nullptr;
}

void* Libraries::findVariable(const char* symbol) const {
  void* address = dlsym(RTLD_DEFAULT, symbol);
  return address ? address : find(symbol);
}

}  // namespace tidemark::agent
