#include "core/formats/recorded/detail_tables.h"

#include "core/formats/recorded/require.h"

namespace tidemark::live {

std::optional<Category> categoryOf(Field purpose) {
  switch (purpose) {
    case Parameter: return Category::Parameters;
    case Gradient: return Category::Gradients;
    case OptimizerState: return Category::OptimizerState;
    default: return std::nullopt;
  }
}

void DetailTables::define(const Record& record) {
  switch (record.kind) {
    case Kind::Shape: {
      const auto [type, sizes] = record.texts();
      return tables.shapes.push_back({tables.stacks.intern(type), tables.stacks.intern(sizes)});
    }
    case Kind::Origin: return describeOrigin(record.as<Origin>(), record.text);
    case Kind::Holder: return defineHolder(record.as<Holder>().parent, record.text);
    default:
      tables.holders[holderOf(record.as<HolderSize>().holder)].objects =
          std::max<Field>(record.as<HolderSize>().objects, 1);
  }
}

void DetailTables::defineHolder(Field parent, std::string_view step) {
  holderDepths_.push_back(holderDepths_[holderOf(parent)] + 1);
  limits::check(holderDepths_.back(), limits::kNesting, "steps in a holder's path");
  tables.holders.push_back({.parent = HolderId(parent),
                            .step = tables.stacks.intern(step),
                            .isInPython = step != kNoPythonHolder});
}

void DetailTables::describeOrigin(const Origin& origin, std::string_view text) {
  constexpr std::array kFacts{&tidemark::Origin::operatorName, &tidemark::Origin::savedBy,
                              &tidemark::Origin::gradientOf};
  if (origin.id == 0 || origin.fact >= kFacts.size()) return;
  const OriginId id = originOf(origin.id).id;
  tables.origins[id].*kFacts[origin.fact] = tables.stacks.intern(text);
}

DetailTables::KnownOrigin& DetailTables::originOf(Field id) {
  const auto [known, added] = origins_.try_emplace(id, KnownOrigin{OriginId(tables.origins.size())});
  if (added) tables.origins.emplace_back();
  return known->second;
}

ShapeId DetailTables::shapeOf(Field id) const {
  require(id < tables.shapes.size());
  return ShapeId(id);
}

HolderId DetailTables::holderOf(Field id) const {
  require(id < tables.holders.size());
  return HolderId(id);
}

ContextId DetailTables::contextOf(Context context, const Identity& identity) {
  KnownOrigin& origin = originOf(identity.origin);
  context.origin = origin.id;
  context.shape = shapeOf(identity.shape);
  if (tables.contexts[origin.lastContext] != context) origin.lastContext = tables.intern(context);
  return origin.lastContext;
}

Sighting DetailTables::sightingOf(const Held& held) const {
  return {.holder = holderOf(held.holder),
          .shape = shapeOf(held.shape),
          .tensorBytes = bytesOf(held.tensorBytes)};
}

}  // namespace tidemark::live
