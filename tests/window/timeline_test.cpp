#include <QAbstractItemView>
#include <QComboBox>
#include <QDockWidget>
#include <QDropEvent>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QProcess>
#include <QSignalSpy>
#include <QTextBlock>
#include <QThread>

#include "tests/support/job.h"
#include "tests/window/window_fixture.h"
#include "widgets/charts/timeline/track_strip.h"

namespace tidemark {

/// Opening, the timeline, the filter, and following a recording that grows.
class TimelineTest : public WindowFixture {
  Q_OBJECT

  TimelineView* timeline() const { return find<TimelineView>("timeline"); }
  const Viewport& viewport() const { return *window->findChild<Viewport*>(); }
  QImage picture() const { return timeline()->grab(timeline()->plotArea()).toImage(); }

  /// From 0 to 1, from the plot's lower left corner.
  QPoint at(double along, double up) const {
    const QRect plot = timeline()->plotArea();
    return plot.bottomLeft() + QPoint(qRound(along * plot.width()), -qRound(up * plot.height()));
  }

  static void drag(QWidget* widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) {
    QTest::mousePress(widget, Qt::LeftButton, modifiers, from);
    QMouseEvent move(QEvent::MouseMove, to, widget->mapToGlobal(to), Qt::NoButton, Qt::LeftButton, modifiers);
    QApplication::sendEvent(widget, &move);
    QTest::mouseRelease(widget, Qt::LeftButton, modifiers, to);
    settle();
  }

  /// One leaking job, as far as that step, without the first `dropped` of its events.
  static Session::Loader jobUntil(int steps, double dropped = 0) {
    const test::Job job({.habit = test::Habit::Leak, .steps = steps, .options = {.dropped = dropped}});
    return [recording = job.recording](Progress&) { return recording; };
  }

  void update(Session::Loader loader, bool follow) {
    QSignalSpy updated(&session(), &Session::updated);
    session().update(std::move(loader), follow);
    QVERIFY(updated.wait());
    settle();
  }

 private Q_SLOTS:
  void init() { showWindow(); }
  void cleanup() { window.reset(); }

  void startsOnAPageThatOpensTheSample() {
    QVERIFY(find("startPage")->isVisible());
    click("trySample");
    QVERIFY(timeline()->isVisible());
    QCOMPARE(session().cursor(), session().source().levels.peak().moment);
    QVERIFY(find<QPlainTextEdit>("source")->textCursor().block().text().contains("self.seen.append("));
    QVERIFY(text("readout").contains("step 11, backward:  1.06 GiB active"));
  }

  void opensWhatIsDroppedAndRemembersIt() {
    QMimeData files;
    files.setUrls({QUrl::fromLocalFile(data("steady.pickle.gz"))});
    QT_WARNING_PUSH
    QT_WARNING_DISABLE_DEPRECATED  // Qt 6.4 has no other constructor
        QDragEnterEvent enter(QPoint(5, 5), Qt::CopyAction, &files, Qt::LeftButton, {});
    QT_WARNING_POP
    QDropEvent drop({5, 5}, Qt::CopyAction, &files, Qt::LeftButton, {});
    QApplication::sendEvent(window.get(), &enter);
    QApplication::sendEvent(window.get(), &drop);
    settle();
    QVERIFY(window->windowTitle().startsWith("steady.pickle.gz"));
    QCOMPARE(preferences::recentFiles(), {data("steady.pickle.gz")});
  }

  void remembersItsLayout() {
    open({data("steady.pickle.gz")});
    window->workspace().resizeDocks({find<QDockWidget>("tabsDock")}, {560}, Qt::Vertical);
    settle();

    open({format("trainer.log")});
    QVERIFY(!find("details")->isVisible());
    open({data("steady.pickle.gz")});
    window->close();
    window = std::make_unique<MainWindow>();
    window->show();
    open({data("steady.pickle.gz")});
    QVERIFY(2 * find("tabsDock")->height() > window->height());
    QVERIFY(find("details")->isVisible());
  }

  void opensAnArchiveAsAFolder() {
    const QString archive = scratch.filePath("ranks.tar");
    QCOMPARE(QProcess::execute("tar", {"-cf", archive, "-C", data("ranks"), "."}), 0);
    open({archive});
    settle();
    QCOMPARE(currentTab(), "Files");
    QVERIFY(session().view() && !find("problem")->isVisible());
  }

  void aShortcutGoesToTheListOfItsTab() {
    open({data("leak.pickle.gz")});
    press("timeline", Qt::Key_3, Qt::ControlModifier);
    QCOMPARE(QApplication::focusWidget(), find("leaks"));
    press("leaks", Qt::Key_Down);
    QCOMPARE(litBlocks(), 12);
  }

  void aBadFileSaysWhyAndLeavesTheOpenOne() {
    open({data("steady.pickle.gz")});
    open({data("absent.pickle")});
    QVERIFY(find("problem")->isVisible() && text("problem").contains("absent.pickle"));
    QVERIFY(window->windowTitle().startsWith("steady.pickle.gz"));
  }

  void aSlowFileShowsProgressAndCanBeCancelled() {
    const auto endless = [](Progress& progress) -> std::shared_ptr<const Recording> {
      for (;; QThread::msleep(1)) progress.report(0.5);
    };
    Arguments arguments;
    arguments.origin.path = "slow.pickle";
    window->start(arguments, endless, std::make_shared<Progress>());
    QTRY_VERIFY(find("cancel")->isVisible());
    click("cancel");
    QVERIFY(!find("cancel")->isVisible() && !find("problem")->isVisible() && !session().view());
  }

  void clickingSelectsWhatHoveringNames() {
    open({data("leak.pickle.gz")});
    const QPoint point = at(0.5, 0.02);
    QVERIFY(timeline()->describe(point).startsWith("train.py:8 (__init__)"));
    const QImage before = picture();
    click(timeline(), point);
    QCOMPARE(session().selection().title, "train.py:8 (__init__)");
    QVERIFY(session().source().device.blocks[session().selection().block].liveAt(session().cursor()));
    QVERIFY(std::abs(static_cast<int>(session().cursor()) - 5532) < 20);
    QVERIFY(picture().pixel(500, picture().height() - 70) != before.pixel(500, before.height() - 70));

    const BlockId selected = session().selection().block;
    press("timeline", Qt::Key_Up);
    QCOMPARE(session().selection().block, selected + 1);
    press("timeline", Qt::Key_Escape);
    QVERIFY(!session().lit());
  }

  void theWheelZoomsAtThePointerAndKeysPan() {
    open({data("leak.pickle.gz")});
    const double length = viewport().span();
    QWheelEvent wheel(at(0.25, 0.5), {}, {}, {0, 600}, Qt::NoButton, {}, Qt::NoScrollPhase, false);
    QApplication::sendEvent(timeline(), &wheel);
    QVERIFY(viewport().span() < length / 3);
    QVERIFY(std::abs(viewport().from() + (viewport().span() / 4) - (length / 4)) < 20);
    const double from = viewport().from();
    press("timeline", Qt::Key_D);
    QVERIFY(viewport().from() > from);
    drag(timeline(), at(0.1, 0.5), at(0.5, 0.5), Qt::ShiftModifier);
    QVERIFY(viewport().from() < from && !session().range());
    click(find("overview"), {find("overview")->width() - 15, 10});
    QCOMPARE(viewport().to(), length);
    press("timeline", Qt::Key_0);
    QCOMPARE(viewport().span(), length);
  }

  void draggingSelectsARangeForEveryView() {
    open({data("leak.pickle.gz")});
    drag(timeline(), at(0.4, 0.5), at(0.6, 0.5));
    const Range range = session().range().value();
    QVERIFY(text("scope").startsWith("Allocated in events"));
    press("timeline", Qt::Key_F);
    QCOMPARE(viewport().span(), range.last + 1.0 - range.first);
    find<QComboBox>("axis")->setCurrentText("Clock");
    QVERIFY(viewport().axis().byClock());
    QVERIFY(std::abs(static_cast<int>(viewport().axis().momentAt(viewport().from()) - range.first)) < 3);
  }

  void keysAndLanesGoToStepsAndEvents() {
    open({data("leak.pickle.gz")});
    const std::vector<Range>& steps = session().source().steps().list;
    press("timeline", Qt::Key_BracketLeft);
    QVERIFY(session().range() == steps[10]);
    click(timeline(), {at(0.05, 0).x(), 10});
    QVERIFY(session().range() == steps[0]);
    press("timeline", Qt::Key_End);
    press("timeline", Qt::Key_Comma);
    QCOMPARE(session().cursor(), session().source().device.lastMoment() - 1);
    press("timeline", Qt::Key_P);
    QVERIFY(text("scope").startsWith("Alive at the peak"));
  }

  void theFilterActsOnEveryViewAndSaysWhatItHides() {
    open({data("leak.pickle.gz")});
    type("filter", "path:metrics.py:14");
    QCOMPARE(session().view()->levels().peak().level.requested, 48 * kMiB);
    QCOMPARE(model("sites")->rowCount(), 1);
    QVERIFY(text("filterEffect").startsWith("The filter hides 1.02 GiB at the cursor"));
    showTab("Allocations");
    QCOMPARE(model("allocations")->rowCount(), 11);

    find<QLineEdit>("filter")->insert(" size>lots");
    settle();
    QVERIFY(text("filterEffect").startsWith("Not applied yet"));
    QCOMPARE(model("allocations")->rowCount(), 11);
    type("filter", "");
    QVERIFY(!find("filterEffect")->isVisible());
  }

  void theFilterCompletesPaths() {
    open({data("leak.pickle.gz")});
    press("timeline", Qt::Key_L, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "-path:metr");
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Down);
    QTest::keyClick(QApplication::activePopupWidget(), Qt::Key_Return);
    QCOMPARE(find<QLineEdit>("filter")->text(), "-path:/home/ml/lab/metrics.py ");
  }

  void shortcutsWorkFromTheFilter() {
    open({data("leak.pickle.gz")});
    press("timeline", Qt::Key_L, Qt::ControlModifier);
    press("filter", Qt::Key_D, Qt::ControlModifier);
    QVERIFY(!find("details")->isVisible());
  }

  void aSearchDimsWithoutHiding() {
    open({data("leak.pickle.gz")});
    const int sites = model("sites")->rowCount();
    type("search", "metrics.py:14");
    QCOMPARE(litBlocks(), 12);
    QCOMPARE(model("sites")->rowCount(), sites);
  }

  void coloursByCategoryAndByModule() {
    open({data("leak.pickle.gz")});
    press("colors", Qt::Key_Down);
    QVERIFY(find("legend")->isVisible());
    QCOMPARE(picture().pixel(500, picture().height() - 3),
             Theme(window->palette()).category(Category::Parameters).rgb());

    open({format("profiler_stacks.pt.trace.json.gz")});
    const QImage byCategory = picture();
    press("colors", Qt::Key_Down);
    QCOMPARE(find<QComboBox>("colors")->currentText(), "Colour by module");
    QVERIFY(picture() != byCategory);
    const Source& source = session().source();
    session().selectModule(source, source.device.moduleCalls.front().module);
    QVERIFY(0 < litBlocks() && litBlocks() < std::ssize(source.device.blocks));
  }

  void givesTheLargestLinesTheirOwnColoursAndALegend() {
    open({data("oom_capacity.pickle.gz")});
    const Source& source = session().source();
    QSet<QRgb> colors;
    for (const FrameId line : source.mainLines().largest)
      colors << Theme(window->palette()).site(source, line).rgb();
    QCOMPARE(colors.size(), MainLines::kMost);
    QVERIFY(text("legend").contains("modeling_llama.py"));
    Q_EMIT find<QLabel>("legend")->linkActivated(QString::number(source.mainLines().largest.back()));
    QVERIFY(litBlocks() > 0);
  }

  void goesBackAndForwardThroughZooms() {
    open({data("leak.pickle.gz")});
    const auto* viewport = window->findChild<Viewport*>();
    const double whole = viewport->span();
    for (int i = 0; i < 3; ++i) press("timeline", Qt::Key_W);
    const double zoomed = viewport->span();
    press("timeline", Qt::Key_Left, Qt::AltModifier);
    QCOMPARE(viewport->span(), whole);
    QVERIFY(!viewport->canGoBack());
    press("timeline", Qt::Key_Right, Qt::AltModifier);
    QCOMPARE(viewport->span(), zoomed);
  }

  void foldedLanesLeaveTheirRoomToThePlot() {
    open({test::dataPath("recorded/version1.tidemark").c_str()});
    const int height = find<TimelineView>("timeline")->plotArea().height();
    QVERIFY(3 * height > window->height());
    press("timeline", Qt::Key_K, Qt::ControlModifier);
    QVERIFY(!find("tracks")->isVisible());
    QVERIFY(find<TimelineView>("timeline")->plotArea().height() > height + 60);
  }

  void takesAFilterWhileTheFirstFileLoads() {
    window->openPaths({data("leak.pickle.gz")});
    QTest::keyClick(window.get(), Qt::Key_Escape);
    QTest::keyClick(window.get(), Qt::Key_L, Qt::ControlModifier);
    QTest::keyClicks(QApplication::focusWidget(), "metrics.py size>1MiB");
    settle();
    QVERIFY(find("filter")->hasFocus() && !QApplication::activeModalWidget());
    press("filter", Qt::Key_Return);
    QCOMPARE(session().view()->filter.text(), "metrics.py size>1MiB");
  }

  void showsSampledTracks() {
    open({data("leak.pickle.gz")});
    QVERIFY(!find("tracks")->isVisible());
    open({format("memray_11.bin")});
    press("timeline", Qt::Key_End);
    QVERIFY(find("tracks")->isVisible());
    QVERIFY(static_cast<TrackStrip*>(find("tracks"))
                ->legend()
                .front()
                .contains(QRegularExpression("^RSS .* MiB$")));
  }

  void anUpdateKeepsTheQueryThoughOldEventsGo() {
    session().open(jobUntil(10));
    showTab("Stacks");
    type("filter", "size>1");
    session().setRange(session().source().steps().list[8]);
    press("timeline", Qt::Key_F);
    press("timeline", Qt::Key_Up);
    const auto state = [&] {
      const Device& device = session().source().device;
      const auto timeOf = [&](Moment moment) { return device.events[moment - 1].time; };
      return std::tuple(timeOf(session().range()->first), timeOf(session().cursor()),
                        timeOf(viewport().axis().momentAt(viewport().from())), viewport().span(),
                        timeOf(device.blocks[session().selection().block].born), cell("stacks", 0, 1));
    };
    const auto before = state();
    const Moment cursor = session().cursor();
    update(jobUntil(14, 0.3), false);
    QVERIFY(session().cursor() < cursor);
    QVERIFY(state() == before);
    QCOMPARE(session().view()->filter.text(), "size>1");
    QCOMPARE(currentTab(), "Stacks");
  }

  void followsTheEndUntilTheUserLeavesIt() {
    session().open(jobUntil(9));
    showTab("Leaks");
    clickRow("leaks", 0);
    press("timeline", Qt::Key_W);
    const double span = viewport().span();
    update(jobUntil(10), true);
    update(jobUntil(11), true);
    QCOMPARE(session().cursor(), session().source().device.lastMoment());
    QCOMPARE(viewport().to(), viewport().axis().length());
    QCOMPARE(viewport().span(), span);
    QCOMPARE(litBlocks(), 11);
    press("timeline", Qt::Key_Home);
    update(jobUntil(12), true);
    QCOMPARE(session().cursor(), 0);
  }

  void updatesCollapseAndNoViewGoesEmpty() {
    session().open(jobUntil(8));
    settle();
    int fewestRows = model("sites")->rowCount();
    connect(model("sites"), &QAbstractItemModel::modelReset, this,
            [&] { fewestRows = std::min(fewestRows, model("sites")->rowCount()); });
    const QSignalSpy updated(&session(), &Session::updated);
    for (int steps = 9; steps <= 20; ++steps) session().update(jobUntil(steps), true);
    QTRY_COMPARE(updated.size(), 2);
    settle();
    QCOMPARE(session().source().steps().list.size(), 20);
    QVERIFY(fewestRows > 0);
    window.reset();
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::TimelineTest)
#include "timeline_test.moc"
