#pragma once

#include <map>
#include <vector>

#include "core/agent/records.h"
#include "core/base/hash_map.h"
#include "core/model/modules.h"

namespace tidemark::live {

/// Builds module calls from entries, exits, saved tensors and autograd nodes. Positions count events.
class CallList {
 public:
  explicit CallList(const std::vector<tidemark::Module>& modules) : modules_(modules) {}

  bool countsSaved = false;

  void enter(Field thread, ModuleId module, Moment position, Bytes rss);
  void exit(Field thread, Moment position, std::optional<Bytes> rss);
  void save(const Saved& saved);
  /// For calls that are told from stacks: leaves and enters until `module` is the innermost.
  void moveTo(Field thread, ModuleId module, Moment position, Bytes rss);

  void startNode(ModuleId module, Moment position);
  void endNode(Moment position) { lastNodeEnd_ = position; }

  /// Ends what is still open at `position`.
  std::vector<ModuleCall> finish(Moment position);

 private:
  struct KeptStorage {
    Bytes bytes = 0;
    bool byCallee = false;
  };
  struct OpenCall {
    std::size_t index = 0;
    HashMap<Field, KeptStorage> storages;
  };
  /// An outermost call and those within it, which are listed together once it ends.
  struct Tree {
    std::vector<ModuleCall> calls;
    std::vector<OpenCall> open;
  };

  void open(Tree& tree, ModuleCall call);
  void close(Tree& tree, Moment position, std::optional<Bytes> rss);
  void moveTo(Tree& tree, const ModuleCall& call);

  const std::vector<tidemark::Module>& modules_;
  std::map<Field, Tree> forward_;
  Tree backward_;
  Moment lastNodeEnd_ = 0;
  std::vector<ModuleId> path_;
  std::vector<ModuleCall> ended_;
};

}  // namespace tidemark::live
