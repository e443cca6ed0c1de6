#include "core/wire/record_codec.h"

#include <gmock/gmock.h>

namespace tidemark::live {
namespace {

std::string plainLeb128(Field value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::vector<Field> numbersOfEveryLength() {
  std::vector<Field> numbers{~Field{0}};
  for (int bit = 1; bit < 64; ++bit) {
    const Field power = Field{1} << bit;
    numbers.insert(numbers.end(), {power - 1, power, power | (0x123456789abcdef & (power - 1))});
  }
  return numbers;
}

TEST(Records, NumbersAreStoredAsLeb128) {
  Encoder encoder;
  for (const Field number : numbersOfEveryLength())
    EXPECT_EQ(encoder.encode(Record(HeapFree{number})).substr(3), plainLeb128(number)) << number;
}

TEST(Records, NumbersReadTheSameInTheMiddleAndAtTheEnd) {
  for (const Field number : numbersOfEveryLength()) {
    const std::string record(Encoder().encode(Record(HeapFree{number})));
    std::string bytes;
    for (int copy = 0; copy < 4; ++copy) bytes += record;
    std::vector<Field> read;
    EXPECT_TRUE(Decoder().decode(bytes, [&](const Record& each) { read.push_back(each.fields[0]); }));
    EXPECT_EQ(read, std::vector<Field>(4, number));
    bytes.pop_back();
    EXPECT_FALSE(Decoder().decode(bytes, [](const Record&) {})) << number;
  }
}

}  // namespace
}  // namespace tidemark::live
