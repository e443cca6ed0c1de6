#pragma once

#include "core/base/hash_map.h"
#include "core/model/trace.h"
#include "core/wire/records.h"

namespace tidemark::live {

std::optional<Category> categoryOf(Field purpose);

/// Holds a trace's tables. It fills those of shapes, origins and holders, and turns a file's ids into theirs.
/// Throws InputError.
class DetailTables {
 public:
  Tables tables;

  /// Takes a Shape, an Origin, a Holder or a HolderSize.
  void define(const Record& record);
  /// Adds the identity to the context, and interns that.
  ContextId contextOf(Context context, const Identity& identity);
  /// Its moment is left to the builder.
  Sighting sightingOf(const Held& held) const;

 private:
  struct KnownOrigin {
    OriginId id;
    /// Most of an origin's blocks have the same one.
    ContextId lastContext = 0;
  };

  void defineHolder(Field parent, std::string_view step);
  void describeOrigin(const Origin& origin, std::string_view text);
  KnownOrigin& originOf(Field id);
  ShapeId shapeOf(Field id) const;
  HolderId holderOf(Field id) const;

  HashMap<Field, KnownOrigin> origins_{{0, {kNoOrigin}}};
  std::vector<std::uint32_t> holderDepths_{0};
};

}  // namespace tidemark::live
