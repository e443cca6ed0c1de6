#pragma once

#include <QObject>

#include <functional>
#include <memory>

#include "core/base/progress.h"

namespace tidemark {

/// Runs work off the window's thread. Only the latest request counts: one that is overtaken is cancelled
/// and its result dropped, and requests made while it winds down collapse into one.
class LatestJob : public QObject {
  Q_OBJECT

 public:
  using QObject::QObject;
  ~LatestJob() override;

  /// `work()` runs in the background and must own what it uses; `done(result)` runs on this thread.
  template <class Work, class Done>
  void start(Work work, Done done, std::shared_ptr<Progress> progress = std::make_shared<Progress>()) {
    enqueue(
        [work = std::move(work), done = std::move(done)]() -> std::function<void()> {
          auto result = std::make_shared<decltype(work())>(work());
          return [done, result] { done(std::move(*result)); };
        },
        std::move(progress));
  }

  void cancel();
  /// Null when there is nothing to wait for.
  const Progress* progress() const { return latest_.get(); }

  /// Whether no job in the program is running or waiting.
  static bool allIdle();

 Q_SIGNALS:
  void failed(const QString& message);

 private:
  /// Returns what to do with its result.
  using Task = std::function<std::function<void()>()>;
  struct Result {
    /// Empty if the task failed.
    std::function<void()> deliver;
    QString error;
  };

  void enqueue(Task task, std::shared_ptr<Progress> progress);
  void runWaiting();
  void finish(const std::shared_ptr<Progress>& progress, const Result& result);

  Task waiting_;
  std::shared_ptr<Progress> latest_;
  bool running_ = false;
};

}  // namespace tidemark
