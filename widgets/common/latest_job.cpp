#include "widgets/common/latest_job.h"

#include <QCoreApplication>
#include <QPointer>
#include <QThreadPool>

#include <mutex>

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
  const std::scoped_lock starting(handOver);
  pool->start([self = QPointer(this), task = std::exchange(waiting_, nullptr), progress = latest_] {
    awaitHandOver();
    std::function<void()> deliver;
    QString error;
    try {
      deliver = task();
    } catch (const std::exception& failure) {
      error = QString::fromUtf8(failure.what());
    }
    const std::scoped_lock ending(handOver);
    QMetaObject::invokeMethod(qApp, [=] {
      awaitHandOver();
      if (self) self->finish(progress, deliver, error);
      --runningJobs;
    });
  });
}

void LatestJob::finish(const std::shared_ptr<Progress>& progress, const std::function<void()>& deliver,
                       const QString& error) {
  running_ = false;
  if (waiting_) runWaiting();
  if (progress != latest_) return;
  latest_.reset();
  if (deliver) {
    deliver();
  } else {
    Q_EMIT failed(error);
  }
}

}  // namespace tidemark
