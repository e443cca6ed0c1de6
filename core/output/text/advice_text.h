#pragma once

#include "core/findings/plan.h"

namespace tidemark {

/// "last_use", or the like. Null stands for an allocator setting.
std::string_view kindOf(const Advice* advice);

/// The edit in a few words: "Checkpoint `layers.*`".
std::string titleOf(const Source& source, const Advice& advice);
/// What is wasted, its line, and the edit.
std::string describeEdit(const Source& source, const Advice& advice);

std::string titleOf(const Source& source, const Plan& plan, const Plan::Row& row);
std::string describeEdit(const Source& source, const Plan& plan, const Plan::Row& row);

/// What the plan could not look for, or that it found nothing. It may be empty.
std::string describeScope(const Source& source, const Plan& plan);

/// As `tidemark advise` prints it.
std::string planText(const Source& source, const Plan& plan);

}  // namespace tidemark
