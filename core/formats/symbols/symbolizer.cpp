#include "core/formats/symbols/symbolizer.h"

#ifdef TIDEMARK_HAS_LIBDW
#include <boost/core/demangle.hpp>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <span>

#include "core/model/limits.h"
#endif

namespace tidemark {

#ifdef TIDEMARK_HAS_LIBDW
namespace {

// libdwfl would be shorter, but it searches symbols linearly and can ask debuginfod servers.

using ElfFile = std::unique_ptr<Elf, int (*)(Elf*)>;

ElfFile openElf(const std::string& path) {
  ElfFile elf(nullptr, elf_end);
  std::error_code error;
  // The path comes from a recording, and opening a device or a pipe has effects.
  if (!std::filesystem::is_regular_file(path, error)) return elf;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return elf;
  elf_version(EV_CURRENT);
  elf.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  if (elf && (elf_kind(elf.get()) != ELF_K_ELF || elf_cntl(elf.get(), ELF_C_FDREAD) != 0)) elf.reset();
  close(descriptor);
  return elf;
}

ElfFile openDebugFile(Elf* elf) {
  const void* id = nullptr;
  const ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0;
  if (length < 2) return {nullptr, elf_end};
  const std::span bytes(static_cast<const std::uint8_t*>(id), length);
  return openElf(
      fmt::format("/usr/lib/debug/.build-id/{:02x}/{:02x}.debug", bytes[0], fmt::join(bytes.subspan(1), "")));
}

std::string demangle(const char* name) {
  // Otherwise a C function named "f" would become "float".
  return std::string_view(name).starts_with("_Z") ? boost::core::demangle(name) : name;
}

template <class T>
class AddressIndex {
 public:
  void add(Address first, Address end, const T& value) {
    if (first != 0) entries_.push_back({first, end, value});  // the linker leaves discarded code at 0
  }
  void sort() { std::ranges::stable_sort(entries_, {}, &Entry::first); }

  T* find(Address address) {
    const auto above = std::ranges::upper_bound(entries_, address, {}, &Entry::first);
    return above != entries_.begin() && address < std::prev(above)->end ? &std::prev(above)->value : nullptr;
  }

 private:
  struct Entry {
    Address first;
    Address end;
    T value;
  };
  std::vector<Entry> entries_;
};

void addRanges(AddressIndex<Dwarf_Die>& index, Dwarf_Die& die) {
  Dwarf_Addr base = 0;
  Dwarf_Addr first = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &first, &end)) > 0;)
    index.add(first, end, die);
}

void addFunctions(AddressIndex<Dwarf_Die>& index, Dwarf_Die& parent, std::size_t depth = 0) {
  Dwarf_Die die;
  if (depth > limits::kNesting || dwarf_child(&parent, &die) != 0) return;
  do {
    if (dwarf_tag(&die) == DW_TAG_subprogram) addRanges(index, die);
    addFunctions(index, die, depth + 1);
  } while (dwarf_siblingof(&die, &die) == 0);
}

/// `function` and the calls inlined into it at `address`, outermost first.
std::vector<Dwarf_Die> inlinedCalls(Dwarf_Die function, Address address) {
  std::vector<Dwarf_Die> calls{function};
  Dwarf_Die die;
  for (bool more = dwarf_child(&function, &die) == 0; more;) {
    const bool inside = dwarf_haspc(&die, address) > 0;
    if (inside && dwarf_tag(&die) == DW_TAG_inlined_subroutine) calls.push_back(die);
    more = (inside ? dwarf_child(&die, &die) : dwarf_siblingof(&die, &die)) == 0;
  }
  return calls;
}

const char* textOf(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word numberOf(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::string sourcePath(Dwarf_Die& unit, const char* file) {
  if (!file) return {};
  const char* folder = textOf(unit, DW_AT_comp_dir);
  return (std::filesystem::path(folder ? folder : "") / file).lexically_normal();
}

}  // namespace

class Symbolizer::Binary {
 public:
  explicit Binary(const std::string& path) : elf_(openElf(path)), debugFile_(openDebugFile(elf_.get())) {}

  std::vector<LoadSegment> loadSegments() const {
    std::vector<LoadSegment> segments;
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf_.get(), i, &header); ++i) {
      if (header.p_type == PT_LOAD) segments.push_back({header.p_vaddr, header.p_memsz});
    }
    return segments;
  }

  std::vector<NativeFrame> resolve(Address address) {
    if (!std::exchange(indexed_, true)) index();
    const char* const* symbol = symbols_.find(address);
    NativeFrame frame{symbol ? demangle(*symbol) : ""};
    Dwarf_Die* unit = units_.find(address);
    if (unit) {
      Dwarf_Line* line = dwarf_getsrc_die(unit, address);
      frame.file = sourcePath(*unit, dwarf_linesrc(line, nullptr, nullptr));
      dwarf_lineno(line, &frame.line);
    }
    const Dwarf_Die* function = unit ? functionsOf(*unit).find(address) : nullptr;
    if (!function) return symbol ? std::vector{frame} : std::vector<NativeFrame>();

    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    std::vector<NativeFrame> frames;
    for (std::vector<Dwarf_Die> calls = inlinedCalls(*function, address); !calls.empty(); calls.pop_back()) {
      Dwarf_Die& call = calls.back();
      const char* name = textOf(call, DW_AT_linkage_name);
      if (!name) name = calls.size() == 1 && symbol ? *symbol : textOf(call, DW_AT_name);
      frame.function = demangle(name ? name : "??");
      frames.push_back(frame);
      frame.file = sourcePath(*unit, dwarf_filesrc(files, numberOf(call, DW_AT_call_file), nullptr, nullptr));
      frame.line = static_cast<int>(numberOf(call, DW_AT_call_line));
    }
    return frames;
  }

 private:
  void index() {
    for (Elf* elf : {elf_.get(), debugFile_.get()}) {
      if (!elf) continue;
      addSymbols(elf);
      if (!dwarf_) dwarf_.reset(dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
    }
    symbols_.sort();
    Dwarf_Die die;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &die, nullptr) == 0;) {
      addRanges(units_, die);
    }
    units_.sort();
  }

  void addSymbols(Elf* elf) {
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
      GElf_Shdr header;
      if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        continue;
      Elf_Data* table = elf_getdata(section, nullptr);
      GElf_Sym symbol;
      for (int i = 0; gelf_getsym(table, i, &symbol); ++i) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
        if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
          symbols_.add(symbol.st_value, symbol.st_value + symbol.st_size, name);
      }
    }
  }

  /// Walks a unit once; dwarf_getscopes() would walk it for every address.
  AddressIndex<Dwarf_Die>& functionsOf(Dwarf_Die& unit) {
    const auto [entry, added] = functions_.try_emplace(dwarf_dieoffset(&unit));
    if (added) {
      addFunctions(entry->second, unit);
      entry->second.sort();
    }
    return entry->second;
  }

  ElfFile elf_;
  ElfFile debugFile_;
  std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
  bool indexed_ = false;
  AddressIndex<const char*> symbols_;
  AddressIndex<Dwarf_Die> units_;
  std::map<Dwarf_Off, AddressIndex<Dwarf_Die>> functions_;
};

#else

class Symbolizer::Binary {
 public:
  explicit Binary(const std::string& /*path*/) {}
  std::vector<LoadSegment> loadSegments() const { return {}; }
  std::vector<NativeFrame> resolve(Address /*address*/) { return {}; }
};

#endif

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

std::vector<NativeFrame> Symbolizer::resolve(const std::string& path, Address address) {
  return binary(path).resolve(address);
}

std::vector<LoadSegment> Symbolizer::loadSegments(const std::string& path) {
  return binary(path).loadSegments();
}

Symbolizer::Binary& Symbolizer::binary(const std::string& path) {
  std::unique_ptr<Binary>& known = binaries_[path];
  if (!known) known = std::make_unique<Binary>(path);
  return *known;
}

}  // namespace tidemark
