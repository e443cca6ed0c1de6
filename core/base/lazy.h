#pragma once

#include <mutex>
#include <optional>

namespace tidemark {

/// A value that the first thread to need it computes.
template <class T>
class Lazy {
 public:
  template <class Compute>
  const T& get(Compute compute) const {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_.emplace(compute());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
};

}  // namespace tidemark
