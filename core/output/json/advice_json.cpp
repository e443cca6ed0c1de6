#include "core/output/json/advice_json.h"

#include "core/output/text/advice_text.h"

namespace tidemark {

Json adviceJson(const Source& source, const Advice& advice) {
  return {{"kind", kindOf(&advice)},
          {"site", source.sites.location(advice.site)},
          {"subject", advice.subject.empty() ? Json() : Json(advice.subject)},
          {"text", describeEdit(source, advice)},
          {"saves", advice.saves},
          {"peak_allocated", advice.peakAllocated}};
}

std::string planJson(const Source& source, const Plan& plan) {
  Json list = Json::array();
  for (const Plan::Row& row : plan.rows) {
    Json& entry = list.emplace_back(row.advice ? adviceJson(source, *row.advice)
                                               : Json{{"kind", kindOf(nullptr)},
                                                      {"site", nullptr},
                                                      {"subject", plan.settings.recommended()->conf},
                                                      {"text", describeEdit(source, plan, row)},
                                                      {"saves", row.saves},
                                                      {"peak_allocated", row.peakAllocated}});
    entry["peak_reserved"] = orNull(row.peakReserved);
  }
  return dumpJson({{"schema", 1},
                   {"device", source.device.index},
                   {"peak_allocated", plan.peakAllocated},
                   {"advice", list},
                   {"peak_allocated_with_all", orNull(plan.peakWithAll)},
                   {"scope", describeScope(source, plan)}});
}

}  // namespace tidemark
