#include <QApplication>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSettings>
#include <QTabWidget>
#include <QTemporaryDir>
#include <QTest>

#include "app/gui/main_window.h"
#include "app/gui/preferences.h"
#include "core/formats/open.h"
#include "tests/support/samples.h"

namespace tidemark {

/// Comparing, opening several files, and exporting.
class CompareTest : public QObject {
  Q_OBJECT

  static QString data(const std::string& name) { return test::dataPath("snapshots/" + name).c_str(); }
  static void settle() { QVERIFY(QTest::qWaitFor(LatestJob::allIdle, 60'000)); }

  template <class Widget>
  Widget* find(const char* name) const {
    return window_->findChild<Widget*>(name);
  }

  QString cell(const char* table, int row, int column) const {
    return find<QTableView>(table)->model()->index(row, column).data().toString();
  }

  void open(const QStringList& paths, const QString& tab = {}) {
    window_->openPaths(paths);
    settle();
    window_->workspace().showTab(tab);
    settle();
  }

  void type(const char* name, const QString& text) {
    find<QLineEdit>(name)->setText(text);
    QTest::keyClick(find<QLineEdit>(name), Qt::Key_Return);
    settle();
  }

  QString currentTab() const {
    return find<QTabWidget>("tabs")->tabText(find<QTabWidget>("tabs")->currentIndex());
  }

  QTemporaryDir scratch_;
  std::unique_ptr<MainWindow> window_;

 private Q_SLOTS:
  void initTestCase() {
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, scratch_.path());
    preferences::initialize();
    QVERIFY(!QApplication::windowIcon().isNull());
  }

  void init() {
    window_ = std::make_unique<MainWindow>();
    window_->show();
  }

  void cleanup() { window_.reset(); }

  void comparesStepsOfOneRecording() {
    open({data("leak.pickle.gz")}, "Compare");
    QCOMPARE(find<QLineEdit>("rangeAfter")->placeholderText(), "step 11");
    type("rangeBefore", "step:9");
    QCOMPARE(cell("changes", 0, 0), "metrics.py:14 (update)");
    QCOMPARE(cell("changes", 0, 1), "+8.0 MiB");
    find<QTableView>("changes")->selectRow(0);
    QCOMPARE(std::ranges::count(*window_->session().lit(), 1), 12);
    find<QComboBox>("grouping")->setCurrentText("By category");
    QCOMPARE(cell("changes", 0, 1), "+8.0 MiB");

    type("rangeBefore", "step:99");
    QVERIFY(find<QLabel>("comparison")->text().contains("no step 99"));
    QCOMPARE(find<QTableView>("changes")->model()->rowCount(), 0);
  }

  void comparesTwoFilesInTheOrderGiven() {
    open({data("series/step12_rank0.pickle.gz"), data("series/step4_rank0.pickle.gz")}, "Compare");
    QCOMPARE(cell("changes", 0, 4), "-32.0 MiB");
    window_->session().setFilter(Filter("path:model.py"));
    settle();
    QCOMPARE(cell("changes", 0, 4), "");
  }

  void theBaselinesStacksSelectNothingInTheOpenRecording() {
    open({data("leak.pickle.gz")}, "Compare");
    window_->compareWith({data("libtorch.pickle.gz").toStdString()});
    settle();
    QTest::keyClick(find<QWidget>("changeFlame"), Qt::Key_Down);
    QVERIFY(window_->session().lit());
    find<QComboBox>("side")->setCurrentText("Stacks before");
    QTest::keyClick(find<QWidget>("changeFlame"), Qt::Key_Down);
    QVERIFY(!window_->session().lit());
  }

  void aFolderOpensOnItsOutlier() {
    open({data("ranks")});
    QCOMPARE(currentTab(), "Files");
    QVERIFY(find<QLabel>("fileFindings")->text().contains("Rank 2 is the outlier"));
    QVERIFY(window_->windowTitle().contains("_2.pickle"));
    QVERIFY(cell("files", 4, 6).startsWith("Skipped"));

    find<QTableView>("files")->selectRow(3);
    find<QPushButton>("compareMember")->click();
    settle();
    QCOMPARE(cell("changes", 0, 0), "model.py:18 (forward)");
    QCOMPARE(cell("changes", 0, 1), "+384.0 MiB");
    find<QPushButton>("openMember")->click();
    settle();
    QVERIFY(window_->windowTitle().contains("_3.pickle"));

    open({data("leak.pickle.gz")}, "Files");
    QVERIFY(currentTab() != "Files");
  }

  void exportsWhatIsShown() {
    open({data("leak.pickle.gz")});
    window_->session().setFilter(Filter("path:metrics.py"));
    settle();
    window_->exporter().saveData(scratch_.filePath("part.pickle"), ExportFormat::Pickle);
    settle();
    Progress progress;
    const auto part = test::viewOf(openRecording(scratch_.filePath("part.pickle").toStdString(), progress));
    QCOMPARE(part->levels().peak().level.requested,
             window_->session().view()->levels().peak().level.requested);

    window_->exporter().saveTimeline(scratch_.filePath("timeline.png"));
    settle();
    QCOMPARE(QImage(scratch_.filePath("timeline.png")).size(), find<QWidget>("timeline")->size());

    window_->exporter().saveReport(scratch_.filePath("whole.html"));
    settle();
    window_->session().setRange(Range{100, 200});
    window_->exporter().saveReport(scratch_.filePath("range.html"));
    settle();
    QFile page(scratch_.filePath("range.html"));
    QVERIFY(page.open(QIODevice::ReadOnly));
    QVERIFY(page.readAll().contains("The filter hides"));
    QVERIFY(page.size() < QFileInfo(scratch_.filePath("whole.html")).size());

    window_->exporter().saveReport(scratch_.filePath("absent/page.html"));
    settle();
    QVERIFY(find<QLabel>("problem")->text().startsWith("Cannot write"));
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::CompareTest)
#include "compare_test.moc"
