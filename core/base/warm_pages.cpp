#include "core/base/warm_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <system_error>
#include <thread>

namespace tidemark {

void warmPages([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr int kPopulateWrite = 23;  // MADV_POPULATE_WRITE, which older C libraries do not name
  const std::size_t intoPage = reinterpret_cast<std::uintptr_t>(start) % getpagesize();
  char* page = const_cast<char*>(static_cast<const char*>(start)) - intoPage;
  try {
    std::thread(madvise, page, bytes, kPopulateWrite).detach();
  } catch (const std::system_error&) {
    return;  // the reader faults them in itself
  }
#endif
}

}  // namespace tidemark
