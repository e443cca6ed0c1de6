#include "core/model/limits.h"

#include <fmt/format.h>

#include "core/base/errors.h"
#include "core/base/text.h"

namespace tidemark::limits {

void refuse(std::string_view what, std::uint64_t limit) {
  throw InputError(
      fmt::format("it is past the limit of {} {}", formatCount(static_cast<std::int64_t>(limit)), what));
}

}  // namespace tidemark::limits
