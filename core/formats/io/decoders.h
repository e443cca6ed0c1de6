#pragma once

#include "core/formats/io/input.h"

/// Each reads `packed`, which must outlive the result, from where it stands.
namespace tidemark {

Input decodeLz4(Input& packed);
/// Stops at the first character that is not base64.
Input decodeBase64(Input& packed);
/// To UTF-8. `packed` starts with a byte-order mark.
Input decodeUtf16(Input& packed);

}  // namespace tidemark
