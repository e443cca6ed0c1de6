#pragma once

#include <array>

#include "core/analysis/modules/module_costs.h"

namespace tidemark {

/// A column of the table of modules, in the window and the report.
struct ModuleFigure {
  const char* title;
  const char* meaning;
  /// One of the two.
  std::optional<Bytes> ModuleCost::* ofCost = nullptr;
  std::optional<Bytes> ModuleRow::* ofRow = nullptr;

  /// With `own`, without the module's children where that can be told.
  std::optional<Bytes> of(const ModuleRow& row, bool own = false) const {
    if (ofCost) return (own ? row.own : row.inclusive).*ofCost;
    return ofRow ? row.*ofRow : std::nullopt;
  }
};

/// The first two are text.
constexpr std::array kModuleFigures{
    ModuleFigure{
        "Module",
        "As in named_modules(). A * stands for numbered modules of one class, whose figures are summed"},
    ModuleFigure{"Class", "Its class"},
    ModuleFigure{"Calls", "Calls of its forward pass", nullptr, &ModuleRow::calls},
    ModuleFigure{"Activations",
                 "The most memory that it keeps for the backward pass at one time, without parameters",
                 &ModuleCost::activation},
    ModuleFigure{"RSS Δ", "How much the process's resident memory grew during its forward calls",
                 &ModuleCost::rssDelta},
    ModuleFigure{"Parameters", "The bytes of its parameters; under FSDP, of this rank's shards",
                 &ModuleCost::parameters},
    ModuleFigure{"Held at peak", "What it allocated that is alive at the peak of the range",
                 &ModuleCost::heldAtPeak},
    ModuleFigure{"Fwd peak", "The most that allocated bytes rose in one forward call of it or of a child",
                 nullptr, &ModuleRow::forwardPeak},
    ModuleFigure{"Bwd peak",
                 "The most that allocated bytes rose in its part of a backward pass, or a child's", nullptr,
                 &ModuleRow::backwardPeak},
    ModuleFigure{"Saved",
                 "Every tensor saved for backward but parameters, counted each time that it is saved",
                 &ModuleCost::saved},
    ModuleFigure{"Forward Δ", "The change in allocated bytes during its forward calls",
                 &ModuleCost::forwardDelta},
    ModuleFigure{"Backward Δ", "The change in allocated bytes during its part of the backward pass",
                 &ModuleCost::backwardDelta},
    ModuleFigure{"Allocated", "All that it allocated in the range, freed or not", &ModuleCost::allocated},
    ModuleFigure{"RSS before", "Resident memory before its first call", nullptr, &ModuleRow::rssBefore},
    ModuleFigure{"RSS after", "Resident memory after its last call", nullptr, &ModuleRow::rssAfter}};

}  // namespace tidemark
