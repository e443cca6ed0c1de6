#include "core/output/fit/fit_output.h"

#include <fmt/format.h>

#include "core/base/text.h"
#include "core/output/json/json.h"

namespace tidemark {

std::string describeFit(const Fit& fit) {
  std::string text;
  if (fit.limit && fit.largest) {
    text = *fit.largest == 0 ? fmt::format("Not even a batch of 1 fits in {}. ", formatBytes(*fit.limit))
                             : fmt::format("The largest batch that fits in {} is {}. ",
                                           formatBytes(*fit.limit), formatCount(*fit.largest));
  }
  text += fmt::format("A batch of {}{} peaks at {} allocated", formatCount(fit.at.batch),
                      fit.at.length > 1 ? " with length " + formatCount(fit.at.length) : "",
                      formatBytes(fit.peaks.allocated));
  if (fit.peaks.reserved) text += fmt::format(" and {} reserved", formatBytes(*fit.peaks.reserved));
  text += fit.peaks.fits || fit.largest == 0 ? "." : ", and does not fit.";
  if (!fit.limit) return text;
  return text + (fit.peaks.reserved
                     ? " The limit is the allocator's: the CUDA context and NCCL need room beside it."
                     : " Only tensors are counted, since the allocator cannot be replayed.");
}

std::string fitJson(const Fit& fit) {
  return dumpJson({{"schema", 1},
                   {"at", fit.at.batch},
                   {"peak_allocated", fit.peaks.allocated},
                   {"peak_reserved", orNull(fit.peaks.reserved)},
                   {"fits", fit.limit ? Json(fit.peaks.fits) : Json()},
                   {"limit", orNull(fit.limit)},
                   {"largest", orNull(fit.largest)}});
}

}  // namespace tidemark
