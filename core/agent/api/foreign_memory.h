#pragma once

#include <unistd.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace tidemark::agent {

/// Reads memory that another thread may change or free at any time. The kernel makes the copy, so a stale
/// address gives zeros or nonsense, but never a crash.
class ForeignMemory {
 public:
  using Word = std::uintptr_t;

  static bool mayBeAddress(Word word) {
    return word >= kPageBytes && word < (Word{1} << 47) && word % 8 == 0;
  }

  /// What cannot be read is 0.
  void read(Word address, std::span<Word> words);
  Word word(Word address) {
    Word one = 0;
    read(address, {&one, 1});
    return one;
  }
  /// A C string, cut after some 240 bytes.
  std::string text(Word address);
  /// The class of a C++ object with virtual functions, without its namespaces. Empty for anything else.
  std::string_view classOf(Word object);
  /// Drops the copies, so that what is read next is fresh.
  void refresh();

 private:
  static constexpr std::size_t kPageBytes = 4096;
  static constexpr std::size_t kPages = 32;
  using Page = std::array<Word, kPageBytes / sizeof(Word)>;

  const Page& pageAt(Word address);
  std::string readClass(Word table);

  pid_t process_ = getpid();
  /// Objects that belong together tend to lie together, so whole pages are copied, and the last few kept.
  std::vector<Page> pages_{kPages};
  std::array<Word, kPages> starts_{};
  /// By virtual table. Unlike a flat map, it never moves its texts.
  std::unordered_map<Word, std::string> classes_;
};

}  // namespace tidemark::agent
