#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <ranges>

#include "core/base/text.h"
#include "core/files/output_file.h"
#include "core/index/identity.h"
#include "core/output/export/export.h"

namespace tidemark {
namespace {

std::string cell(std::string_view text) {
  std::string quoted;
  for (const char letter : spreadsheetText(text)) quoted.append(letter == '"' ? 2 : 1, letter);
  return text.empty() ? "" : '"' + quoted + '"';
}

std::string numberIf(bool known, std::int64_t number) {
  return known ? std::to_string(number) : "";
}

/// `known` keeps each frame's label, which many stacks share.
std::string stackCells(const Source& source, StackId stack, std::vector<std::string>& known) {
  const SiteId site = source.sites.of(stack);
  std::vector<std::string_view> labels;
  for (const FrameId frame : source.sites.fold(stack, Fold::OwnCode)) {
    if (known[frame].empty()) known[frame] = source.sites.label(frame);
    labels.push_back(known[frame]);
  }
  return fmt::format("{},{},{}", cell(source.sites.location(site)), cell(source.stacks.function(site)),
                     cell(fmt::format("{}", fmt::join(labels | std::views::reverse, " > "))));
}

std::string contextCells(const Source& source, ContextId id) {
  const Context& context = source.recording->contexts[id];
  return fmt::format("{},{},{}", cell(source.stacks.text(source.recording->modules[context.module].name)),
                     context.stream, cell(source.stacks.text(context.metadata)));
}

std::string identityCells(const Source& source, BlockId id) {
  const Identity identity = identityOf(source, id);
  return fmt::format(FMT_COMPILE("{},{},{},{},{},{}"), cell(identity.type), cell(identity.sizes),
                     cell(identity.operatorName), cell(identity.savedBy), cell(identity.name),
                     cell(pathOf(*source.recording, mainHolderOf(source.device, id))));
}

void writeRows(const View& view, OutputFile& file, Progress& progress) {
  const Source& source = view.source;
  const Device& device = source.device;
  const std::string name = device.name();
  const std::vector<Category>& categories = source.categories();
  const Steps& steps = source.steps();
  std::vector<std::string> stacks(source.stacks.stackCount());
  std::vector<std::string> contexts(source.recording->contexts.size());
  std::vector<std::string> identities(contexts.size());
  std::vector<std::string> labels(source.stacks.frameCount());
  fmt::memory_buffer row;
  for (const BlockId id : view.allocatedIn(device.wholeRange())) {
    progress.report(static_cast<double>(id) / static_cast<double>(device.blocks.size()));
    const Block& block = device.blocks[id];
    if (stacks[block.stack].empty()) stacks[block.stack] = stackCells(source, block.stack, labels);
    if (contexts[block.context].empty()) contexts[block.context] = contextCells(source, block.context);
    const bool hasOwnDetails = !device.names.of(id).empty() || !device.sightings.of(id).empty();
    if (!hasOwnDetails && identities[block.context].empty())
      identities[block.context] = identityCells(source, id);
    const bool born = block.born != 0;
    const bool freed = block.freed != kNever;
    const std::optional<std::size_t> step = born ? steps.numberAt(block.born) : std::nullopt;
    row.clear();
    fmt::format_to(
        std::back_inserter(row), FMT_COMPILE("{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n"), name,
        device.has.addresses ? fmt::format(FMT_COMPILE("{:#x}"), block.address) : "",
        numberIf(device.has.requested, block.requested), block.size, numberIf(born, block.born),
        numberIf(freed, block.freed), numberIf(born && device.has.clock, device.timeAt(block.born)),
        numberIf(freed && device.has.clock, device.timeAt(freed ? block.freed : 0)),
        numberIf(step.has_value(), static_cast<std::int64_t>(step.value_or(0))),
        kCategoryKeys.at(static_cast<std::size_t>(categories[id])), stacks[block.stack],
        contexts[block.context], hasOwnDetails ? identityCells(source, id) : identities[block.context]);
    file.write({row.data(), row.size()});
  }
}

}  // namespace

void writeCsv(const Views& views, OutputFile& file, Progress& progress) {
  file.write(
      "device,address,requested,size,allocated_event,freed_event,allocated_us,freed_us,step,category,"
      "site,function,stack,module,stream,metadata,dtype,shape,op,saved_by,name,holder\r\n");
  for (const auto& view : views) writeRows(*view, file, progress);
}

}  // namespace tidemark
