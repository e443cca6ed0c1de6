#include "core/agent/holders/search.h"

#include "core/agent/loader/hook.h"

namespace tidemark::agent {
namespace {

/// Other ranks wait meanwhile.
constexpr std::chrono::milliseconds kLongestSearch(1000);

template <class Typed>
void write(const Typed& typed, std::string_view text = {}) {
  withRecorder([&](Recorder& recorder) { recorder.ring.write(typed, text); });
}

void note(std::string_view text) {
  withRecorder([&](Recorder& recorder) { recorder.note(text); });
}

}  // namespace

void HolderSearch::run(const TorchClasses& torch, bool atExit,
                       const std::function<bool(std::size_t)>& goesFar) {
  // Naming a step may make an object, which up to Python 3.11 could start a collection.
  const bool collects = python().disableCollector();
  const Finally restore{[&] {
    if (collects) python().enableCollector();
  }};
  withRecorder([](Recorder& recorder) { recorder.ring.setSearching(true); });
  const Finally ended{[] { withRecorder([](Recorder& recorder) { recorder.ring.setSearching(false); }); }};
  Walk walk(torch, Walk::Clock::now() + kLongestSearch);
  if (const std::uintptr_t known = 1; walk.reader.memory.word(numberOf(&known)) != known)
    return note(
        "This system does not let a process read itself with process_vm_readv, so holders are missing.");

  write(live::Search{live::Search::Starts});
  Roots roots(walk, ownGlobals_, atExit);
  roots.followNear();
  live::Search end{walk.isCutShort() ? live::Search::CutShort : live::Search::Near};
  if (!walk.isCutShort() && goesFar(walk.tensorBlocks)) {
    roots.followFar();
    if (!walk.isCutShort())
      end = {live::Search::Whole, torch.readsTensors ? paths_.root(std::string(live::kNoPythonHolder)) : 0};
  }
  end.atExit = atExit;
  walk.findArenas();
  if (walk.isCutShort())
    note(
        "The program has so many objects that a search for holders was cut short, so some holders are "
        "missing.");

  for (const PythonFrame& frame : roots.frames()) codeNames_.learn(frame.code());
  codeNames_.offer(walk.codes);
  const std::vector<live::Field> holders = paths_.name(walk, codeNames_);
  for (std::size_t i = 0; i < holders.size(); ++i) {
    walk.finds[i].held.holder = holders[i];
    write(walk.finds[i].held);
  }
  write(end);
  for (PyObject* module : walk.modules) nameTensorsOf(torch, Object::borrowed(module));
  for (PyObject* optimizer : walk.optimizers) nameOptimizerState(torch, Object::borrowed(optimizer));
  codeNames_.offer({});
}

void HolderSearch::nameOptimizerState(const TorchClasses& torch, const Object& optimizer) {
  const auto storageOf = [&](const Object& object) {
    const std::optional<Tensor> tensor = torch.localTensorOf(object);
    return tensor ? TorchApi::storageOf(*tensor) : Storage();
  };
  for (const auto& [parameter, state] : optimizer.field("state").items()) {
    const Storage owner = storageOf(parameter);
    for (const auto& [key, value] : state.items()) {
      const Storage storage = storageOf(value);
      if (!storage.isRecorded()) continue;
      write(live::OwnedBy{storage.device.code(), storage.data, live::OptimizerState, owner.device.code(),
                          owner.data},
            codeNames_.has(key, optimizer) ? key.text() : "state");
    }
  }
}

}  // namespace tidemark::agent
