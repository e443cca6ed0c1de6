#include "core/output/json/gate_json.h"

#include "core/output/json/json.h"
#include "core/output/text/gate_text.h"

namespace tidemark {

std::string verdictsJson(const Gate& gate, std::span<const Verdict> verdicts) {
  Json checks = Json::array();
  for (const Verdict& verdict : verdicts) {
    Json sites = Json::array();
    for (const Verdict::Culprit& culprit : verdict.blame) {
      sites.push_back({{"site", culprit.site},
                       {"function", culprit.function},
                       {"bytes", culprit.bytes},
                       {"holder", culprit.holder.empty() ? Json() : Json(culprit.holder)}});
    }
    checks.push_back({{"rule", keyOf(verdict.rule)},
                      {"device", verdict.device},
                      {"outcome", keyOf(verdict.outcome)},
                      {"message", describe(gate, verdict)},
                      {"peak", orNull(verdict.peak)},
                      {"limit", orNull(verdict.limit)},
                      {"sites", sites},
                      {"file", verdict.file.empty() ? Json() : Json(verdict.file)},
                      {"rank", orNull(verdict.rank)}});
  }
  return dumpJson({{"schema", 1}, {"outcome", keyOf(worstOf(verdicts))}, {"checks", checks}});
}

}  // namespace tidemark
