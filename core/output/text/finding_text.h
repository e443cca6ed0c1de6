#pragma once

#include "core/findings/findings.h"
#include "core/output/text/prose.h"

namespace tidemark {

/// The words that the terminal, JSON, the report and the window all use.
Statement describe(const Summary& summary, const Finding& finding);

std::string describeRequest(const FailedRequest& request);
Statement describeOom(const Source& source, const OomVerdict& verdict);

Statement describePool(const Pool& pool);

/// "No leaks in 12 steps", or why that cannot be said.
Statement describeLeakSearch(const LeakSearch& search);

/// "The filter hides 1.2 GiB, of which ...". `when` goes after the figure, as in " at the cursor".
std::string describeHidden(const Hidden& hidden, std::string_view when = {});

/// "step 3, backward"; empty outside any step.
std::string describeMoment(const Source& source, Moment moment);

}  // namespace tidemark
