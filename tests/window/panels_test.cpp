#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QSpinBox>
#include <QTextBlock>
#include <QTextBrowser>

#include "core/analysis/stacks/block_order.h"
#include "tests/window/window_fixture.h"
#include "widgets/charts/address_map.h"
#include "widgets/charts/flame_graph.h"
#include "widgets/details/source_files.h"

namespace tidemark {

/// The tabs beneath the timeline, and Details.
class PanelsTest : public WindowFixture {
  Q_OBJECT

  QString facts() const { return find<QTextEdit>("facts")->toPlainText(); }

  /// What the current tab says in place of its view.
  QString lack() const {
    const auto* label =
        find<QTabWidget>("tabs")->currentWidget()->findChild<QLabel*>("lack", Qt::FindDirectChildrenOnly);
    return label->isVisible() ? label->text() : QString();
  }

 private Q_SLOTS:
  void init() { showWindow(); }
  void cleanup() { window.reset(); }

  void aFindingLeadsToItsLeak() {
    open({data("leak.pickle.gz")});
    QVERIFY(find<QTextBrowser>("findings")
                ->toPlainText()
                .simplified()
                .startsWith("+4.0 MiB every step metrics.py:14 (update) keeps 4.0 MiB more every step"));
    QVERIFY(facts().contains("metrics.py:14 (update)") && !session().lit());
    followLink(1);
    QCOMPARE(currentTab(), "Leaks");
    QCOMPARE(model("leaks")->rowCount(), 1);
    QCOMPARE(cell("leaks", 0, 3), "4.0 MiB");
    QCOMPARE(find<QTableView>("leaks")->currentIndex().row(), 0);
    QCOMPARE(litBlocks(), 12);
  }

  void neverFreedHidesSmallBlocksAndObeysTheRange() {
    open({data("leak.pickle.gz")}, "Leaks");
    QCOMPARE(cell("neverFreed", 0, 0), "train.py:18 (step)");
    session().setRange(Range{0, session().cursor()});
    settle();
    const int large = model("neverFreed")->rowCount();
    click("includeSmall");
    QVERIFY(model("neverFreed")->rowCount() > large);
    session().setRange(
        Range{session().source().steps().list[6].first, session().source().device.lastMoment()});
    type("filter", "metrics.py:14");
    QCOMPARE(cell("neverFreed", 0, 1), "24.0 MiB");
  }

  void treesAgreeAndLightTheirBlocks() {
    open({data("leak.pickle.gz")}, "Stacks");
    const QAbstractItemModelTester tester(model("stacks"));
    press("shape", Qt::Key_Down);
    QCOMPARE(cell("stacks", 1, 0), "train.py:18 (step)");
    QCOMPARE(cell("stacks", 1, 1), "160.3 MiB");
    clickRow("stacks", 1);
    QCOMPARE(litBlocks(), 102);
    click("myCode");
    QVERIFY(model("stacks")->match(model("stacks")->index(0, 0), Qt::DisplayRole, "adam.py:", -1).size() ==
            2);
  }

  void aTreeStaysOpenWhenTheCursorMoves() {
    open({data("leak.pickle.gz")});
    clickRow("sites", 1);
    press("sites", Qt::Key_Right);
    press("timeline", Qt::Key_End);
    const auto* tree = find<QTreeView>("sites");
    QCOMPARE(tree->currentIndex().data().toString(), "train.py:18 (step)");
    QVERIFY(tree->isExpanded(tree->currentIndex()));
  }

  void theFlameGraphSelectsAndZooms() {
    open({data("leak.pickle.gz")}, "Stacks");
    press("shape", Qt::Key_End);
    auto* flame = find<FlameGraph>("flame");
    const QRectF box = flame->boxOf(1);
    QVERIFY(box.width() < flame->width());
    click(flame, box.center().toPoint());
    QVERIFY(litBlocks() > 0);
    press("flame", Qt::Key_Return);
    QCOMPARE(flame->boxOf(1).width(), flame->width());
    press("flame", Qt::Key_Escape);
    QCOMPARE(flame->boxOf(1), box);
  }

  void aStepIsARangeAndAFilter() {
    open({data("steady.pickle.gz")}, "Steps");
    QCOMPARE(model("steps")->rowCount(), 6);
    clickRow("steps", 2);
    QVERIFY(session().range() == session().source().steps().list[2]);
    click("filterToStep");
    QCOMPARE(session().view()->filter.text(), "step:2");
  }

  void allocationsSortAndFillDetails() {
    open({data("leak.pickle.gz")}, "Allocations");
    QCOMPARE(model("allocations")->rowCount(), 292);
    click("wholeRecording");
    QCOMPARE(model("allocations")->rowCount(), std::ssize(session().source().device.blocks));
    QHeaderView* header = find<QTableView>("allocations")->horizontalHeader();
    click(header->viewport(), {header->sectionViewportPosition(static_cast<int>(BlockKey::Born)) + 20, 5});
    clickRow("allocations", 0);
    QCOMPARE(session().selection().block, 0);
    QVERIFY(facts().contains("parameters") && facts().contains("never"));
    press("allocations", Qt::Key_C, Qt::ControlModifier);
    QVERIFY(QApplication::clipboard()->text().startsWith("train.py:8 (__init__)\t"));
    click("copyDetails");
    QVERIFY(QApplication::clipboard()->text().contains("at /home/ml/lab/train.py:8 in __init__"));
  }

  void showsSourceFromAnotherMachineOnceItIsLocated() {
    QFile file(scratch.filePath("metrics.py"));
    QVERIFY(file.open(QIODevice::WriteOnly));
    file.write(QByteArray(13, '\n') + "    history.append(x)\n");
    file.close();
    rememberSourceFile("/home/ml/lab/train.py", scratch.filePath("train.py"));
    open({data("leak.pickle.gz")}, "Leaks");
    QCOMPARE(cell("leaks", 0, 7), "history.append(x)");
    clickRow("leaks", 0);
    QCOMPARE(find<QPlainTextEdit>("source")->textCursor().block().text(), "14     history.append(x)");

    setEditorCommand("cp {file} " + scratch.filePath("edited_at_{line}"));
    click("edit");
    QTRY_VERIFY(QFile::exists(scratch.filePath("edited_at_14")));
  }

  void metadataStaysTextAndShapesAreShown() {
    const auto selectFirstWith = [&](StringId Context::* field) {
      const Source& source = session().source();
      const auto block = std::ranges::find_if(source.device.blocks, [&](const Block& each) {
        return source.recording->contexts[each.context].*field != kEmptyString;
      });
      session().selectBlock(BlockId(block - source.device.blocks.begin()));
    };
    open({data("compiled.pickle.gz")});
    selectFirstWith(&Context::metadata);
    QVERIFY(facts().contains("</script>"));
    open({format("profiler_stacks.pt.trace.json.gz")});
    selectFirstWith(&Context::shapes);
    QVERIFY(facts().contains("Input shapes"));
  }

  void segmentsOpenAtTheOomAndFollowTheEvents() {
    open({data("oom_fragmented.pickle")}, "Segments");
    const auto* events = find<QTableView>("events");
    QCOMPARE(cell("events", events->currentIndex().row(), 1), "out of memory");
    QVERIFY(events->viewport()->rect().contains(events->visualRect(events->currentIndex()).center()));
    QVERIFY(text("oomVerdict").contains("fragmented"));
    auto* map = find<AddressMap>("addressMap");
    const BlockId pinning = session().view()->liveAt(session().cursor()).back();
    click(map->viewport(), map->boxOf(pinning).center().toPoint());
    QCOMPARE(session().selection().block, pinning);
    press("events", Qt::Key_Up);
    QCOMPARE(session().cursor(), session().source().device.ooms[0].moment - 1);
    QVERIFY(!find("oomVerdict")->isVisible());
  }

  void replaysSettingsAndDrawsTheirReservedLine() {
    open({data("varlen/default.pickle.gz")});
    const QImage recorded = find("timeline")->grab().toImage();
    Q_EMIT find<QTextBrowser>("findings")->anchorClicked(QUrl("replay"));
    settle();
    QCOMPARE(cell("trials", 0, 0), "expandable_segments:True");
    QVERIFY(session().forecast()->label.contains("expandable_segments:True"));
    QVERIFY(find("timeline")->grab().toImage() != recorded);
    click("copyConf");
    QCOMPARE(QApplication::clipboard()->text(), "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True");

    type("conf", "max_split_size_mb:128");
    QVERIFY(cell("trials", 0, 1).startsWith("15.6"));
    type("limit", "4GiB");
    QVERIFY(cell("trials", 0, 2).startsWith("runs out"));
    type("conf", "backend:cudaMallocAsync");
    QVERIFY(text("whatIfVerdict").contains("not modelled") && !session().forecast());
    type("conf", "");
    QVERIFY(session().forecast());
    showTab("Summary");
    QVERIFY(!session().forecast());

    open({data("late_start.pickle.gz")}, "Advice");
    QVERIFY(text("whatIfVerdict").contains("starts late") && session().forecast());
  }

  void drawsWhatAChangeWouldDoAndLightsItsBlocks() {
    open({data("steady.pickle.gz")}, "Advice");
    QVERIFY(cell("advice", 0, 0).startsWith("Checkpoint"));
    const Advice& best = session().source().advice().front();
    QCOMPARE(std::ranges::max(session().forecast()->bytes, {}, &Track::Sample::bytes).bytes,
             best.peakAllocated);
    QVERIFY(session().lit()->at(best.example));
    press("advice", Qt::Key_Down);
    QVERIFY(session().forecast()->label.contains(cell("advice", 1, 2)));
    showTab("Summary");
    QVERIFY(!session().forecast());
  }

  void findsTheBatchThatFits() {
    open({data("standin/batch_6.pickle.gz")}, "Advice");
    find<QTabWidget>("adviceKinds")->setCurrentIndex(2);
    window->findChild<BatchPanel*>()->setOther("batch 3", [](Progress& progress) {
      return Location{data("standin/batch_3.pickle.gz").toStdString()}.open(progress);
    });
    find<QSpinBox>("batchSize")->setValue(6);
    find<QSpinBox>("otherBatchSize")->setValue(4);
    settle();
    QVERIFY(text("batchVerdict").contains("do not scale linearly"));
    const QImage blank = find("batchPlot")->grab().toImage();
    find<QSpinBox>("otherBatchSize")->setValue(3);
    type("batchLimit", "8GiB");
    QVERIFY(text("batchVerdict").startsWith("The largest batch that fits in 8.00 GiB"));
    QVERIFY(find("batchPlot")->grab().toImage() != blank);
  }

  void aTabSaysWhatTheRecordingLacks() {
    open({data("state_only.pickle")}, "Steps");
    QVERIFY(lack().contains("_record_memory_history"));
    open({format("profiler_stacks.pt.trace.json.gz")}, "Segments");
    QVERIFY(lack().contains("segments"));
    showTab("Summary");
    open({format("trainer.log")});
    QCOMPARE(currentTab(), "Statistics");
    QVERIFY(!find("timeline")->isVisible());
    showTab("Stacks");
    QVERIFY(lack().contains("no allocations"));
    open({data("leak.pickle.gz")});
    QCOMPARE(lack(), "");
    QVERIFY(model("stacks")->rowCount() > 0 && find("timeline")->isVisible());
  }

  void everyTabShowsEveryRecording() {
    auto* tabs = find<QTabWidget>("tabs");
    for (const auto& entry : std::filesystem::recursive_directory_iterator(test::dataPath(""))) {
      const QString path = entry.path().c_str();
      if (!path.contains(QRegularExpression(R"(\.(pickle|gz|html|bin|log|tidemark)$)"))) continue;
      window->openPaths({path});
      settle();
      for (int tab = 0; tab < tabs->count(); ++tab) {
        showTab(tabs->tabText(tab));
        QVERIFY2(!find("problem")->isVisible() || path.contains("reported/"),
                 qPrintable(path + ": " + text("problem")));
      }
    }
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::PanelsTest)
#include "panels_test.moc"
