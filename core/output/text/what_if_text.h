#pragma once

#include "core/query/source.h"

namespace tidemark {

/// The settings, or "PyTorch's defaults".
std::string describeConf(const Trial& trial);

/// "fits", "runs out at event ...", or the like.
std::string describeOutcome(const Source& source, const Prediction& prediction);
/// With its range, where that is wide.
std::string describeOutcome(const Source& source, const Trial& trial);

/// Why nothing is predicted, or else what the predictions rest on.
std::string describeBasis(const Source& source, const WhatIf& whatIf);

/// What the recommended settings gain, with the figure; empty if there are none.
std::string describeRecommendation(const Source& source, const WhatIf& whatIf);

/// The shell's line that selects the settings.
std::string lineToPaste(const Trial& trial);

/// As `tidemark whatif` prints them. `ranked` says that the trials are the usual settings, not the user's.
std::string whatIfText(const Source& source, const WhatIf& whatIf, bool ranked);

}  // namespace tidemark
