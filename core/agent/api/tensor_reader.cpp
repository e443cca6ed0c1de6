#include "core/agent/api/tensor_reader.h"

#include <algorithm>
#include <utility>

namespace tidemark::agent {
namespace {

using Layout = TorchLayout;
using Word = ForeignMemory::Word;

constexpr std::size_t kWord = sizeof(Word);
constexpr std::size_t kMostPartWords = 5;
constexpr std::size_t kLargestNode = 4096;
constexpr std::size_t kLeastSavedVariable = 72;
constexpr std::size_t kLargestList = std::size_t{1} << 22;

void clear(TensorReader::NodeFacts& facts) {
  facts.className = {};
  facts.next.clear();
  facts.tensors.clear();
  facts.objects.clear();
}

}  // namespace

bool TensorReader::isTensor(Word address) {
  return memory.classOf(address).ends_with("TensorImpl") && TorchApi::get().isDefined({pointerTo(address)}) &&
         static_cast<std::uint32_t>(memory.word(address + Layout::kReferences)) > 0;
}

Storage TensorReader::storage(Word impl) {
  if (!memory.classOf(impl).ends_with("StorageImpl")) return {};
  std::array<Word, (Layout::kStorageBytes / kWord) + 1> words{};
  memory.read(impl, words);
  return TorchApi::storageAt(words.data());
}

[[gnu::noinline]] const TensorReader::TensorFacts* TensorReader::tensor(Word impl) {
  if (!isTensor(impl)) return nullptr;
  const TorchApi& torch = TorchApi::get();
  const Layout& layout = *torch.layout;
  std::array<Word, 32> words{};
  const bool plain = memory.classOf(impl) == "TensorImpl";
  const std::size_t common = (layout.tensorType / kWord) + 2;
  memory.read(impl, std::span(words).first(plain ? common : words.size()));
  const auto at = [&](std::size_t offset) { return words[offset / kWord]; };

  tensor_.storage = storage(at(Layout::kTensorStorage));
  tensor_.bytes = torch.bytesOf({words.data()});
  const std::size_t sizesAt = layout.tensorPyObject + Layout::kSizesAfterPyObject;
  const std::span sizes = std::span(sizes_).first(std::min(at(sizesAt), sizes_.size()));
  memory.read(sizes.size() <= Layout::kSizesInPlace ? impl + sizesAt + kWord : at(sizesAt + kWord), sizes);
  tensor_.shape = {fieldOf<std::uint16_t>(words.data(), layout.tensorType),
                   {reinterpret_cast<const std::int64_t*>(sizes.data()), sizes.size()}};
  tensor_.pyObject = at(layout.tensorPyObject) & ~Word{1};

  std::array<Word, 2> autograd{};
  if (const Word meta = at(Layout::kTensorAutograd); memory.classOf(meta).ends_with("Meta"))
    memory.read(meta + (torch.hasOldAbi() ? Layout::kOldAbiGradient : Layout::kGradient), autograd);
  tensor_.gradient = isTensor(autograd[0]) ? autograd[0] : 0;
  tensor_.node = autograd[1];

  // Each such class adds a few tensors as members, with some numbers among them.
  tensor_.parts.clear();
  for (const Word word : std::span(words).subspan(common, plain ? 0 : kMostPartWords)) {
    if (isTensor(word)) tensor_.parts.push_back(word);
  }
  return &tensor_;
}

/// Each class of node has its own size, which only the allocator knows. glibc keeps it before the block.
std::size_t TensorReader::bytesOfNode(Word address) {
  // make_shared() puts its counts in front.
  const std::size_t lead =
      memory.classOf(address - (2 * kWord)).starts_with("_Sp_counted_ptr_inplace") ? 2 * kWord : 0;
  const std::size_t block = memory.word(address - lead - kWord) & ~Word{7};
  const bool plausible = block > Layout::kNodeMembers + lead && block <= kLargestNode && block % 16 == 0;
  // Other allocators put nodes beside blocks of their size, whose own saved tensors start beyond this.
  return plausible ? block - lead - kWord : 2 * Layout::kNodeMembers;
}

/// A node keeps each saved tensor in a SavedVariable, at an offset of its own. So they are found by their
/// looks: the tensor, then an empty shared pointer, and later five flags and the hooks.
void TensorReader::findSaved(std::span<const Word> words) {
  constexpr Word kFiveFlagsAreClear = 0xfefefefefe;
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (!ForeignMemory::mayBeAddress(words[i])) continue;
    if (words[i + 1] == 0 && words[i + 2] == 0 && isTensor(words[i])) {
      node_.tensors.push_back(words[i]);
    } else if (i > 0 && (words[i - 1] & kFiveFlagsAreClear) == 0 &&
               memory.classOf(words[i]) == "PySavedVariableHooks") {
      for (std::size_t member = 1; member <= 3; ++member)
        node_.objects.push_back(memory.word(words[i] + (member * kWord)));
    }
  }
}

/// A std::vector is three addresses: its start, its end, and the end of its room.
void TensorReader::findSavedInLists(std::span<const Word> words) {
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    const Word bytes = words[i + 1] - words[i];
    const bool isList = ForeignMemory::mayBeAddress(words[i]) && bytes >= kLeastSavedVariable &&
                        bytes <= words[i + 2] - words[i] && words[i + 2] - words[i] <= kLargestList;
    if (!isList || !memory.classOf(memory.word(words[i])).ends_with("TensorImpl")) continue;
    listWords_.resize(bytes / kWord);
    memory.read(words[i], listWords_);
    findSaved(listWords_);
  }
}

const TensorReader::NodeFacts& TensorReader::context(Word object, std::size_t bytes) {
  clear(node_);
  words_.resize(bytes / kWord);
  memory.read(object, words_);
  findSavedInLists(words_);
  std::ranges::copy_if(words_, std::back_inserter(node_.next),
                       [&](Word word) { return memory.classOf(word) == "PyNode"; });
  return node_;
}

/// 0 unless `type` is a Python class of contexts.
std::size_t TensorReader::bytesOfContext(Word type) {
  constexpr int kMostBases = 8;
  for (int i = 0; i < kMostBases && ForeignMemory::mayBeAddress(type); ++i) {
    if (memory.text(memory.word(type + PythonLayout::kTypeName)) == Layout::kContextBase)
      return std::min(memory.word(type + PythonLayout::kTypeSize), kLargestNode);
    type = memory.word(type + PythonLayout::kTypeBase);
  }
  return 0;
}

const TensorReader::NodeFacts& TensorReader::nodeOrContext(Word address) {
  if (node(address).className != "PyNode") return node_;
  for (const Word object : std::exchange(node_.objects, {})) {
    const Word type = memory.word(object + PythonLayout::kObjectType);
    const std::size_t bytes = bytesOfContext(type);
    if (bytes == 0) continue;
    context(object, bytes);
    contextName_ = memory.text(memory.word(type + PythonLayout::kTypeName));
    node_.className = contextName_;
    break;
  }
  return node_;
}

// NOLINTNEXTLINE(misc-no-recursion): one level deep
void TensorReader::addTensorsAmong(Word values, std::size_t count, bool inList) {
  for (std::size_t i = 0; i < count && count < kLargestList / Layout::kValueBytes; ++i) {
    const Word value = memory.word(values + (i * Layout::kValueBytes));
    if (isTensor(value)) {
      node_.tensors.push_back(value);
    } else if (!inList && memory.classOf(value) == "ListImpl") {
      const Word first = memory.word(value + Layout::kListValues);
      addTensorsAmong(first, (memory.word(value + Layout::kListValues + kWord) - first) / Layout::kValueBytes,
                      true);
    }
  }
}

const std::vector<Word>& TensorReader::inputsOf(Word scope) {
  clear(node_);
  const Word inputs =
      scope + (TorchApi::get().hasOldAbi() ? Layout::kOldAbiScopeInputs : Layout::kScopeInputs);
  addTensorsAmong(memory.word(inputs), memory.word(inputs + kWord), false);
  return node_.tensors;
}

const TensorReader::NodeFacts& TensorReader::saved(Word variable) {
  clear(node_);
  words_.resize(kLeastSavedVariable / kWord);
  memory.read(variable, words_);
  findSaved(words_);
  return node_;
}

/// Older releases share nodes with a shared_ptr. Such a node points at itself, and has wider edges.
bool TensorReader::isOlderNode(Word address) {
  return memory.word(address + kWord) == address;
}

std::uint64_t TensorReader::sequenceOf(Word node) {
  return memory.word(node + Layout::kNodeSequence[isOlderNode(node)]);
}

[[gnu::noinline]] const TensorReader::NodeFacts& TensorReader::node(Word address) {
  clear(node_);
  node_.className = memory.classOf(address);
  if (node_.className.empty()) return node_;
  words_.resize(bytesOfNode(address) / kWord);
  memory.read(address, words_);

  const bool older = isOlderNode(address);
  const std::size_t edgesAt = (Layout::kNodeSequence[older] + Layout::kEdgesAfterSequence) / kWord;
  const Word edges = words_[edgesAt];
  const Word edgeBytes = words_[edgesAt + 1] - edges;
  for (Word at = 0; edgeBytes <= kLargestList && at < edgeBytes; at += Layout::kEdgeBytes[older]) {
    if (const Word next = memory.word(edges + at); next != 0) node_.next.push_back(next);
  }

  const std::span members = std::span(words_).subspan(Layout::kNodeMembers / kWord);
  if (node_.className == "PyNode") {
    std::ranges::copy_if(words_, std::back_inserter(node_.objects), ForeignMemory::mayBeAddress);
  } else if (node_.className == "AccumulateGrad") {
    const auto parameter =
        std::find_if(members.rbegin(), members.rend(), [&](Word word) { return isTensor(word); });
    if (parameter != members.rend()) node_.tensors.push_back(*parameter);
  } else {
    findSaved(members);
    findSavedInLists(members);
  }
  return node_;
}

}  // namespace tidemark::agent
