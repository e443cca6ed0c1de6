#include "core/agent/loader/redirections.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

// NOLINTBEGIN(performance-no-int-to-ptr): the loader's tables hold addresses as numbers
namespace tidemark::agent {
namespace {

const auto kPage = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));

std::uintptr_t pageOf(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) & ~(kPage - 1);
}

bool store(void** address, void* value, bool readOnly) {
  void* page = reinterpret_cast<void*>(pageOf(static_cast<void*>(address)));
  if (readOnly && mprotect(page, kPage, PROT_READ | PROT_WRITE) != 0) return false;
  std::atomic_ref(*address).store(value);
  if (readOnly) mprotect(page, kPage, PROT_READ);
  return true;
}

/// The dynamic section, by tag; of the GNU tags, only DT_RELACOUNT, under DT_NULL.
std::array<std::uintptr_t, DT_NUM> dynamicTags(const LoadedObject& object) {
  std::array<std::uintptr_t, DT_NUM> tags{};
  for (const ElfW(Phdr) & header : object.headers) {
    // The loader adds the bias to the addresses in a writable section only.
    if (header.p_type != PT_DYNAMIC || !(header.p_flags & PF_W)) continue;
    for (auto* entry = reinterpret_cast<const ElfW(Dyn)*>(object.bias + header.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag < DT_NUM) tags[entry->d_tag] = entry->d_un.d_val;
      if (entry->d_tag == DT_RELACOUNT) tags[DT_NULL] = entry->d_un.d_val;
    }
  }
  return tags;
}

/// A slot that has not been used yet points into its own object, and will be bound as all others are.
bool leadsTo(const void* function, const LoadedObject& object, void* const* slot, const ElfW(Sym) & symbol) {
  return symbol.st_shndx == SHN_UNDEF && (*slot == function || object.segmentAt(*slot));
}

}  // namespace

Redirections::~Redirections() {
  for (const Slot& slot : slots_) store(slot.address, slot.previous, slot.readOnly);
}

bool Redirections::covers(std::string_view symbol) const {
  return std::ranges::any_of(slots_, [&](const Slot& slot) { return slot.hook->symbol == symbol; });
}

void Redirections::cover(const Libraries& libraries) {
  const bool first = covered_.empty();
  for (const LoadedObject& object : libraries.objects()) {
    if (covered_.insert(object.headers.data()).second) cover(object);
  }
  for (const Hook& hook : hooks_) {
    if (first && hook.tableSlot)
      redirect(*libraries.objectAt(static_cast<void*>(hook.tableSlot)), hook.tableSlot, hook);
  }
}

void Redirections::cover(const LoadedObject& object) {
  const auto tags = dynamicTags(object);
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(tags[DT_SYMTAB]);
  const auto* names = reinterpret_cast<const char*>(tags[DT_STRTAB]);
  const auto table = [&](int start, int size) {
    return std::span(reinterpret_cast<const ElfW(Rela)*>(tags[start]), tags[size] / sizeof(ElfW(Rela)));
  };
  // The first DT_RELACOUNT relocations, which are most, name no symbol.
  for (const auto relocations :
       {table(DT_RELA, DT_RELASZ).subspan(tags[DT_NULL]), table(DT_JMPREL, DT_PLTRELSZ)}) {
    for (const ElfW(Rela) & relocation : relocations) {
      const ElfW(Sym) & symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      cover(object, relocation, symbol, names + symbol.st_name);
    }
  }
}

void Redirections::cover(const LoadedObject& object, const ElfW(Rela) & relocation, const ElfW(Sym) & symbol,
                         std::string_view name) {
  auto** address = reinterpret_cast<void**>(object.bias + relocation.r_offset);
  const auto type = ELF64_R_TYPE(relocation.r_info);
  const bool isSlot = type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
  for (const Hook& hook : hooks_) {
    if (hook.tableSlot) continue;
    if (type == R_X86_64_COPY && name.starts_with("_ZTV")) {  // a program's own copy of a virtual table
      for (void*& entry : std::span(address, symbol.st_size / sizeof(void*))) {
        if (entry == hook.original) redirect(object, &entry, hook);
      }
    } else if (name == hook.symbol && (isSlot || (type == R_X86_64_64 && *address == hook.original)) &&
               (!hook.onlyFrom || object.segmentAt(hook.onlyFrom))) {
      if (!hook.onlyIfBoundToOriginal || leadsTo(hook.original, object, address, symbol))
        redirect(object, address, hook);
    }
  }
}

void Redirections::redirect(const LoadedObject& object, void** address, const Hook& hook) {
  const ElfW(Phdr)* segment = object.segmentAt(static_cast<void*>(address));
  if (!segment || !(segment->p_flags & PF_W)) return;
  // The loader protects only the whole pages of that segment.
  const ElfW(Phdr)* relro = object.segmentAt(static_cast<void*>(address), PT_GNU_RELRO);
  const bool readOnly =
      relro && pageOf(static_cast<void*>(address)) + kPage <= object.bias + relro->p_vaddr + relro->p_memsz;
  void* previous = *address;
  if (store(address, hook.replacement, readOnly)) slots_.push_back({address, previous, readOnly, &hook});
}

}  // namespace tidemark::agent
// NOLINTEND(performance-no-int-to-ptr)
