"""`tidemark attach`, on trainers that the tests start."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
from program import TIDEMARK, summary, tidemark
from recorder import (
    CPP_EXAMPLE,
    ENDLESS,
    EXAMPLES,
    MAY_TRACE,
    PYTHON_EXAMPLE,
    advance,
    allocations,
    attached,
    line_of,
    modules_of,
    record,
    running,
    trainer,
    wait_until,
)

STANDBY = [TIDEMARK, "run", "--standby", "--"]
PREFIX = [] if MAY_TRACE else STANDBY


def numbered_blocks(path):
    """churn.py's steps each allocate a byte more than the last, so a gap is a lost event."""
    sizes = [int(row["requested"]) for row in allocations(path, "--filter", "path:churn.py size>100000")]
    assert sizes == list(range(sizes[0], sizes[0] + len(sizes))) if sizes else True
    return sizes


@pytest.mark.parametrize("prefix", [PREFIX, STANDBY], ids=["unmodified", "standby"])
@pytest.mark.parametrize(
    ("command", "source", "module"),
    [(PYTHON_EXAMPLE, "train.py", "blocks.3.attn"), (CPP_EXAMPLE, "train.cpp", "second.up")],
    ids=["python", "cpp"],
)
def test_finds_the_leak_and_leaves_it_running(tmp_path, prefix, command, source, module):
    out = tmp_path / "attached.tidemark"
    with running(*prefix, *command, "--leak", *ENDLESS) as process:
        advance(process, 3)
        assert str(process.pid) in tidemark("attach").stdout.split()
        with attached(process.pid, out) as recorder:
            advance(process, 20)
        assert recorder.returncode == 0
        advance(process, 3)
    report = summary(out)
    [leak] = report["devices"][0]["leaks"]
    assert leak["site"].endswith(line_of(EXAMPLES / source, "the leak").split("resources")[-1])
    record(tmp_path / "launched.tidemark", [*command, "--steps", 3])
    launched = summary(tmp_path / "launched.tidemark")
    assert modules_of(report)[module]["saved_bytes"] == modules_of(launched)[module]["saved_bytes"] > 0
    assert modules_of(report)[module]["rss_delta"] is not None
    if source == "train.py":
        for held in ("parameters", "optimizer_state"):
            assert report["devices"][0]["at_peak"][held] == launched["devices"][0]["at_peak"][held] > 0


def test_shows_what_an_idle_process_holds(tmp_path):
    out = tmp_path / "idle.tidemark"
    with running(*PREFIX, *trainer("endings", "signal")) as process:
        process.stdout.readline()
        tidemark("attach", process.pid, "-o", out, "--seconds", 3)
        process.terminate()
        assert process.wait() == 42
    assert summary(out)["devices"][0]["final_requested"] == 3 << 20


def test_fifty_cycles_and_killed_recorders(tmp_path):
    chance = random.Random(1)
    with running(*PREFIX, *trainer("churn")) as process:
        advance(process, 1)
        for cycle in range(60):
            out = tmp_path / f"{cycle}.tidemark"
            if cycle % 6 == 5:
                with running(TIDEMARK, "attach", process.pid, "-o", out):
                    time.sleep(chance.uniform(0, 0.2))
            else:
                with attached(process.pid, out) as recorder:
                    advance(process, 3)
                assert recorder.returncode == 0
                assert numbered_blocks(out)
            advance(process, 2)
        process.stdin.close()
        process.stdout.read()
        assert process.wait() == 0


def test_attaching_while_gradients_are_reset(tmp_path):
    with running(*PREFIX, *trainer("resets")) as process:
        advance(process, 1)
        for cycle in range(40):
            with attached(process.pid, tmp_path / f"{cycle}.tidemark"):
                advance(process, 10)
        assert process.poll() is None


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_trainer_loses_nothing(tmp_path, seed):
    out = tmp_path / "killed.tidemark"
    with running(*PREFIX, *trainer("churn")) as process:
        advance(process, 1)
        with attached(process.pid, out) as recorder:
            advance(process, 2)
            time.sleep(0.1 + random.Random(seed).random())
            process.stdout.readline()
            process.kill()
            printed = process.stdout.read().split()
            assert recorder.wait(timeout=60) == 0
    assert numbered_blocks(out)[-1] >= 100_000 + int((printed or [0])[-1])
    assert not any("no end" in note for note in summary(out)["notes"])


def test_a_stopped_recorder_holds_nothing_up_and_says_so(tmp_path):
    out = tmp_path / "stopped.tidemark"
    with running(*PREFIX, *trainer("churn")) as process:
        advance(process, 1)
        with attached(process.pid, out) as recorder:
            advance(process, 2)
            recorder.send_signal(signal.SIGSTOP)
            maps = Path(f"/proc/{process.pid}/maps")
            wait_until(lambda: advance(process, 1) or "tidemark-ring" not in maps.read_text())
            recorder.send_signal(signal.SIGCONT)
            recorder.wait(timeout=60)
        advance(process, 2)
    assert numbered_blocks(out)
    assert any("ends early" in note for note in summary(out)["notes"])


def test_a_growing_file_opens_and_takes_one_recorder(tmp_path):
    out = tmp_path / "growing.tidemark"
    with running(*PREFIX, *CPP_EXAMPLE, *ENDLESS) as process:
        advance(process, 1)
        with attached(process.pid, out):
            wait_until(lambda: advance(process, 5) or summary(out)["devices"][0]["steps"])
            assert (
                "already"
                in tidemark("attach", process.pid, "-o", tmp_path / "second.tidemark", status=2).stderr
            )
            assert "another recorder" in tidemark("attach", process.pid, "-o", out, status=2).stderr


def test_refuses_what_is_not_a_trainer(tmp_path):
    with running("sleep", 100) as process:
        assert "has not loaded PyTorch" in tidemark("attach", process.pid, status=2, cwd=tmp_path).stderr
    assert "no process" in tidemark("attach", process.pid, status=2, cwd=tmp_path).stderr


@pytest.mark.skipif(os.getuid() != 0, reason="every other test then runs without root")
def test_without_root_and_only_as_the_same_user(tmp_path):
    # It may still read files, since the checkout and its libraries may lie in root's home.
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    nobody += ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    out = tmp_path / "out.tidemark"
    with running(*nobody, *PREFIX, *CPP_EXAMPLE, "--leak", *ENDLESS) as process:
        advance(process, 1)
        assert "another user's" in tidemark("attach", process.pid, status=2, cwd=tmp_path).stderr
        with attached(process.pid, out, prefix=nobody):
            advance(process, 20)
    assert out.stat().st_uid == 65534
    assert "train.cpp" in summary(out)["devices"][0]["leaks"][0]["site"]
