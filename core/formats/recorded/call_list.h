#pragma once

#include <map>
#include <vector>

#include "core/base/hash_map.h"
#include "core/model/modules.h"
#include "core/wire/records.h"

namespace tidemark::live {

/// Builds module calls from entries, exits, saved tensors and autograd nodes. Positions count events.
class CallList {
 public:
  std::vector<tidemark::Module> modules{1};
  bool countsSaved = false;
  std::vector<KeptStorage> keptStorages;

  void enter(Field thread, ModuleId module, Moment position, Bytes rss);
  void exit(const Exit& exit, Moment position);
  void save(const Saved& saved);
  /// For calls that are told from stacks: leaves and enters until `module` is the innermost.
  void moveTo(Field thread, ModuleId module, Moment position, Bytes rss);

  void startNode(Field thread, ModuleId module, Moment position);
  void endNode(const NodeEnd& end, Moment position);

  /// Ends what is still open at `position`.
  void endAll(Moment position);
  void finish(Moment position);
  /// Without those that worked only on other GPUs, as the replicas of DataParallel do.
  std::vector<ModuleCall> callsOn(Field device) const;

 private:
  struct Storage {
    Bytes bytes = 0;
    bool byCallee = false;
  };
  struct OpenCall {
    std::size_t index = 0;
    HashMap<Field, Storage> storages;
  };
  /// A thread's outermost call and those within it, which are listed together once it ends.
  struct Tree {
    std::vector<ModuleCall> calls;
    std::vector<OpenCall> open;
    Field gpus = 0;
    Moment lastNodeEnd = 0;
  };
  /// A part of `calls_`.
  struct EndedTree {
    std::size_t first = 0;
    std::size_t count = 0;
    Field gpus = 0;
  };

  void open(Tree& tree, ModuleCall call);
  void close(Tree& tree, Moment position, std::optional<Bytes> rss);
  void moveTo(Tree& tree, const ModuleCall& call);
  void endBackwardPasses();

  /// By thread.
  std::map<Field, Tree> forward_;
  std::map<Field, Tree> backward_;
  std::vector<ModuleId> path_;
  std::vector<ModuleCall> calls_;
  std::vector<EndedTree> ended_;
};

}  // namespace tidemark::live
