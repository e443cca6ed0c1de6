#include "core/model/trace.h"

#include "core/model/limits.h"

namespace tidemark {

std::size_t Tables::Hash::operator()(const Context& context) const {
  return boost::hash_value(std::tie(context.stream, context.pool, context.metadata, context.compileContext,
                                    context.forwardFrames, context.shapes, context.module, context.category,
                                    context.origin, context.shape));
}

ContextId Tables::find(const Context& context) {
  const auto [entry, added] = contextIds_.try_emplace(context, contexts.size());
  if (added) {
    limits::check(contexts.size(), limits::kObjects, "distinct metadata values");
    contexts.push_back(context);
  }
  return entry->second;
}

}  // namespace tidemark
