#include "core/agent/api/foreign_memory.h"

#include <cxxabi.h>
#include <sys/uio.h>

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "core/agent/api/layouts.h"

namespace tidemark::agent {

const ForeignMemory::Page& ForeignMemory::pageAt(Word address) {
  const Word start = address - (address % kPageBytes);
  const std::size_t slot = start / kPageBytes % kPages;
  Page& page = pages_[slot];
  if (starts_[slot] == start) return page;
  starts_[slot] = start;
  const iovec local{page.data(), kPageBytes};
  const iovec remote{pointerTo<void>(start), kPageBytes};
  const int error = errno;
  if (process_vm_readv(process_, &local, 1, &remote, 1, 0) != kPageBytes) page.fill(0);
  errno = error;
  return page;
}

void ForeignMemory::read(Word address, std::span<Word> words) {
  for (Word& each : words) {
    each = mayBeAddress(address) ? pageAt(address)[address % kPageBytes / sizeof(Word)] : 0;
    if (mayBeAddress(address)) address += sizeof(Word);
  }
}

std::string ForeignMemory::text(Word address) {
  std::array<Word, 32> words{};
  read(address - (address % sizeof(Word)), std::span(words).first(words.size() - 1));
  return reinterpret_cast<const char*>(words.data()) + (address % sizeof(Word));
}

void ForeignMemory::refresh() {
  starts_.fill(0);
}

[[gnu::noinline]] std::string_view ForeignMemory::classOf(Word object) {
  const Word table = word(object);
  if (!mayBeAddress(table)) return {};
  const auto [known, added] = classes_.try_emplace(table);
  if (added) known->second = readClass(table);
  return known->second;
}

/// Just before a virtual table stands the address of a std::type_info, which points at the mangled name.
std::string ForeignMemory::readClass(Word table) {
  const Word type = word(table - sizeof(Word));
  const std::string name = text(mayBeAddress(type) ? word(type + sizeof(Word)) : 0);
  const char* mangled = name.c_str();
  if (*mangled == '*') ++mangled;  // it is in an unnamed namespace
  if (*mangled != 'N' && *mangled != 'S') return {};
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free);
  const std::string_view whole = full ? full.get() : "";
  return std::string(whole.substr(whole.rfind(':', whole.find('<')) + 1));
}

}  // namespace tidemark::agent
