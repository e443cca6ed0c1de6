#include <QComboBox>
#include <QPushButton>
#include <QSignalSpy>
#include <QTableView>
#include <QTemporaryDir>
#include <QTest>

#include "core/files/open.h"
#include "tests/support/samples.h"
#include "widgets/charts/statistics_plot.h"
#include "widgets/tabs/statistics_panel.h"

namespace tidemark {
namespace {

/// A panel on a session of its own.
struct Opened {
  Session session;
  StatisticsPanel panel{session};

  bool open(const std::filesystem::path& path) {
    panel.resize(1000, 500);
    panel.show();
    QSignalSpy opened(&session, &Session::opened);
    session.open([path](Progress& progress) { return openRecording(path, progress); });
    return opened.wait() && QTest::qWaitFor(LatestJob::allIdle);
  }

  QTableView* table() const { return panel.findChild<QTableView*>("statistics"); }

  QString cell(int row, const QString& title) const {
    const QAbstractItemModel* model = table()->model();
    for (int column = 0; column < model->columnCount(); ++column) {
      if (model->headerData(column, Qt::Horizontal) == title)
        return model->index(row, column).data().toString();
    }
    return "no such column";
  }
};

}  // namespace

class StatisticsTest : public QObject {
  Q_OBJECT

 private Q_SLOTS:
  void showsThePeaksOfALog() {
    Opened window;
    QVERIFY(window.open(test::dataPath("formats/trainer.log")));
    QCOMPARE(window.table()->model()->rowCount(), 4);
    QCOMPARE(window.cell(0, "Phase"), "setup");
    QCOMPARE(window.cell(3, "Step"), "2");
    QCOMPARE(window.cell(3, "Peak allocated"), "1.56 GiB");
    QVERIFY(!window.panel.findChild<QPushButton*>("endSnapshot")->isVisible());

    auto* plot = window.panel.findChild<StatisticsPlot*>();
    QTest::mouseClick(plot, Qt::LeftButton, {}, {plot->width() - 20, plot->height() / 2});
    QCOMPARE(window.table()->currentIndex().row(), 3);

    QVERIFY(window.open(test::dataPath("snapshots/steady.pickle.gz")));
    QVERIFY(!window.table());
  }

  void plotsAnyCounter() {
    Opened window;
    QVERIFY(window.open(test::dataPath("formats/memory_stats.pickle")));
    QCOMPARE(window.cell(0, "RSS"), "1.06 GiB");
    QCOMPARE(window.cell(0, "Saved for backward"), "226.1 MiB");
    QVERIFY(window.cell(0, "Change").startsWith('+'));
    auto* plot = window.panel.findChild<StatisticsPlot*>();
    const QImage before = plot->grab().toImage();
    auto* counters = window.panel.findChild<QComboBox*>("counter");
    QTest::keyClick(counters, Qt::Key_End);
    QCOMPARE(window.cell(0, counters->currentText()).toInt() > 0, true);
    QVERIFY(plot->grab().toImage() != before);
  }

  void linksToTheSnapshotsBesideIt() {
    const QTemporaryDir folder;
    const QString snapshot = folder.filePath("cuda_alloc_0.training_step.0.1.end.pickle");
    std::filesystem::copy(test::dataPath("snapshots/state_only.pickle"), snapshot.toStdString());
    std::filesystem::copy(test::dataPath("formats/memory_stats.pickle"), folder.path().toStdString());
    Opened window;
    QVERIFY(window.open(folder.filePath("memory_stats.pickle").toStdString()));
    auto* atEnd = window.panel.findChild<QPushButton*>("endSnapshot");
    QVERIFY(atEnd->isVisible() && !atEnd->isEnabled());
    QTest::keyClick(window.table(), Qt::Key_Down);
    QVERIFY(!window.panel.findChild<QPushButton*>("startSnapshot")->isEnabled());
    const QSignalSpy requested(&window.panel, &StatisticsPanel::snapshotRequested);
    QTest::mouseClick(atEnd, Qt::LeftButton);
    QCOMPARE(requested.size(), 1);
    QCOMPARE(requested[0][0].toString(), snapshot);
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::StatisticsTest)
#include "statistics_test.moc"
