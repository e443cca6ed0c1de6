#pragma once

#include <map>

#include "core/formats/device_writer.h"

namespace tidemark {

/// Pairs a process's calls of malloc, free, mmap and munmap. What it never saw allocated, it ignores.
class MemrayHeap {
 public:
  explicit MemrayHeap(DeviceWriter& writer) : writer_(writer) {}

  void allocate(Address address, Bytes size, StackId stack) {
    if (!live_.insert(address).second) writer_.free(address);
    writer_.allocate(address, size, stack);
  }
  void free(Address address) {
    if (live_.erase(address) != 0) writer_.free(address);
  }
  /// It replaces what was mapped there.
  void map(Address address, Bytes size, StackId stack);
  /// What is left of a mapping becomes a new block.
  void unmap(Address address, Bytes size);

 private:
  struct Mapping {
    Address end;
    StackId stack;
  };

  void addMapping(Address address, Address end, StackId stack);

  DeviceWriter& writer_;
  HashSet<Address> live_;
  std::map<Address, Mapping> mappings_;
};

}  // namespace tidemark
