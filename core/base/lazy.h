#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace tidemark {

/// A value that the first thread to need it computes.
template <class T>
class Lazy {
 public:
  template <class Compute>
  const T& get(Compute compute) const {
    if (const T* value = ready_.load(std::memory_order_acquire)) return *value;
    const std::scoped_lock lock(mutex_);
    if (!value_) ready_ = &value_.emplace(compute());
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<T> value_;
  /// Spares the lock, since analyses ask for a value once for each block.
  mutable std::atomic<const T*> ready_ = nullptr;
};

}  // namespace tidemark
