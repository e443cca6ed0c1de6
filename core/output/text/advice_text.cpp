#include "core/output/text/advice_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/base/text.h"
#include "core/index/identity.h"
#include "core/output/text/prose.h"
#include "core/output/text/what_if_text.h"

namespace tidemark {
namespace {

using enum Advice::Kind;

/// The variable or module, or else where its block was made.
std::string subjectOf(const Source& source, const Advice& advice) {
  if (!advice.subject.empty()) return advice.isInferred ? advice.subject : "`" + advice.subject + "`";
  const std::string tensor = identityOf(source, advice.example).tensor();
  return fmt::format("the {} from {}", tensor.empty() ? "memory" : tensor,
                     source.sites.label(source.siteOf(advice.example)));
}

std::string capitalized(std::string text) {
  if (text.starts_with("the ")) text[0] = 'T';
  return text;
}

std::string describeLastUse(const Source& source, const Advice& advice) {
  const std::string lead =
      fmt::format("{} ({})", capitalized(subjectOf(source, advice)), formatBytes(advice.held));
  const std::string line = source.sites.label(advice.site);
  if (advice.isUsedInBackward)
    return fmt::format(
        "{} is last used by the backward pass of {}, and a variable holds it after that; `del` it before "
        "calling backward().",
        lead, line);
  const Block& block = source.device.blocks[advice.example];
  const std::vector<Range>& passes = source.steps().backwardPasses;
  const auto pass = firstEndingFrom(passes, block.born);
  const bool throughBackward = pass != passes.end() && pass->first < block.released;
  return fmt::format("{} is last used at {}, and held {}; `del` it after that line.", lead, line,
                     throughBackward ? "through backward" : "until after the peak");
}

std::string describeCheckpoint(const Source& source, const Advice& advice) {
  const bool isOfTransformers = std::ranges::any_of(
      source.stacks.frames(source.device.blocks[advice.example].stack),
      [&](FrameId frame) { return source.sites.path(frame).contains("/transformers/models/"); });
  return fmt::format(
      "{}{} keeps {} for backward; wrap the call in `torch.utils.checkpoint.checkpoint(..., "
      "use_reentrant=False)`, which runs its forward pass twice.{}",
      capitalized(subjectOf(source, advice)),
      advice.isInferred || isOfTransformers ? "" : ", called at " + source.sites.label(advice.site) + ",",
      formatBytes(advice.held),
      isOfTransformers && (advice.isInferred || advice.subject.ends_with(".*"))
          ? " For whole layers, `model.gradient_checkpointing_enable()` does that."
          : "");
}

}  // namespace

std::string_view kindOf(const Advice* advice) {
  constexpr std::array<std::string_view, 6> kNames{"last_use",  "unused",  "no_grad",
                                                   "gradients", "foreach", "checkpoint"};
  return advice ? kNames.at(std::to_underlying(advice->kind)) : "allocator";
}

std::string titleOf(const Source& source, const Advice& advice) {
  switch (advice.kind) {
    case LastUse: return fmt::format("Delete {} after its last use", subjectOf(source, advice));
    case Unused: return fmt::format("Delete {} after set-up", subjectOf(source, advice));
    case Autograd: return "Evaluate without autograd";
    case Gradients: return "Clear gradients before the forward pass";
    case Foreach: return "Give the optimizer foreach=False";
    case Checkpoint: break;
  }
  return "Checkpoint " + subjectOf(source, advice);
}

std::string describeEdit(const Source& source, const Advice& advice) {
  const std::string line = source.sites.label(advice.site);
  const std::string held = formatBytes(advice.held);
  switch (advice.kind) {
    case LastUse: return describeLastUse(source, advice);
    case Unused:
      if (advice.isInferred)
        return fmt::format(
            "What {} loaded ({}) stays beside the model's own copy; `del` it after load_state_dict(), or "
            "load with map_location=\"cpu\".",
            line, held);
      return fmt::format(
          "{} ({}){} is not used by any operator in the observed steps; `del` it before the loop, or keep it "
          "on disk until it is needed.",
          capitalized(subjectOf(source, advice)), held,
          advice.subject.empty() || StackTable::isPlaceholder(advice.site) ? "" : ", made at " + line + ",");
    case Autograd:
      return fmt::format(
          "{} runs the model with autograd on, which keeps {} for a backward pass that never comes; put it "
          "under `with torch.no_grad():`.",
          line, held);
    case Gradients:
      return fmt::format(
          "Gradients ({}) are kept from one step into the next; call `optimizer.zero_grad(set_to_none=True)` "
          "right after the update at {}.",
          held, line);
    case Foreach:
      return fmt::format(
          "The update at {} makes {} of temporaries for all parameters at once; give the optimizer "
          "`fused=True` or `foreach=False`.",
          line, held);
    case Checkpoint: break;
  }
  return describeCheckpoint(source, advice);
}

std::string titleOf(const Source& source, const Plan& plan, const Plan::Row& row) {
  return row.advice ? titleOf(source, *row.advice) : "Use " + describeConf(*plan.settings.recommended());
}

std::string describeEdit(const Source& source, const Plan& plan, const Plan::Row& row) {
  return row.advice ? describeEdit(source, *row.advice) : describeRecommendation(source, plan.settings);
}

std::string describeScope(const Source& source, const Plan& plan) {
  const Device& device = source.device;
  if (!device.has.history || !device.has.tensors)
    return "Cannot tell what would lower the peak: that takes a history of tensors.";
  std::vector<std::string_view> sentences;
  if (plan.rows.empty()) sentences.emplace_back("None of the changes that were tried lowers the peak by 2%.");
  if (device.uses.all().empty())
    sentences.emplace_back("This file does not say when a tensor is last used; tidemark run records that.");
  if (!device.ooms.empty())
    sentences.emplace_back("What the job would ask for after a failed request is not in the recording.");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string planText(const Source& source, const Plan& plan) {
  std::string text =
      fmt::format("{}: the peak is {} allocated.\n", source.device.name(), formatBytes(plan.peakAllocated));
  for (int number = 0; const Plan::Row& row : plan.rows) {
    std::string gain =
        row.saves > 0 ? fmt::format("saves {} reserved", formatBytes(row.saves)) : "gets further";
    if (row.advice) {
      gain = fmt::format("saves {} ({}), for a peak of {}", formatBytes(row.saves),
                         formatShare(row.saves, plan.peakAllocated), formatBytes(row.peakAllocated));
      if (row.peakReserved) gain += fmt::format(" with {} reserved", formatBytes(*row.peakReserved));
    }
    text += "\n" + paragraph(fmt::format("{:>2}. ", ++number),
                             fmt::format("{}: {}.", titleOf(source, plan, row), gain));
    text += paragraph("    ", describeEdit(source, plan, row));
  }
  if (plan.peakWithAll)
    text += fmt::format("\nWith all the changes to the program together, the peak is {}.\n",
                        formatBytes(*plan.peakWithAll));
  const std::string scope = describeScope(source, plan);
  return scope.empty() ? text : text + "\n" + paragraph("", scope);
}

}  // namespace tidemark
