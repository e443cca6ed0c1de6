#include "core/output/export/pickle_writer.h"

#include <utility>

#include "core/output/json/json.h"

namespace tidemark {

PickleWriter::PickleWriter(OutputFile& file) : file_(file), bytes_("\x80\x02") {}

void PickleWriter::finish() {
  file_.write(bytes_ + '.');
}

void PickleWriter::write(std::string_view text) {
  shared(strings_[text], [&] {
    // Python refuses a string that is not UTF-8; the trip through JSON replaces what is not.
    const auto valid = Json::parse(compactJson(text)).get<std::string>();
    bytes_ += 'X';
    writeLittleEndian(valid.size(), 4);
    bytes_ += valid;
  });
}

void PickleWriter::write(bool value) {
  bytes_ += value ? '\x88' : '\x89';
}

void PickleWriter::write(std::uint64_t value) {
  if (std::in_range<std::int64_t>(value)) return writeSigned(static_cast<std::int64_t>(value));
  bytes_ += "\x8a\x09";
  writeLittleEndian(value, 8);
  bytes_ += '\0';
}

void PickleWriter::write(const std::pair<std::uint64_t, std::uint64_t>& pair) {
  write(pair.first);
  write(pair.second);
  bytes_ += '\x86';
}

void PickleWriter::writeSigned(std::int64_t value) {
  if (std::in_range<std::uint8_t>(value)) {
    bytes_ += 'K';
    writeLittleEndian(value, 1);
  } else if (std::in_range<std::int32_t>(value)) {
    bytes_ += 'J';
    writeLittleEndian(value, 4);
  } else {
    bytes_ += "\x8a\x08";
    writeLittleEndian(value, 8);
  }
}

void PickleWriter::writeLittleEndian(std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i, value >>= 8) bytes_ += static_cast<char>(value);
}

void PickleWriter::refer(char shortCode, char longCode, std::uint32_t memo) {
  const bool isShort = std::in_range<std::uint8_t>(memo);
  bytes_ += isShort ? shortCode : longCode;
  writeLittleEndian(memo, isShort ? 1 : 4);
}

void PickleWriter::flushIfFull() {
  constexpr std::size_t kFull = 1 << 18;
  if (bytes_.size() < kFull) return;
  file_.write(bytes_);
  bytes_.clear();
}

}  // namespace tidemark
