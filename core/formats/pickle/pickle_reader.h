#pragma once

#include "core/formats/io/input.h"
#include "core/formats/pickle/document.h"

namespace tidemark {

struct Pickle {
  Value root;
  /// If the input ended early: the containers that were still open.
  std::vector<Value> unfinished;
  bool cutShort = false;
};

/// Reads plain data in protocols 2 to 5. There is no way to call anything: a pickle that names a class
/// or a function is refused, except that the standard kinds of dict are read as plain ones.
Pickle readPickle(Input& input, Document& document);

}  // namespace tidemark
