#include "core/formats/io/decoders.h"

#include <boost/archive/iterators/binary_from_base64.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <lz4frame.h>

#include "core/base/errors.h"

namespace tidemark {
namespace {

/// Returns how many bytes it wrote. Boost's transform_width would do the packing too, at a third of the
/// speed.
std::size_t unpackBase64(std::string_view text, char* out) try {
  boost::archive::iterators::binary_from_base64<std::string_view::iterator> digit(text.begin());
  const auto unpack = [&](std::size_t digits) {
    std::uint32_t bits = 0;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < digits; ++i, ++digit)
      bits |= static_cast<std::uint32_t>(*digit) << (18 - (6 * i));
    for (std::size_t i = 1; i < digits; ++i) *out++ = static_cast<char>(bits >> (24 - (8 * i)));
  };
  for (std::size_t group = 0; group < text.size() / 4; ++group) unpack(4);
  unpack(text.size() % 4);
  return text.size() * 3 / 4;
} catch (const boost::archive::iterators::dataflow_exception&) {
  throw InputError("the snapshot in it is damaged: it is not all base 64");
}

}  // namespace

Input decodeLz4(Input& packed) {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION))) throw std::bad_alloc();
  const std::shared_ptr<LZ4F_dctx> context(created, LZ4F_freeDecompressionContext);
  return {packed, [&packed, context](std::span<char> out) {
            for (;;) {
              const std::string_view in = packed.peek(1);
              std::size_t used = in.size();
              std::size_t made = out.size();
              if (LZ4F_isError(LZ4F_decompress(context.get(), out.data(), &made, in.data(), &used, nullptr)))
                throw InputError("its LZ4 compression is damaged");
              packed.skip(used);
              if (made > 0 || in.empty()) return made;
            }
          }};
}

Input decodeBase64(Input& packed) {
  return {packed, [&packed, ended = false](std::span<char> out) mutable -> std::size_t {
            if (ended) return 0;
            const std::size_t wanted = out.size() / 3 * 4;
            const std::string_view in = packed.peek(wanted).substr(0, wanted);
            // The text ends at its padding, or at the quote that closes it.
            std::size_t used = in.size();
            for (const char end : {'=', '"', '\''}) used = std::min(used, in.substr(0, used).find(end));
            const std::size_t made = unpackBase64(in.substr(0, used), out.data());
            packed.skip(used);
            ended = used < wanted;
            return made;
          }};
}

Input decodeUtf16(Input& packed) {
  const std::size_t high = packed.peek(2).starts_with('\xfe') ? 0 : 1;
  packed.skip(2);
  return {packed, [&packed, high](std::span<char> out) {
            std::u16string units;
            const std::size_t most = out.size() / 3;
            const std::string_view in = packed.peek(2 * most).substr(0, 2 * most);
            for (std::size_t i = 0; i + 1 < in.size(); i += 2) {
              units += static_cast<char16_t>((static_cast<std::uint8_t>(in[i + high]) << 8) |
                                             static_cast<std::uint8_t>(in[i + 1 - high]));
            }
            if (units.size() > 1 && units.back() >> 10 == 0xd800 >> 10) units.pop_back();  // half a pair
            packed.skip(2 * units.size());
            return boost::locale::conv::utf_to_utf<char>(units).copy(out.data(), out.size());
          }};
}

}  // namespace tidemark
