#include <unistd.h>

#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QHeaderView>
#include <QProcess>
#include <QPushButton>
#include <QSignalSpy>

#include "core/files/output_file.h"
#include "tests/window/window_fixture.h"

namespace tidemark {

/// Recording real trainers from the window, and the Modules tab.
class LiveTest : public WindowFixture {
  Q_OBJECT

  enum ModuleColumn : std::uint8_t { Name, Class, Calls, Activations, RssDelta, Saved = 9 };

  static QString built(const QString& name) { return QApplication::applicationDirPath() + "/" + name; }
  static bool eventually(const std::function<bool()>& holds) { return QTest::qWaitFor(holds, 120'000); }

  static void addTrainers() {
    QTest::addColumn<QStringList>("command");
    QTest::addColumn<QString>("source");
    const QString script = test::dataPath("../../resources/examples/train.py").c_str();
    QTest::newRow("Python") << QStringList{"python", script, "--leak", "--device", "cpu"} << "train.py";
    QTest::newRow("C++") << QStringList{built("example_trainer"), "--leak"} << "train.cpp";
  }

  bool showsLeakIn(const QString& source) const {
    const auto& summary = session().summary();
    return summary && summary->leaks.size() == 1 &&
           QString::fromStdString(session().source().sites.label(session().source().growth().leaks[0].site))
               .startsWith(source);
  }

  Microseconds newest() const { return session().source().device.events.back().time; }
  LiveFeed::State state() const { return window->live().feed().state(); }

  void accept() {
    find<QLineEdit>("recordTo")->setText(scratch.filePath("live.tidemark"));
    QTest::keyClick(find("recordTo"), Qt::Key_Return);
  }

  QModelIndex moduleRow(const QString& name) const {
    return model("modules")
        ->match(model("modules")->index(0, 0), Qt::DisplayRole, name, 1,
                Qt::MatchExactly | Qt::MatchRecursive)
        .value(0);
  }
  QString figure(const QString& name, int column) const {
    return moduleRow(name).siblingAtColumn(column).data().toString();
  }

  void findsTheHolder() {
    QSignalSpy failed(&session(), &Session::failed);
    QTest::mouseClick(find("findHolders"), Qt::LeftButton);
    QCOMPARE(failed.size(), 0);
    window->workspace().showTab("Holders");
    const auto rows = [&] {
      return model("holders")->match(model("holders")->index(0, 0), Qt::DisplayRole, "main():predictions[*]",
                                     1);
    };
    QVERIFY(eventually([&] { return model("holders")->rowCount() > 0 && !rows().isEmpty(); }));
    find<QAbstractItemView>("holders")->setCurrentIndex(rows().front());
    QVERIFY(eventually([&] { return litBlocks() > 1; }));
  }

 private Q_SLOTS:
  void init() {
    qputenv("OMP_NUM_THREADS", "1");
    showWindow();
#ifndef TIDEMARK_LIVE
    if (QByteArray(QTest::currentTestFunction()).contains("Trainer")) QSKIP("This build does not record.");
#endif
  }

  void launchesATrainer_data() { addTrainers(); }
  void launchesATrainer() {
    QFETCH(const QStringList, command);
    QFETCH(const QString, source);
    find<QAction>("launch")->trigger();
    QTest::keyClicks(find("command"), "'" + command.join("' '") + "'");
    accept();
    QVERIFY(eventually([&] {
      return state() == LiveFeed::State::Ended && showsLeakIn(source) &&
             session().source().steps().list.size() == 20;
    }));
    showTab("Modules");
    find<QComboBox>("moduleLayout")->setCurrentText("As a tree");
    QVERIFY(eventually([&] { return figure("(model)", Calls) == "1"; }));
    QVERIFY(figure("(model)", Saved).endsWith("MiB"));
    QVERIFY(figure("(model)", RssDelta).endsWith("B"));
  }

  void aHeapFindingLeadsToTheTrainersHeap() {
    const QString path = scratch.filePath("heap.tidemark");
    QCOMPARE(QProcess::execute(built("tidemark"), {"run", "-o", path, "--", built("heap_user")}), 0);
    open({path});
    followLink(1);
    QCOMPARE(session().source().device.kind, DeviceKind::Heap);
    QCOMPARE(currentTab(), "Leaks");
    QVERIFY(cell("leaks", 0, 0).startsWith("heap_user.cpp"));
  }

  void attachesToATrainer_data() { addTrainers(); }
  void attachesToATrainer() {
    QFETCH(const QStringList, command);
    QFETCH(const QString, source);
    QProcess trainer;
    // On standby, so that it also passes where ptrace is forbidden.
    trainer.start(built("tidemark"),
                  QStringList{"run", "--standby", "--"} + command +
                      QStringList{"--steps", "1000000", "--pause", source == "train.py" ? "0.02" : "20"});
    QVERIFY(trainer.waitForReadyRead(120'000));
    find<QAction>("attach")->trigger();
    const auto listed = [&] {
      return model("processes")
          ->match(model("processes")->index(0, 0), Qt::DisplayRole, QString::number(trainer.processId()), 1,
                  Qt::MatchExactly);
    };
    QVERIFY(eventually([&] { return !listed().isEmpty(); }));
    find<QTableView>("processes")->setCurrentIndex(listed().front());
    accept();
    QVERIFY(eventually([&] { return showsLeakIn(source); }));
    QCOMPARE(state(), LiveFeed::State::Running);
    QCOMPARE(session().cursor(), session().source().device.lastMoment());

    if (source == "train.py") findsTheHolder();

    click("pause");
    QTest::qWait(300);
    settle();
    const Microseconds paused = newest();
    trainer.readAll();
    QTest::qWait(300);
    QVERIFY(eventually([&] { return trainer.bytesAvailable() > 0; }));
    QCOMPARE(newest(), paused);
    QTest::mouseClick(find("pause"), Qt::LeftButton);
    QVERIFY(eventually([&] { return newest() > paused; }));

    QSignalSpy refused(&session(), &Session::failed);
    window->live().feed().save(scratch.filePath("live.tidemark"));
    QVERIFY(eventually([&] { return refused.size() == 1; }));
    QVERIFY(isBeingRecorded(scratch.filePath("live.tidemark").toStdString()));

    const QString saved = scratch.filePath("saved " + source + ".tidemark");
    window->live().feed().save(saved);
    QVERIFY(eventually([&] { return QFile::exists(saved); }));
    QTest::mouseClick(find("detach"), Qt::LeftButton);
    QVERIFY(eventually([&] { return state() == LiveFeed::State::Ended; }));
    trainer.readAll();
    QVERIFY(trainer.waitForReadyRead(120'000));
    trainer.kill();
    trainer.waitForFinished();
    open({saved});
    QVERIFY(showsLeakIn(source));
    QVERIFY(!find("liveBar")->isVisible());
  }

  void followsTheTrainersInAFolder() {
    const QString folder = scratch.filePath("ranks");
    QVERIFY(QDir().mkpath(folder));
    std::array<QProcess, 2> ranks;
    for (int rank = 0; QProcess& process : ranks) {
      QStringList command{"env",          QString("RANK=%1").arg(rank),
                          "WORLD_SIZE=2", built("example_trainer"),
                          "--steps",      "1000000",
                          "--pause",      "20"};
      if (rank == 1) command << "--leak";
      process.start(built("tidemark"), QStringList{"run", "-o", folder + "/run.tidemark", "--"} + command);
      QVERIFY(eventually(
          [&] { return QFileInfo(QString("%1/run.rank%2.tidemark").arg(folder).arg(rank)).size() > 1000; }));
      ++rank;
    }
    window->openPaths({folder});
    QVERIFY(eventually([&] { return text("fileFindings").contains("Rank 1 leaks"); }));
    const QString peak = cell("files", 1, 3);
    QVERIFY(eventually([&] { return cell("files", 1, 3) != peak; }));
    QVERIFY(eventually([&] { return state() == LiveFeed::State::Running; }));
    for (QProcess& process : ranks) {
      process.terminate();
      process.waitForFinished();
    }
    QVERIFY(eventually([&] { return !cell("files", 1, 6).contains("incomplete"); }));
  }

  void saysWhyATrainerDidNotStart() {
    find<QAction>("launch")->trigger();
    QTest::keyClicks(find("command"), "echo '<b>no GPU</b>'; exit 1");
    accept();
    QVERIFY(eventually([&] { return find("problem")->isVisible(); }));
    QVERIFY(text("problem").contains("<b>no GPU</b>"));
  }

  void followsATrainerThroughAPipe() {
    const QString path = scratch.filePath("piped.tidemark");
    QProcess recorder;
    recorder.start(built("tidemark"), {"run", "-o", path, "--", built("example_trainer"), "--leak", "--steps",
                                       "1000000", "--pause", "20"});
    QVERIFY(eventually([&] { return QFile::exists(path); }));
    std::array<int, 2> ends{};
    QCOMPARE(pipe(ends.data()), 0);
    dup2(ends[0], STDIN_FILENO);
    QProcess tail;
    tail.setChildProcessModifier([&] { dup2(ends[1], STDOUT_FILENO); });
    tail.start("tail", {"-c", "+1", "-F", path});
    window->open({"-"});
    QVERIFY(eventually([&] { return showsLeakIn("train.cpp"); }));
    QCOMPARE(state(), LiveFeed::State::Running);
    recorder.terminate();
    QVERIFY(eventually([&] { return state() == LiveFeed::State::Ended; }));
    tail.kill();
    QVERIFY(tail.waitForFinished());
  }

  void ranksModulesWithRssOverTheRun() {
    open({test::dataPath("recorded/version1.tidemark").c_str()}, "Modules");
    QCOMPARE(cell("modules", 0, Name), "blocks.* ×4");
    QCOMPARE(figure("blocks.*.mlp ×4", Calls), "4");
    QVERIFY(cell("modules", 0, RssDelta).endsWith("MiB"));
    clickRow("modules", 0);
    QVERIFY(session().selection().title == "blocks.* ×4" && litBlocks() > 0);
    find<QComboBox>("moduleSpan")->setCurrentText("Last whole step");
    settle();
    QVERIFY(!cell("modules", 0, RssDelta).endsWith("MiB"));
  }

  void listsModulesByName() {
    open({test::dataPath("recorded/version1.tidemark").c_str()}, "Modules");
    find<QComboBox>("moduleLayout")->setCurrentText("As a tree");
    settle();
    QCOMPARE(figure("blocks.3.attn", Class), "Attention");
    QCOMPARE(figure("blocks.3.attn", Calls), "1");
    const QString inclusive = figure("blocks.3.attn", Saved);
    const QString leaf = figure("blocks.3.attn.out", Saved);
    click("ownFigures");
    QVERIFY(figure("blocks.3.attn", Saved) != inclusive);
    QCOMPARE(figure("blocks.3.attn.out", Saved), leaf);
    click("ownFigures");
    find<QComboBox>("moduleSpan")->setCurrentText("All steps");
    settle();
    QCOMPARE(figure("blocks.3.attn", Calls), "10");

    auto* tree = find<QTreeView>("modules");
    tree->sortByColumn(Saved, Qt::DescendingOrder);
    QCOMPARE(moduleRow("blocks.3.mlp").row(), 0);
    tree->scrollTo(moduleRow("head"));
    click(tree->viewport(), tree->visualRect(moduleRow("head")).center());
    QCOMPARE(session().source().stacks.text(
                 session().source().recording->modules[session().selection().module].name),
             "head");
    QVERIFY(litBlocks() >= 10);

    type("filter", "fn:layer_norm");
    QVERIFY(moduleRow("blocks.3.norm").isValid());
    QVERIFY(!moduleRow("head").isValid());
  }

  void tellsModulesFromForwardFrames() {
    open({data("leak.pickle.gz")}, "Modules");
    QVERIFY(text("modulesCaption").contains("forward frames"));
    QVERIFY(cell("modules", 0, Name).contains("model.py"));
    QVERIFY(find<QTreeView>("modules")->isColumnHidden(RssDelta));
    clickRow("modules", 0);
    QVERIFY(litBlocks() > 0);
  }
};

}  // namespace tidemark

QTEST_MAIN(tidemark::LiveTest)
#include "live_test.moc"
