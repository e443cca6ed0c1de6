#pragma once

#include "core/query/source.h"

namespace tidemark {

/// What `tidemark whatif --json` prints. Scripts rely on its keys, which docs/commands.md lists.
std::string whatIfJson(const Source& source, const WhatIf& whatIf);

}  // namespace tidemark
