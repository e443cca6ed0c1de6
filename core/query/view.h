#pragma once

#include "core/index/subset.h"
#include "core/query/filter.h"
#include "core/query/source.h"

namespace tidemark {

/// A source under a filter. Every table, tree and picture is computed from one, so they agree.
class View : public Subset {
 public:
  View(std::shared_ptr<const Source> source, Filter filter)
      : Subset(*source, filter.apply(*source)),
        sharedSource(std::move(source)),
        source(*sharedSource),
        filter(std::move(filter)) {}

  const std::shared_ptr<const Source> sharedSource;
  const Source& source;
  const Filter filter;
};

}  // namespace tidemark
