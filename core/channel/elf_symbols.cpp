#include "core/channel/elf_symbols.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/channel/channel.h"

namespace tidemark::live {
namespace {

/// Empty if the file does not have that many.
template <class T>
std::vector<T> readArray(const Descriptor& file, std::uint64_t offset, std::uint64_t count) {
  if (count * sizeof(T) > static_cast<std::uint64_t>(std::max(0L, lseek(file.number(), 0, SEEK_END))))
    return {};
  std::vector<T> items(count);
  const auto bytes = static_cast<ssize_t>(count * sizeof(T));
  if (pread(file.number(), items.data(), bytes, static_cast<off_t>(offset)) != bytes) items.clear();
  return items;
}

}  // namespace

std::vector<std::vector<std::uint64_t>> findFunctions(const std::string& path,
                                                      const std::vector<std::string_view>& prefixes) {
  std::vector<std::vector<std::uint64_t>> found(prefixes.size());
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto header = readArray<Elf64_Ehdr>(file, 0, 1);
  if (header.empty()) return found;
  const auto sections = readArray<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections.size())
      continue;
    const auto names =
        readArray<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    for (const Elf64_Sym& symbol :
         readArray<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_name >= names.size())
        continue;
      const std::string_view name(names.begin() + symbol.st_name, names.end());
      for (std::size_t i = 0; i < prefixes.size(); ++i) {
        if (name.starts_with(prefixes[i])) found[i].push_back(symbol.st_value);
      }
    }
  }
  return found;
}

}  // namespace tidemark::live
