#include "widgets/common/latest_job.h"

#include <QCoreApplication>
#include <QFutureWatcher>
#include <QPointer>
#include <QPromise>

#include <future>

#include "core/base/cancellation.h"

namespace tidemark {
namespace {

int runningJobs = 0;  // touched on the window's thread only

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
  QPromise<void> ending;
  ending.start();
  const QFuture<void> ended = ending.future();
  // A thread of its own, so that a job that waits on a pipe holds up no other.
  const std::shared_future<Result> outcome = std::async(
      std::launch::async,
      [task = std::exchange(waiting_, nullptr), progress = latest_, ending = std::move(ending)]() mutable {
        const CancellationScope scope(progress.get());
        Result result;
        try {
          result.deliver = task();
        } catch (const std::exception& failure) {
          result.error = QString::fromUtf8(failure.what());
        }
        task = nullptr;  // it may be the last owner of a recording, which takes long to free
        ending.finish();
        return result;
      });
  // The watcher outlives this object if need be, so that the job is always counted out.
  auto* watcher = new QFutureWatcher<void>(qApp);
  connect(watcher, &QFutureWatcherBase::finished, qApp,
          [watcher, outcome, self = QPointer(this), progress = latest_] {
            watcher->deleteLater();
            if (const Result& result = outcome.get(); self) self->finish(progress, result);
            --runningJobs;
          });
  watcher->setFuture(ended);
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
