#include "app/gui/exporter.h"

#include <QBuffer>
#include <QFileDialog>
#include <QMenu>

#include "core/files/output_file.h"
#include "core/output/html/html_report.h"
#include "widgets/common/qt_text.h"

namespace tidemark {

Exporter::Exporter(Session& session, QWidget* window) : session_(session), window_(window) {
  connect(&job_, &LatestJob::failed, &session, &Session::failed);
  addAction("&Export report…", "html", [this](const QString& path) { saveReport(path); });
  addAction("Report with &source lines…", "html", [this](const QString& path) {
    const QString root = QFileDialog::getExistingDirectory(window_, "Quote source from under this folder");
    if (!root.isEmpty()) saveReport(path, root);
  });
  addAction("&Timeline as PNG…", "png", [this](const QString& path) { saveTimeline(path); });
  addAction("Allocations as &CSV…", "csv",
            [this](const QString& path) { saveData(path, ExportFormat::Csv); });
  addAction("Trace for &Perfetto…", "json",
            [this](const QString& path) { saveData(path, ExportFormat::Perfetto); });
  addAction("S&napshot pickle…", "pickle",
            [this](const QString& path) { saveData(path, ExportFormat::Pickle); });
  reportAction()->setShortcut(QKeySequence("Ctrl+E"));
}

void Exporter::addAction(const QString& title, const QString& suffix,
                         const std::function<void(const QString&)>& save) {
  auto* action = new QAction(title, this);
  action->setEnabled(false);
  connect(&session_, &Session::opened, action, [action] { action->setEnabled(true); });
  connect(action, &QAction::triggered, this, [this, action, suffix, save] {
    if (progress()) {
      Q_EMIT session_.failed("Another export is still being written.");
      return;
    }
    QFileDialog dialog(window_, action->iconText(), {}, "*." + suffix);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(suffix);
    dialog.selectFile(qt(origin_.title()).section('.', 0, 0) + "_memory." + suffix);
    if (dialog.exec() == QDialog::Accepted) save(dialog.selectedFiles().front());
  });
  actions_ << action;
}

void Exporter::addActionsTo(QMenu& menu) {
  menu.addAction(reportAction());
  menu.addMenu("E&xport")->addActions(actions_.mid(1));
}

void Exporter::setOrigin(Location origin, std::shared_ptr<const Overview> overview, std::size_t member) {
  origin_ = std::move(origin);
  overview_ = std::move(overview);
  member_ = member;
}

void Exporter::write(const QString& path, Write write) {
  const auto progress = std::make_shared<Progress>();
  job_.start(
      [write = std::move(write), output = QFile::encodeName(path).toStdString(), progress] {
        write(output, *progress);
        return true;
      },
      [](bool) {}, progress);
  Q_EMIT started("Writing " + QFileInfo(path).fileName() + "…");
}

void Exporter::saveReport(const QString& path, const QString& sourceRoot) {
  const ReportOptions options{.title = origin_.title(),
                              .sourceRoot = QFile::encodeName(sourceRoot).toStdString(),
                              .overview = overview_,
                              .member = member_};
  const std::optional<Range> range = session_.range();
  write(path, [view = session_.view(), range, options](const auto& output, Progress& progress) {
    const Source& source = view->source;
    std::vector<Excerpt> excerpts{{view, range.value_or(source.device.wholeRange())}};
    // A range is one device's.
    for (const auto& other :
         range ? Views() : chosenViews(source.recording, {{}, view->filter, source.hints})) {
      if (&other->source.device != &source.device) excerpts.push_back(excerptOf(other));
    }
    writeReport(excerpts, output, options, progress);
  });
}

void Exporter::saveData(const QString& path, ExportFormat format) {
  write(path, [view = session_.view(), format](const auto& output, Progress& progress) {
    exportViews(chosenViews(view->source.recording, {{}, view->filter, view->source.hints}), format, output,
                progress);
  });
}

void Exporter::saveTimeline(const QString& path) {
  write(path, [image = window_->findChild<QWidget*>("timeline")->grab().toImage(),
               source = session_.source().recording->provenance](const auto& output, Progress&) {
    QBuffer png;
    image.save(&png, "PNG");
    OutputFile file({.path = output, .source = source});
    file.write({png.data().constData(), static_cast<std::size_t>(png.size())});
    file.commit();
  });
}

}  // namespace tidemark
