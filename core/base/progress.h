#pragma once

#include <atomic>
#include <exception>

namespace tidemark {

struct Cancelled : std::exception {};

/// Shared by a long job and whoever waits for it.
class Progress {
 public:
  void cancel() { cancelled_ = true; }
  bool cancelled() const { return cancelled_; }
  double fraction() const { return fraction_; }

  /// Throws Cancelled once the job is no longer wanted.
  void report(double fraction) {
    fraction_ = fraction;
    if (cancelled_) throw Cancelled();
  }

 private:
  std::atomic<bool> cancelled_ = false;
  std::atomic<double> fraction_ = 0;
};

}  // namespace tidemark
