"""`tidemark attach`, on trainers that the tests start."""

import os
import random
import signal
import time
from pathlib import Path

import pytest
from program import TIDEMARK, summary, tidemark
from recorder import (
    ATTACHABLE,
    CPP_EXAMPLE,
    ENDLESS,
    EXAMPLES,
    FAKES,
    MAY_TRACE,
    MIB,
    PYTHON_EXAMPLE,
    STANDBY,
    advance,
    allocations,
    attached,
    line_of,
    modules_of,
    record,
    running,
    script,
    trainer,
    wait_until,
)


def numbered_blocks(path):
    """churn.py's steps each allocate a byte more than the last, so a gap is a lost event."""
    sizes = [int(row["requested"]) for row in allocations(path, "--filter", "path:churn.py size>100000")]
    assert sizes == list(range(sizes[0], sizes[0] + len(sizes))) if sizes else True
    return sizes


@pytest.mark.parametrize("prefix", [ATTACHABLE, STANDBY], ids=["unmodified", "standby"])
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
    with running(*ATTACHABLE, *trainer("endings", "signal")) as process:
        process.stdout.readline()
        tidemark("attach", process.pid, "-o", out, "--seconds", 3)
        process.terminate()
        assert process.wait() == 42
    assert summary(out)["devices"][0]["final_requested"] == 3 << 20


def test_fifty_cycles_and_killed_recorders(tmp_path):
    chance = random.Random(1)
    with running(*ATTACHABLE, *trainer("churn")) as process:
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
    with running(*ATTACHABLE, *trainer("resets")) as process:
        advance(process, 1)
        for cycle in range(40):
            with attached(process.pid, tmp_path / f"{cycle}.tidemark"):
                advance(process, 10)
        assert process.poll() is None


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_trainer_loses_nothing(tmp_path, seed):
    out = tmp_path / "killed.tidemark"
    with running(*ATTACHABLE, *trainer("churn")) as process:
        advance(process, 1)
        with attached(process.pid, out) as recorder:
            advance(process, 2)
            time.sleep(0.1 + random.Random(seed).random())
            printed = [process.stdout.readline()]
            process.kill()
            printed += process.stdout.read().split()
            assert recorder.wait(timeout=60) == 0
    # A step prints its number after it has made its block, so at most one more block can exist.
    assert numbered_blocks(out)[-1] - 100_000 - int(printed[-1]) in (0, 1)
    assert not any("no end" in note for note in summary(out)["notes"])


def test_a_stopped_recorder_holds_nothing_up_and_says_so(tmp_path):
    out = tmp_path / "stopped.tidemark"
    with running(*ATTACHABLE, *trainer("churn")) as process:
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
    with running(*ATTACHABLE, *CPP_EXAMPLE, *ENDLESS) as process:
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
    with running(*nobody, *ATTACHABLE, *CPP_EXAMPLE, "--leak", *ENDLESS) as process:
        advance(process, 1)
        assert "another user's" in tidemark("attach", process.pid, status=2, cwd=tmp_path).stderr
        with attached(process.pid, out, prefix=nobody):
            advance(process, 20)
    assert out.stat().st_uid == 65534
    assert "train.cpp" in summary(out)["devices"][0]["leaks"][0]["site"]


@pytest.mark.parametrize("way", ["plain", "frozen", "sharded"])
def test_finds_what_the_trainer_already_holds(out, way):
    with running(*ATTACHABLE, *trainer("holder", way)) as process:
        advance(process, 2)
        with attached(process.pid, out):
            advance(process, 20)
    report = summary(out)
    [device] = report["devices"]
    weights = 4 * (512 * 512 + 512) * 4
    assert device["peak_requested"] > 20 * MIB
    assert modules_of(report)["3"]["calls"] == 1
    # FSDP has a gathered copy of them too, if the attach falls in a forward or backward pass.
    assert weights <= device["at_peak"]["parameters"] <= (2 if way == "sharded" else 1) * weights
    assert device["at_peak"]["optimizer_state"] == 2 * weights + 8 * 4


def test_an_attach_is_no_proof_of_the_whole_runs_peak(out):
    with running(*ATTACHABLE, *CPP_EXAMPLE, *ENDLESS) as process:
        advance(process, 1)
        with attached(process.pid, out):
            advance(process, 5)
    tidemark("check", out, "--max-peak", "1GiB", status=2)
    tidemark("check", out, "--max-peak", "1GiB", "--range", "all", status=2)  # older tensors have no size


def test_a_single_free_is_history(out):
    text = "kept = torch.empty(1 << 20); print(flush=True); input(); del kept; print(flush=True); input()"
    with running(*ATTACHABLE, *script(text)) as process:
        process.stdout.readline()
        with attached(process.pid, out):
            wait_until(lambda: summary(out)["devices"][0]["final_requested"])
            print(file=process.stdin, flush=True)
            process.stdout.readline()
    [device] = summary(out)["devices"]
    assert (device["peak_requested"], device["final_requested"]) == (4 * MIB, 0)


@pytest.mark.skipif(not MAY_TRACE, reason="needs ptrace")
def test_waits_until_the_trainer_has_left_the_loader(out):
    text = "import ctypes; torch.ones(1); ctypes.CDLL(sys.argv[1]); input()"
    with running(*script(text, FAKES / "libslow_library.so")) as process:
        assert process.stdout.readline() == "loading\n"
        with running(TIDEMARK, "attach", process.pid, "-o", out):
            time.sleep(1)
            assert "libtidemark_agent" not in Path(f"/proc/{process.pid}/maps").read_text()
            print(file=process.stdin, flush=True)
            wait_until(out.exists)


def test_of_two_attaches_to_one_name_one_is_refused(out):
    command = [*ATTACHABLE, *CPP_EXAMPLE, *ENDLESS, "--pause", 5]
    with running(*command) as first, running(*command) as second:
        advance(first, 1)
        advance(second, 1)
        attach = [TIDEMARK, "attach", "-o", out, "--seconds", 2]
        with running(*attach, first.pid) as one, running(*attach, second.pid) as other:
            assert sorted([one.wait(), other.wait()]) == [0, 2]
    assert not any("no end" in note for note in summary(out)["notes"])
