#include "widgets/common/latest_job.h"

#include <QCoreApplication>
#include <QFutureWatcher>
#include <QPointer>
#include <QThreadPool>
#include <QtConcurrentRun>

#include <mutex>

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

int runningJobs = 0;  // touched on the window's thread only

/// Held by whoever hands work or a result over. Qt's own locks would do, but ThreadSanitizer cannot see
/// those.
std::mutex handOver;

void awaitHandOver() {
  const std::scoped_lock lock(handOver);
}

}  // namespace

LatestJob::~LatestJob() {
  cancel();
}

bool LatestJob::allIdle() {
  return runningJobs == 0;
}

void LatestJob::cancel() {
  if (latest_) latest_->cancel();
  latest_.reset();
  waiting_ = nullptr;
}

void LatestJob::enqueue(Task task, std::shared_ptr<Progress> progress) {
  cancel();
  waiting_ = std::move(task);
  latest_ = std::move(progress);
  if (!running_) runWaiting();
}

void LatestJob::runWaiting() {
  running_ = true;
  ++runningJobs;
  // A job that waits on a pipe must not hold up the others.
  QThreadPool* pool = QThreadPool::globalInstance();
  pool->setMaxThreadCount(std::max(pool->maxThreadCount(), runningJobs));
  const auto work = [task = std::exchange(waiting_, nullptr), progress = latest_] {
    awaitHandOver();
    const CancellationScope scope(progress.get());
    Result result;
    try {
      result.deliver = task();
    } catch (const std::exception& failure) {
      result.error = QString::fromUtf8(failure.what());
    }
    awaitHandOver();
    return result;
  };
  const std::scoped_lock starting(handOver);
  // The watcher outlives this object if need be, so that the job is always counted out.
  auto* watcher = new QFutureWatcher<Result>(qApp);
  connect(watcher, &QFutureWatcherBase::finished, qApp, [watcher, self = QPointer(this), progress = latest_] {
    awaitHandOver();
    watcher->deleteLater();
    if (self) self->finish(progress, watcher->future().takeResult());
    --runningJobs;
  });
  watcher->setFuture(QtConcurrent::run(work));
}

void LatestJob::finish(const std::shared_ptr<Progress>& progress, const Result& result) {
  running_ = false;
  if (waiting_) runWaiting();
  if (progress != latest_) return;
  latest_.reset();
  if (result.deliver) {
    result.deliver();
  } else {
    Q_EMIT failed(result.error);
  }
}

}  // namespace tidemark
