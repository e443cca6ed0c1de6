#include <QComboBox>
#include <QPushButton>
#include <QScrollBar>
#include <QTableView>

#include <deque>

#include "core/files/open.h"
#include "core/files/output_file.h"
#include "tests/window/window_fixture.h"
#include "widgets/charts/ranks_plot.h"

namespace tidemark {

/// Comparing, opening several files, and exporting.
class CompareTest : public WindowFixture {
  Q_OBJECT

 private Q_SLOTS:
  void init() { showWindow(); }
  void cleanup() { window.reset(); }

  void comparesStepsOfOneRecording() {
    open({data("leak.pickle.gz")}, "Compare");
    QCOMPARE(find<QLineEdit>("rangeAfter")->placeholderText(), "step 11");
    type("rangeBefore", "step:9");
    QCOMPARE(cell("changes", 0, 0), "metrics.py:14 (update)");
    QCOMPARE(cell("changes", 0, 1), "+8.0 MiB");
    find<QTableView>("changes")->selectRow(0);
    QCOMPARE(std::ranges::count(*session().lit(), 1), 12);
    find<QComboBox>("grouping")->setCurrentText("By category");
    QCOMPARE(cell("changes", 0, 1), "+8.0 MiB");

    type("rangeBefore", "step:99");
    QVERIFY(find<QLabel>("comparison")->text().contains("no step 99"));
    QCOMPARE(find<QTableView>("changes")->model()->rowCount(), 0);
  }

  void comparesTwoFilesInTheOrderGiven() {
    open({data("series/step12_rank0.pickle.gz"), data("series/step4_rank0.pickle.gz")}, "Compare");
    QCOMPARE(cell("changes", 0, 2), "-32.0 MiB");
    session().setFilter(Filter("path:model.py"));
    settle();
    QCOMPARE(cell("changes", 0, 2), "");
  }

  void theBaselinesStacksSelectNothingInTheOpenRecording() {
    open({data("leak.pickle.gz")}, "Compare");
    window->compareWith({data("libtorch.pickle.gz").toStdString()});
    settle();
    QTest::keyClick(find<QWidget>("changeFlame"), Qt::Key_Down);
    QVERIFY(session().lit());
    find<QComboBox>("side")->setCurrentText("Stacks before");
    QTest::keyClick(find<QWidget>("changeFlame"), Qt::Key_Down);
    QVERIFY(!session().lit());
  }

  void aFolderOpensOnItsOutlier() {
    open({data("ranks")});
    QCOMPARE(currentTab(), "Files");
    QVERIFY(find<QLabel>("fileFindings")->text().contains("Rank 2 is the outlier"));
    QVERIFY(window->windowTitle().contains("_2.pickle"));
    QVERIFY(cell("files", 4, 6).startsWith("Skipped"));

    find<QTableView>("files")->selectRow(3);
    find<QPushButton>("compareMember")->click();
    settle();
    QCOMPARE(cell("changes", 0, 0), "model.py:18 (forward)");
    QCOMPARE(cell("changes", 0, 1), "+384.0 MiB");
    find<QPushButton>("openMember")->click();
    settle();
    QVERIFY(window->windowTitle().contains("_3.pickle"));

    showTab("Files");
    auto* plot = find<RanksPlot>("ranksPlot");
    const QPolygonF outlier = plot->lineOf(2);
    click(plot, std::ranges::min_element(outlier, {}, &QPointF::y)->toPoint());
    QVERIFY(window->windowTitle().contains("_2.pickle"));

    open({data("leak.pickle.gz")}, "Files");
    QVERIFY(currentTab() != "Files");
  }

  void keepsUpWithManyRanksAndLeavesTheListWhereItIs() {
    constexpr int kRanks = 64;
    QFile source(test::dataPath("recorded/version1.tidemark").c_str());
    QVERIFY(source.open(QIODevice::ReadOnly));
    const std::string bytes = source.readAll().toStdString();
    QVERIFY(QDir(scratch.path()).mkdir("job"));
    std::deque<OutputFile> files;
    const auto append = [&](std::size_t from, std::size_t to) {
      for (OutputFile& file : files) {
        file.write(std::string_view(bytes).substr(from, to - from));
        file.flush();
      }
    };
    for (int rank = 0; rank < kRanks; ++rank)
      files
          .emplace_back(Output{scratch.filePath(QString("job/run.rank%1.tidemark").arg(rank)).toStdString(),
                               Output::Kind::Recording})
          .commit();
    append(0, bytes.size() / 2);
    open({scratch.filePath("job")});
    QVERIFY(QTest::qWaitFor([&] { return session().view() != nullptr; }, 60'000));
    auto* table = find<QTableView>("files");
    table->selectRow(50);
    const int scrolled = table->verticalScrollBar()->value();
    const auto peakOfLast = [&] { return cell("files", kRanks - 1, 3); };
    const QString early = peakOfLast();

    append(bytes.size() / 2, bytes.size() * 9 / 10);
    QVERIFY(QTest::qWaitFor([&] { return peakOfLast() != early; }, 60'000));
    QVERIFY(scrolled > 0);
    QCOMPARE(table->verticalScrollBar()->value(), scrolled);
    QCOMPARE(table->currentIndex().row(), 50);
    append(bytes.size() * 9 / 10, bytes.size());
    files.clear();
    QVERIFY(QTest::qWaitFor([&] { return peakOfLast() == "14.2 MiB"; }, 60'000));
  }

  void exportsWhatIsShown() {
    open({data("leak.pickle.gz")});
    session().setFilter(Filter("path:metrics.py"));
    settle();
    window->exporter().saveData(scratch.filePath("part.pickle"), ExportFormat::Pickle);
    settle();
    Progress progress;
    const auto part = test::viewOf(openRecording(scratch.filePath("part.pickle").toStdString(), progress));
    QCOMPARE(part->levels().peak().level.requested, session().view()->levels().peak().level.requested);

    window->exporter().saveTimeline(scratch.filePath("timeline.png"));
    settle();
    QCOMPARE(QImage(scratch.filePath("timeline.png")).size(), find<QWidget>("timeline")->size());

    window->exporter().saveReport(scratch.filePath("whole.html"));
    settle();
    session().setRange(Range{100, 200});
    window->exporter().saveReport(scratch.filePath("range.html"));
    settle();
    QFile page(scratch.filePath("range.html"));
    QVERIFY(page.open(QIODevice::ReadOnly));
    QVERIFY(page.readAll().contains("The filter hides"));
    QVERIFY(page.size() < QFileInfo(scratch.filePath("whole.html")).size());

    window->exporter().saveReport(scratch.filePath("absent/page.html"));
    settle();
    QVERIFY(find<QLabel>("problem")->text().startsWith("Cannot write"));
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::CompareTest)
#include "compare_test.moc"
