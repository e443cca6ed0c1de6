#pragma once

#include "core/analysis/leaks/growth.h"
#include "core/analysis/leaks/leftovers.h"

namespace tidemark {

/// Judges the device's total. No rule on one site can cancel this: if the total rises by more than the trends
/// in `growth` explain, the sites that gained most are added to them.
void judgeTotal(const DeviceIndex& index, const Steps& steps, const Leftovers& leftovers, Growth& growth);

/// Adds a site whose own bytes rise by the same rule, however irregularly.
void judgeSiteTotal(const DeviceIndex& index, const Steps& steps, const Leftovers& leftovers, SiteId site,
                    Growth& growth);

}  // namespace tidemark
