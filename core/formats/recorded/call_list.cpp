#include "core/formats/recorded/call_list.h"

#include <span>

#include "core/model/limits.h"

namespace tidemark::live {

void CallList::open(Tree& tree, ModuleCall call) {
  limits::check(tree.open.size(), limits::kModuleDepth, "nested module calls");
  call.depth = tree.open.size();
  if (countsSaved && !call.backward) call.saved = 0;
  tree.open.push_back({tree.calls.size()});
  tree.calls.push_back(call);
}

void CallList::close(Tree& tree, Moment position, std::optional<Bytes> rss) {
  const OpenCall closed = std::move(tree.open.back());
  tree.open.pop_back();
  ModuleCall& call = tree.calls[closed.index];
  call.range.last = std::max(position, call.range.first);
  call.rssAfter = rss;
  call.firstKept = keptStorages.size();
  for (const auto& [address, storage] : closed.storages) {
    if (!storage.byCallee) keptStorages.push_back({address, storage.bytes});
    if (!tree.open.empty()) tree.open.back().storages[address] = {storage.bytes, true};
  }
  call.keptCount = keptStorages.size() - call.firstKept;
  if (tree.open.empty()) {
    ended_.push_back({calls_.size(), tree.calls.size(), std::exchange(tree.gpus, 0)});
    calls_.insert(calls_.end(), tree.calls.begin(), tree.calls.end());
    tree.calls.clear();
  } else if (call.saved) {
    *tree.calls[tree.open.back().index].saved += *call.saved;
  }
}

void CallList::moveTo(Tree& tree, const ModuleCall& call) {
  path_.clear();  // innermost first
  for (ModuleId id = call.module; id != kNoModule; id = modules[id].parent) path_.push_back(id);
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

void CallList::endBackwardPasses() {
  for (auto& [thread, tree] : backward_) moveTo(tree, {.range = {tree.lastNodeEnd}});
  backward_.clear();
}

void CallList::moveTo(Field thread, ModuleId module, Moment position, Bytes rss) {
  endBackwardPasses();
  moveTo(forward_[thread], {.module = module, .range = {position}, .rssBefore = rss});
}

void CallList::enter(Field thread, ModuleId module, Moment position, Bytes rss) {
  endBackwardPasses();
  open(forward_[thread], {.module = module, .range = {position}, .rssBefore = rss});
}

void CallList::exit(const Exit& exit, Moment position) {
  Tree& tree = forward_[exit.thread];
  tree.gpus |= exit.gpus;
  // A recording may start inside a call.
  if (!tree.open.empty()) close(tree, position, static_cast<Bytes>(exit.rss));
  if (tree.open.empty()) forward_.erase(exit.thread);
}

void CallList::save(const Saved& saved) {
  Tree& tree = forward_[saved.thread];
  if (tree.open.empty() || !tree.calls[tree.open.back().index].saved) return;
  *tree.calls[tree.open.back().index].saved += static_cast<Bytes>(saved.bytes);
  if (saved.storage != 0)
    tree.open.back().storages.try_emplace(saved.storage, Storage{static_cast<Bytes>(saved.storageBytes)});
}

void CallList::startNode(Field thread, ModuleId module, Moment position) {
  moveTo(backward_[thread], {.module = module, .range = {position}, .backward = true});
}

void CallList::endNode(const NodeEnd& end, Moment position) {
  Tree& tree = backward_[end.thread];
  tree.lastNodeEnd = position;
  if (!tree.open.empty()) tree.gpus |= end.gpus;
}

void CallList::endAll(Moment position) {
  endBackwardPasses();
  for (auto& [thread, tree] : forward_) moveTo(tree, {.range = {position}});
}

void CallList::finish(Moment position) {
  endAll(position);
  // Trees were listed as they ended, and those of several threads overlap. Each stays in one piece.
  std::ranges::stable_sort(ended_, {}, [&](const EndedTree& tree) { return calls_[tree.first].range.first; });
}

std::vector<ModuleCall> CallList::callsOn(Field device) const {
  std::vector<ModuleCall> calls;
  calls.reserve(calls_.size());
  for (const EndedTree& tree : ended_) {
    if (device == kCpu || tree.gpus == 0 || (tree.gpus & gpuBit(device)) != 0)
      std::ranges::copy(std::span(calls_).subspan(tree.first, tree.count), std::back_inserter(calls));
  }
  return calls;
}

}  // namespace tidemark::live
