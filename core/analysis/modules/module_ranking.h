#pragma once

#include "core/analysis/modules/module_costs.h"

namespace tidemark {

/// A flat list, costliest first, after a row 0 that stands for no module. Numbered siblings of one class
/// share a row, such as "layers.*.mlp". The model itself, its wrappers and its containers are left out, since
/// their figures only repeat others.
std::vector<ModuleRow> rankModules(std::span<const ModuleRow> rows);

/// "layers.*.mlp ×32", or "(model)" for the empty name.
std::string labelOf(const ModuleRow& row);

}  // namespace tidemark
