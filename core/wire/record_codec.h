#pragma once

#include <bit>
#include <span>

#include "core/wire/records.h"

namespace tidemark::live {

/// A record is its kind, its number of fields (plus kHasText), then as LEB128 the time since the record
/// before, the fields up to the last that is not 0, and the length of any text, which follows.
constexpr std::uint8_t kHasText = 0x80;

class Encoder {
 public:
  /// The room that a record needs, besides that for its text.
  static constexpr std::size_t kRoom = 10 * (kMostFields + 3);

  /// Valid until the next call.
  std::string_view encode(const Record& record) {
    return {buffer_.data(), encodeTo(buffer_.data(), record.kind, record.time, record.fields, record.text)};
  }

  /// Returns the record's end. It may overwrite all of its room.
  char* encodeTo(char* out, Kind kind, Field time, std::span<const Field> fields, std::string_view text) {
    std::size_t count = fields.size();
    while (count > 0 && fields[count - 1] == 0) --count;
    *out++ = static_cast<char>(kind);
    *out++ = static_cast<char>(count | (text.empty() ? 0 : kHasText));
    time = std::max(time, time_);
    put(out, time - std::exchange(time_, time));
    for (const Field field : fields.first(count)) put(out, field);
    if (text.empty()) return out;
    put(out, text.size());
    return std::ranges::copy(text, out).out;
  }

  void restart() { time_ = 0; }

 private:
  /// Eight bytes at once, since a loop's end is hard for the processor to predict.
  static void put(char*& out, Field value) {
    static_assert(std::endian::native == std::endian::little);
    if (value < 0x80) {
      *out++ = static_cast<char>(value);
      return;
    }
    for (; value >> 56 != 0; value >>= 7) *out++ = static_cast<char>(value | 0x80);
    // Each group of seven bits moves into a byte of its own.
    value = (value & 0x000000000fffffff) | ((value & 0x00fffffff0000000) << 4);
    value = (value & 0x00003fff00003fff) | ((value & 0x0fffc0000fffc000) << 2);
    value = (value & 0x007f007f007f007f) | ((value & 0x3f803f803f803f80) << 1);
    const int last = (63 - std::countl_zero(value | 1)) / 8;
    value |= 0x8080808080808080 & ((Field{1} << (8 * last)) - 1);
    std::memcpy(out, &value, sizeof value);
    out += last + 1;
  }

  Field time_ = 0;
  std::array<char, kRoom + kLongestText> buffer_{};
};

class Decoder {
 public:
  /// Calls `visit` with each record of `bytes`. Returns false if they are malformed.
  template <class Visit>
  bool decode(std::string_view bytes, const Visit& visit) {
    Record record;
    at_ = bytes.data();
    end_ = at_ + bytes.size();
    while (end_ - at_ >= 2) {
      record.kind = static_cast<Kind>(*at_++);
      const auto shape = static_cast<std::uint8_t>(*at_++);
      const std::size_t count = shape & ~kHasText;
      Field elapsed = 0;
      if (count > kMostFields || !get(elapsed)) return false;
      record.time = time_ += elapsed;
      record.fields = {};
      for (std::size_t i = 0; i < count; ++i) {
        if (!get(record.fields[i])) return false;
      }
      Field length = 0;
      if ((shape & kHasText) && !get(length)) return false;
      if (length > std::min<Field>(end_ - at_, kLongestText)) return false;
      record.text = {at_, length};
      at_ += length;
      visit(record);
    }
    return at_ == end_;
  }

 private:
  bool get(Field& value) {
    // As Encoder::put(), backwards.
    Field word = ~Field{0};
    if (end_ - at_ >= 8) std::memcpy(&word, at_, sizeof word);
    if (const Field ends = ~word & 0x8080808080808080; ends != 0) {
      at_ += (std::countr_zero(ends) / 8) + 1;
      word &= ends ^ (ends - 1);
      word = (word & 0x007f007f007f007f) | ((word & 0x7f007f007f007f00) >> 1);
      word = (word & 0x00003fff00003fff) | ((word & 0x3fff00003fff0000) >> 2);
      value = (word & 0x000000000fffffff) | ((word & 0x0fffffff00000000) >> 4);
      return true;
    }
    for (int shift = 0; at_ < end_ && shift < 64; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at_++);
      value |= Field{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return false;
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  Field time_ = 0;
};

}  // namespace tidemark::live
