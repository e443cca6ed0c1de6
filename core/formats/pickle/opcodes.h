#pragma once

#include <cstdint>
#include <cstring>

namespace tidemark::opcodes {

// clang-format off
enum Opcode : std::uint8_t {
  Mark = '(', Stop = '.', Pop = '0', PopMark = '1', Dup = '2', BinFloat = 'G', BinInt = 'J', BinInt1 = 'K',
  BinInt2 = 'M', None = 'N', BinString = 'T', ShortBinString = 'U', BinUnicode = 'X', BinBytes = 'B',
  ShortBinBytes = 'C', EmptyTuple = ')', EmptyList = ']', EmptyDict = '}', Append = 'a', Appends = 'e',
  Global = 'c', Inst = 'i', BinGet = 'h', LongBinGet = 'j', List = 'l', Dict = 'd', BinPut = 'q',
  LongBinPut = 'r', SetItem = 's', SetItems = 'u', Tuple = 't', Proto = 0x80, Tuple1 = 0x85, Tuple2 = 0x86,
  Tuple3 = 0x87, NewTrue = 0x88, NewFalse = 0x89, Long1 = 0x8a, ShortBinUnicode = 0x8c, BinUnicode8 = 0x8d,
  BinBytes8 = 0x8e, EmptySet = 0x8f, AddItems = 0x90, FrozenSet = 0x91, StackGlobal = 0x93, Memoize = 0x94,
  FrameStart = 0x95, ByteArray8 = 0x96, Reduce = 'R',
};
// clang-format on

inline bool isGet(char opcode) {
  return opcode == BinGet || opcode == LongBinGet;
}

inline std::size_t widthOfGet(char opcode) {
  return opcode == BinGet ? 2 : 5;
}

inline std::uint32_t indexOfGet(const char* get) {
  std::uint32_t index = static_cast<std::uint8_t>(get[1]);
  if (*get == LongBinGet) std::memcpy(&index, get + 1, sizeof index);
  return index;
}

}  // namespace tidemark::opcodes
