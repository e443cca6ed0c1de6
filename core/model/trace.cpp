#include "core/model/trace.h"

#include "core/model/limits.h"

namespace tidemark {

ContextId Tables::find(const Context& context) {
  const auto [entry, added] = contextIds_.try_emplace(
      {context.stream, context.pool, context.metadata, context.compileContext, context.forwardFrames},
      contexts.size());
  if (added) {
    limits::check(contexts.size(), limits::kObjects, "distinct metadata values");
    contexts.push_back(context);
  }
  return entry->second;
}

}  // namespace tidemark
