// An allocator to preload. As with jemalloc and tcmalloc, its operator new does not call its malloc().

#include <cstddef>

void* allocateInGlibc(std::size_t size) asm("__libc_malloc");
void releaseInGlibc(void* address) asm("__libc_free");
void* ownMalloc(std::size_t size) asm("malloc");

void* ownMalloc(std::size_t size) {
  return allocateInGlibc(size);
}

void* operator new(std::size_t size) {
  return allocateInGlibc(size);
}

void operator delete(void* address) noexcept {
  releaseInGlibc(address);
}

void operator delete(void* address, std::size_t /*size*/) noexcept {
  releaseInGlibc(address);
}
