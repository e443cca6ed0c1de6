#pragma once

#include "core/report/summary.h"

namespace tidemark {

/// A plain sentence or two, and where to see that they are true.
struct Finding {
  enum class Topic : std::uint8_t { Oom, Difference, Leak, Peak };

  Topic topic = Topic::Peak;
  /// The claim; `detail` supports it and may advise.
  std::string headline;
  std::string detail;
  /// The evidence: a moment, and perhaps an allocation or a trend.
  Moment moment = 0;
  BlockId block = kNoBlock;
  const Trend* trend = nullptr;
  /// Or the replay behind its advice.
  const Trial* trial = nullptr;
};

/// Most important first.
std::vector<Finding> findingsOf(const Summary& summary);

Finding describeOom(const Source& source, const OomVerdict& verdict);

/// "No leaks in 12 steps", or why that cannot be said.
Finding describeLeakSearch(const Summary& summary);

/// "The filter hides 1.2 GiB, of which ...". `when` goes after the figure, as in " at the cursor".
std::string describeHidden(const Hidden& hidden, std::string_view when = {});

/// "step 3, backward"; empty outside any step.
std::string describeMoment(const Source& source, Moment moment);

}  // namespace tidemark
