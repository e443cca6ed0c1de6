#include "core/formats/recorded/call_list.h"

#include <span>

#include "core/model/limits.h"

namespace tidemark::live {

void CallList::open(Tree& tree, ModuleCall call) {
  limits::check(tree.open.size(), limits::kNesting, "nested module calls");
  call.depth = tree.open.size();
  if (countsSaved && !call.backward) call.saved = call.activation = call.ownActivation = 0;
  tree.open.push_back({tree.calls.size()});
  tree.calls.push_back(call);
}

void CallList::close(Tree& tree, Moment position, std::optional<Bytes> rss) {
  const OpenCall closed = std::move(tree.open.back());
  tree.open.pop_back();
  ModuleCall& call = tree.calls[closed.index];
  call.range.last = std::max(position, call.range.first);
  call.rssAfter = rss;
  for (const auto& [address, storage] : closed.storages) {
    *call.activation += storage.bytes;
    if (!storage.byCallee) *call.ownActivation += storage.bytes;
    if (!tree.open.empty()) tree.open.back().storages[address] = {storage.bytes, true};
  }
  if (tree.open.empty()) {
    ended_.insert(ended_.end(), tree.calls.begin(), tree.calls.end());
    tree.calls.clear();
  } else if (call.saved) {
    *tree.calls[tree.open.back().index].saved += *call.saved;
  }
}

void CallList::moveTo(Tree& tree, const ModuleCall& call) {
  path_.clear();  // innermost first
  for (ModuleId id = call.module; id != kNoModule; id = modules_[id].parent) path_.push_back(id);
  std::size_t shared = 0;
  for (; shared < tree.open.size() && !path_.empty() &&
         tree.calls[tree.open[shared].index].module == path_.back();
       ++shared) {
    path_.pop_back();
  }
  while (tree.open.size() > shared) close(tree, call.range.first, call.rssBefore);
  for (ModuleCall entered = call; !path_.empty(); path_.pop_back()) {
    entered.module = path_.back();
    open(tree, entered);
  }
}

void CallList::moveTo(Field thread, ModuleId module, Moment position, Bytes rss) {
  moveTo(backward_, {.range = {lastNodeEnd_}});
  moveTo(forward_[thread], {.module = module, .range = {position}, .rssBefore = rss});
}

void CallList::enter(Field thread, ModuleId module, Moment position, Bytes rss) {
  moveTo(backward_, {.range = {lastNodeEnd_}});
  open(forward_[thread], {.module = module, .range = {position}, .rssBefore = rss});
}

void CallList::exit(Field thread, Moment position, std::optional<Bytes> rss) {
  // A recording may start inside a call.
  if (Tree& tree = forward_[thread]; !tree.open.empty()) close(tree, position, rss);
}

void CallList::save(const Saved& saved) {
  Tree& tree = forward_[saved.thread];
  if (tree.open.empty() || !tree.calls[tree.open.back().index].saved) return;
  *tree.calls[tree.open.back().index].saved += static_cast<Bytes>(saved.bytes);
  if (saved.storage != 0)
    tree.open.back().storages.try_emplace(saved.storage, KeptStorage{static_cast<Bytes>(saved.storageBytes)});
}

void CallList::startNode(ModuleId module, Moment position) {
  moveTo(backward_, {.module = module, .range = {position}, .backward = true});
}

std::vector<ModuleCall> CallList::finish(Moment position) {
  moveTo(backward_, {.range = {lastNodeEnd_}});
  for (auto& [thread, tree] : forward_) moveTo(tree, {.range = {position}});
  // Trees were listed as they ended, and those of several threads overlap. Each stays in one piece.
  std::vector<std::span<const ModuleCall>> trees;
  for (auto first = ended_.begin(); first != ended_.end(); first += std::ssize(trees.back())) {
    trees.emplace_back(first, std::ranges::find(first + 1, ended_.end(), 0, &ModuleCall::depth));
  }
  const auto start = [](std::span<const ModuleCall> tree) { return tree.front().range.first; };
  if (std::ranges::is_sorted(trees, {}, start)) return std::move(ended_);
  std::ranges::stable_sort(trees, {}, start);
  std::vector<ModuleCall> ordered;
  for (const auto& tree : trees) ordered.insert(ordered.end(), tree.begin(), tree.end());
  return ordered;
}

}  // namespace tidemark::live
